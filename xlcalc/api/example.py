"""`xlcalc.example`."""

import logging
from pathlib import Path
from typing import Any

from xlcalc.core import catalogue
from xlcalc.core.errors import XlcalcError
from xlcalc.core.files import PathLike, check_output
from xlcalc.tasks.registry import DEFAULT

MOST_ROWS = 1_000_000


def example(
    name: str = DEFAULT, output: PathLike | None = None, *, rows: int | None = None, seed: int = 0
) -> Any:
    """Simulated data for a task, labelled as such: a DataFrame, or with `output` the path that was written.

    For platelets `rows` counts patients, and for stock days.
    """
    if name == "audit":
        from xlcalc.auditing import example as hospital

        simulator: Any = hospital
    else:
        simulator = catalogue.part_of(name, "example", "example")
    rows = simulator.ROWS if rows is None else rows
    if not 1 <= rows <= MOST_ROWS or seed < 0:
        raise XlcalcError(f"--rows must be from 1 to {MOST_ROWS:,}, and --seed must not be negative.")
    if output is None:
        import pandas as pd

        return pd.DataFrame(simulator.simulate(rows, seed))
    if hasattr(simulator, "write"):
        simulator.write(output, rows, seed)
    else:
        from xlcalc.sheets.tables import write_table

        check_output(output, suffixes=(".csv", ".xlsx"))
        write_table(simulator.simulate(rows, seed), output)
    logging.getLogger("xlcalc").info(
        "Wrote simulated %s data to %s. It describes no real patient.", name, output
    )
    return Path(output)
