"""A report's findings in the terminal."""

import logging
import textwrap
from collections.abc import Sequence
from pathlib import Path

_WIDTH = 100


def print_findings(heading: str, findings: Sequence[str], simulated: bool, *written: Path | None) -> None:
    print(f"SIMULATED DATA. {heading}" if simulated else heading)
    for finding in findings:
        print(
            textwrap.fill(
                finding, _WIDTH, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False
            )
        )
    if paths := [str(path) for path in written if path]:
        logging.getLogger("xlcalc").info("Wrote %s.", " and ".join(paths))
