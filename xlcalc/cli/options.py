"""The options of every command that reads cases."""

import logging
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from xlcalc.core.errors import XlcalcError
from xlcalc.core.site import user_site_path
from xlcalc.intake.options import Reading

Repeatable = Annotated[list[str], Parameter(negative=(), show_default=False)]
OutputPath = Annotated[Path, Parameter(name=["--output", "-o"])]
OptionalOutputPath = Annotated[Path | None, Parameter(name=["--output", "-o"])]
_COMMA_BETWEEN_CODES = r",(?! )"  # not that in "Hemoglobin, blood"
_LISTS = Parameter(group="Lab and transfusion lists")


@Parameter(name="*", group="Reading the cases")
@dataclass(kw_only=True)
class CaseOptions:
    column: Repeatable = field(default_factory=list)
    """Which column holds an input, as hb_pre="Hb vor OP". Name several for an amount to add them up."""
    ignore: Repeatable = field(default_factory=list)
    """A column that holds no input, whatever its header seems to say."""
    unit: Repeatable = field(default_factory=list)
    """An input's unit, as hb_pre=g/dL."""
    set: Repeatable = field(default_factory=list)
    """One value for all rows, as prime_ml=1200."""
    code: Repeatable = field(default_factory=list)
    """What an input's codes stand for, as sex="1=male,2=female"."""
    date_order: str | None = None
    """dmy, mdy or ymd, where the dates do not show it."""
    decimal: str | None = None
    """point or comma, where the file does not show whether 1.200 is 1200."""
    encoding: str | None = None
    """Of a text file that is not UTF-8, UTF-16 or Windows-1252, as cp1250."""
    timezone: str | None = None
    """The hospital's, as Europe/Berlin. Times in UTC or with an offset are converted to it."""
    sheet: str | None = None
    """The sheet that holds the cases."""
    site: Path | None = None
    """The hospital's settings file. By default, the one in your configuration folder."""
    save_site: Path | None = None
    """Add the columns understood and these options to a settings file, for next time."""
    labs: Annotated[Path | None, _LISTS] = None
    """A long list of lab results, from which each operation's Hb is picked."""
    lab_code: Annotated[Repeatable, _LISTS] = field(default_factory=list)
    """A test's or product's code or name in a list, as hb=51222 or rbc=225168."""
    lab_column: Annotated[Repeatable, _LISTS] = field(default_factory=list)
    """The lab list's patient, time, code, label, value or unit, as time=Drawn."""
    post_sample: Annotated[str | None, _LISTS] = None
    """Which later Hb to pick: 24h (the default), nadir, or as in day3 or nadir7."""
    transfusions: Annotated[Path | None, _LISTS] = None
    """A timed list of transfusions. Red cells given between the two samples count."""
    transfusion_column: Annotated[Repeatable, _LISTS] = field(default_factory=list)
    """As --lab-column, for the transfusion list."""
    lists_complete: Annotated[bool, _LISTS, Parameter(negative=(), show_default=False)] = False
    """The lists are whole, even though they miss most patients or part of the period."""

    def reading(self) -> Reading:
        return Reading(
            columns=_columns("--column", self.column),
            ignore=self.ignore,
            units=pairs("--unit", self.unit),
            values=pairs("--set", self.set),
            codes={name: pairs("--code", texts) for name, texts in _listed("--code", self.code).items()},
            sheet=self.sheet,
            date_order=self.date_order,
            decimal=self.decimal,
            encoding=self.encoding,
            timezone=self.timezone,
            labs=self.labs,
            transfusions=self.transfusions,
            lab_codes=_listed("--lab-code", self.lab_code, _COMMA_BETWEEN_CODES),
            lab_columns=pairs("--lab-column", self.lab_column),
            transfusion_columns=_columns("--transfusion-column", self.transfusion_column),
            lists_complete=self.lists_complete,
            post_sample=self.post_sample,
            site=self.site or default_site(),
            save_site=self.save_site,
        )


def default_site() -> Path | None:
    """The file that the Excel functions read, so that both give the same numbers."""
    path = user_site_path()
    if not path.is_file():
        return None
    logging.getLogger("xlcalc").info("Using the site file %s.", path)
    return path


def _columns(option: str, texts: list[str]) -> dict[str, str | list[str]]:
    """A repeated NAME has several columns."""
    named = _listed(option, texts, None)
    return {name: headers[0] if len(headers) == 1 else headers for name, headers in named.items()}


def _listed(option: str, texts: list[str], separator: str | None = ",") -> dict[str, list[str]]:
    """NAME=A,B and a repeated NAME both add to that name's list."""
    lists: dict[str, list[str]] = {}
    for text in texts:
        for name, value in pairs(option, [text]).items():
            lists.setdefault(name, []).extend(re.split(separator, value) if separator else [value])
    return lists


def pairs(option: str, texts: list[str]) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise XlcalcError(f"{option} takes NAME=VALUE, not {text!r}.")
    return {name.strip(): value for name, _, value in (text.partition("=") for text in texts)}
