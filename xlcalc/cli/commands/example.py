import xlcalc
from xlcalc.cli.options import OutputPath


def example(name: str = "hb-loss", /, *, output: OutputPath, rows: int | None = None, seed: int = 0) -> None:
    """Write simulated data to try the other commands on.

    Parameters
    ----------
    name
        hb-loss, audit (a hospital with its lists), transfusion, bypass, citrate, platelets or stock.
    output
        The file to write: .csv or .xlsx; for platelets, .ndjson, .ndjson.gz, .csv or a folder.
    rows
        How many cases; for platelets, patients; for stock, days.
    seed
        Another seed gives another cohort.
    """
    xlcalc.example(name, output, rows=rows, seed=seed)
