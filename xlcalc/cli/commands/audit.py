"""`xlcalc audit`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from xlcalc.cli.options import CaseOptions, OptionalOutputPath, Repeatable
from xlcalc.cli.summary import print_findings


def audit(
    cases: Path,
    /,
    *,
    output: OptionalOutputPath = None,
    by: str | None = None,
    adjust: Repeatable | None = None,
    date: str | None = None,
    outcome: str | None = None,
    model: Path | None = None,
    anonymise: Annotated[bool, Parameter(name=["--anonymise", "--anonymize"], negative=())] = False,
    json: Path | None = None,
    options: CaseOptions | None = None,
) -> None:
    """Compare formulas, surgeons and hospitals in one report.

    Parameters
    ----------
    cases
        One row an operation, as for `xlcalc calc`.
    output
        The .xlsx report. Without it, only the findings are printed.
    by
        The column with the groups to compare, such as surgeon, hospital or a trial's arm.
    adjust
        Columns that describe the case mix, as procedure,age. Sex is always adjusted for.
    date
        The column with the day of surgery, for a trend and a CUSUM.
    outcome
        The loss to compare, such as hb_balance_g, gross_ml or hidden_loss_ml. By default hb_loss_g.
    model
        An hb-loss model from `xlcalc fit`, in place of the published formula.
    anonymise
        Leave out the cases, code the groups and withhold small counts. The key goes to a file of its own.
    json
        A .json file with the report's figures.
    """
    from xlcalc.api.audit import audit as run_audit

    result = run_audit(
        cases,
        output,
        by=by,
        adjust=",".join(adjust or ()),
        date=date,
        outcome=outcome,
        model=model,
        anonymise=anonymise,
        json=json,
        **(options or CaseOptions()).reading(),
    )
    flow = result.flow
    counts = {"read": flow.read, "refused": flow.refused, "analysed": flow.analysed, "to check": flow.flagged}
    heading = ", ".join(f"{count:,} {step}" for step, count in counts.items() if count is not None)
    print_findings(f"Cases: {heading}.", result.findings, result.simulated, output, json)
