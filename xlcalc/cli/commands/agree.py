"""`xlcalc agree`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from xlcalc.cli.options import CaseOptions, OptionalOutputPath
from xlcalc.cli.summary import print_findings


def agree(
    table: Path,
    col_a: str,
    col_b: str,
    /,
    *,
    log: Annotated[bool, Parameter(negative=())] = False,
    output: OptionalOutputPath = None,
    json: Path | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    site: Path | None = None,
) -> None:
    """Measure the agreement between two columns.

    Parameters
    ----------
    table
        One row a subject: CSV, a workbook or Parquet.
    col_a
        The first method's column. Differences are A minus B.
    col_b
        The second method's column, in the same unit.
    log
        Compare ratios, for errors that grow with the size of the measurement.
    output
        An .xlsx report with the Bland-Altman plot.
    json
        A .json file with the figures.
    sheet
        The sheet that holds the table.
    decimal
        point or comma, where the file does not show whether 1.200 is 1200.
    encoding
        Of a text file that is not UTF-8, UTF-16 or Windows-1252, as cp1250.
    site
        The hospital's settings file. By default, the one in your configuration folder.
    """
    from xlcalc.api.agree import agree as measure

    reading = CaseOptions(sheet=sheet, decimal=decimal, encoding=encoding, site=site).reading()
    result = measure(table, col_a, col_b, output, log=log, json=json, **reading)
    print_findings(f"{result.n:,} pairs.", result.findings, result.simulated, output, json)
