"""The options of every command that reads cases."""

import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from xlcalc.core.errors import XlcalcError
from xlcalc.core.site import user_site_path
from xlcalc.intake.reading import Reading

Repeatable = Annotated[list[str], Parameter(negative=(), show_default=False)]
OutputPath = Annotated[Path, Parameter(name=["--output", "-o"])]
OptionalOutputPath = Annotated[Path | None, Parameter(name=["--output", "-o"])]


@Parameter(name="*", group="Reading the cases")
@dataclass(kw_only=True)
class CaseOptions:
    column: Repeatable = field(default_factory=list)
    """Which column holds an input, as hb_pre="Hb vor OP"."""
    unit: Repeatable = field(default_factory=list)
    """An input's unit, as hb_pre=g/dL."""
    set: Repeatable = field(default_factory=list)
    """One value for all rows, as prime_ml=1200."""
    sheet: str | None = None
    """The sheet that holds the cases."""
    site: Path | None = None
    """The hospital's settings file. By default, the one in your configuration folder."""

    def reading(self) -> Reading:
        return Reading(
            columns=pairs("--column", self.column),
            units=pairs("--unit", self.unit),
            values=pairs("--set", self.set),
            sheet=self.sheet,
            site=self.site or default_site(),
        )


def default_site() -> Path | None:
    """The file that the Excel functions read, so that both give the same numbers."""
    path = user_site_path()
    if not path.is_file():
        return None
    logging.getLogger("xlcalc").info("Using the site file %s.", path)
    return path


def pairs(option: str, texts: list[str]) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise XlcalcError(f"{option} takes NAME=VALUE, not {text!r}.")
    return {name.strip(): value for name, _, value in (text.partition("=") for text in texts)}
