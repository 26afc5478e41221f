from pathlib import Path

import xlcalc
from xlcalc.cli.options import CaseOptions, OutputPath


def workbook(
    name: str = "hb-loss",
    /,
    *,
    output: OutputPath,
    cases: Path | None = None,
    rows: int | None = None,
    options: CaseOptions | None = None,
) -> None:
    """Write a standalone, macro-free calculator workbook.

    Parameters
    ----------
    name
        hb-loss, audit, transfusion, bypass, citrate, stock, or a model file.
    output
        The workbook to write (.xlsx).
    cases
        Cases to fill the Cohort sheet with. Without them the workbook holds no patient.
    rows
        How many cases the Cohort sheet has room for. By default 1,000; 2,000 for audit.
    """
    xlcalc.workbook(name, output, cases=cases, rows=rows, **(options or CaseOptions()).reading())
