"""`xlcalc calc`."""

from pathlib import Path

from xlcalc.cli.options import CaseOptions, OptionalOutputPath


def calc(
    cases: Path,
    /,
    *,
    output: OptionalOutputPath = None,
    calculator: str | None = None,
    model: Path | None = None,
    options: CaseOptions | None = None,
) -> None:
    """Add a calculator's results to a file of cases.

    Parameters
    ----------
    cases
        One row a case: CSV, TSV, xlsx, xlsm, xls, ods or Parquet.
    output
        A .csv or .xlsx file. Without it, CSV goes to standard output.
    calculator
        hb-loss (the default), transfusion, bypass or citrate.
    model
        A model file from `xlcalc fit`, in place of a calculator.
    """
    from xlcalc.api.calc import calculate

    reading = (options or CaseOptions()).reading()
    calculate(cases, output or "-", calculator, model, reading)
