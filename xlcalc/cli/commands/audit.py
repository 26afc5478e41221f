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
    outcome: Repeatable | None = None,
    reference: str | None = None,
    start: Annotated[str | None, Parameter(name="--from")] = None,
    end: Annotated[str | None, Parameter(name="--to")] = None,
    model: Path | None = None,
    anonymise: Annotated[bool, Parameter(name=["--anonymise", "--anonymize"], negative=())] = False,
    json: Path | None = None,
    options: CaseOptions | None = None,
) -> None:
    """The report for a transfusion committee, with surgeons or a trial's arms compared.

    Parameters
    ----------
    cases
        One row an operation. No column is required: the report gives what the data allows.
    output
        The .xlsx report. Without it, only the findings are printed.
    by
        The column with the groups to compare, such as surgeon, hospital or a trial's arm.
    adjust
        Columns that describe the case mix, as procedure,age. Sex is always adjusted for.
    date
        The column with the day of surgery, if its header does not say so.
    outcome
        What to compare, as hidden_loss_ml,stay_days: losses, indicators, or any columns of numbers or of yes
        and no. By default hb_balance_g.
    reference
        The control arm among the groups, for a trial or a before-and-after study.
    start
        The first day to report on, as 2025-07-01. The period before it is shown for comparison.
    end
        The last day to report on.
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
        outcome=",".join(outcome or ()),
        reference=reference,
        start=start,
        end=end,
        model=model,
        anonymise=anonymise,
        json=json,
        **(options or CaseOptions()).reading(),
    )
    flow = result.flow
    counts = {"read": flow.read, "audited": flow.operations if flow.left_out or not result.loss else None}
    if result.loss:
        counts |= {"refused": flow.refused, "analysed": flow.analysed, "to check": flow.flagged}
    heading = ", ".join(f"{count:,} {step}" for step, count in counts.items() if count is not None)
    if result.actions and not result.trial:
        print_findings(
            f"Cases: {heading}. What needs action:", (*result.warnings, *result.actions), result.simulated
        )
        print_findings("In full:", result.findings[len(result.warnings) :], False, output, json)
    else:
        print_findings(f"Cases: {heading}.", result.findings, result.simulated, output, json)
