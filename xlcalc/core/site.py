"""The site file: a hospital's column names, units, constants and protocol tables."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from xlcalc.core import catalogue
from xlcalc.core.calculator import Calculator
from xlcalc.core.errors import XlcalcError
from xlcalc.core.files import PathLike
from xlcalc.core.folders import configuration_folder

FORMAT = 1
LARGEST_FILE_BYTES = 1_000_000
READING_SECTIONS = ("read", "columns", "units", "set", "codes", "labs")


@dataclass(frozen=True, eq=False)
class Site:
    sections: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    name: str = ""  # the hospital, shown beside its settings
    origin: str = "the site file"

    def section(self, name: str) -> Mapping[str, Any]:
        return self.sections.get(name, {})

    def applied_to(self, calculator: Calculator) -> Calculator:
        if calculator.takes_settings and calculator.name in self.sections:
            return _with_settings(calculator, self)
        return calculator


NO_SITE = Site()


@lru_cache(maxsize=16)
def _with_settings(calculator: Calculator, site: Site) -> Calculator:
    """The same calculator each time, so that its plan is made once."""
    try:
        return calculator.with_settings(site.section(calculator.name), site.name)
    except XlcalcError as error:
        raise XlcalcError(f"In {site.origin}, under [{calculator.name}]: {error}") from error


def load_site(site: Site | PathLike | None) -> Site:
    if site is None or isinstance(site, Site):
        return site or NO_SITE
    path = Path(site)
    try:
        if path.stat().st_size > LARGEST_FILE_BYTES:
            raise XlcalcError(f"The site file {path} is over the limit of {LARGEST_FILE_BYTES:,} bytes.")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise XlcalcError(f"Cannot read the site file {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise XlcalcError(f"The site file {path} is not UTF-8 text. Save it again as UTF-8.") from error
    return parse_site(text, str(path))


@lru_cache(maxsize=4)
def parse_site(text: str, origin: str = "the site file") -> Site:
    try:
        content = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise XlcalcError(f"Cannot understand {origin}: {error}.") from error
    if content.pop("format", FORMAT) != FORMAT:
        raise XlcalcError(f"{origin} is not in site format {FORMAT}. A newer xlcalc may read it.")
    name = str(content.pop("name", ""))
    sections = (*READING_SECTIONS, "audit", *catalogue.tasks())
    for key, section in content.items():
        if key not in sections or not isinstance(section, dict):
            known = ", ".join(f"[{known}]" for known in sections)
            raise XlcalcError(f"In {origin}, {key!r} is not a section. The sections are {known}.")
    return Site(content, name, origin)


def user_site_path() -> Path:
    """Where the Excel functions and the command look for a site file."""
    return configuration_folder() / "xlcalc" / "site.toml"
