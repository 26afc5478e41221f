"""`xlcalc.example`."""

import logging
from pathlib import Path

from xlcalc.core import catalogue
from xlcalc.core.errors import XlcalcError
from xlcalc.core.files import PathLike, check_output

MOST_ROWS = 1_000_000


def example(name: str, output: PathLike, *, rows: int | None = None, seed: int = 0) -> Path:
    """Write simulated data for a task, labelled as such. For platelets, `rows` counts patients."""
    simulator = catalogue.part_of(name, "example", "example")
    rows = simulator.ROWS if rows is None else rows
    if not 1 <= rows <= MOST_ROWS or seed < 0:
        raise XlcalcError(f"--rows must be from 1 to {MOST_ROWS:,}, and --seed must not be negative.")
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
