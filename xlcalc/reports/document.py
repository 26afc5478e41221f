"""A report's content as plain text, tables and plots, before it is laid out."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from xlcalc.stats.per_case import is_per_case

Values: TypeAlias = Sequence[Any] | np.ndarray


@dataclass(frozen=True)
class ReportColumn:
    header: str
    values: Values  # a Figure among them is shown with its interval
    decimals: int | None = None  # None for text
    percent: bool = False
    signed: bool = False
    colours: Mapping[str, str] | None = None  # for cells that begin with these words
    interval_of: str = ""  # the header of the column whose Figures these are; only their limits are shown


@dataclass(frozen=True)
class ReportTable:
    title: str
    columns: Sequence[ReportColumn]
    note: str = ""
    large: bool = False  # in the type of a first page


@dataclass(frozen=True)
class Passage:
    """Paragraphs under a heading."""

    title: str
    paragraphs: Sequence[str]
    numbered: bool = False  # and in large type


@dataclass(frozen=True)
class Series:
    name: str  # with none, it is left out of the legend
    x: Values  # numbers or datetime64 days; for bars, their labels
    y: Values
    kind: Literal["points", "line", "dashed", "dotted", "bars"] = "line"
    colour: str = ""
    labels: Sequence[str] = ()  # one for each point, or "" for none
    errors: tuple[Values, Values] | None = None  # the low and high ends of error bars
    labels_needed: bool = True  # otherwise a label is left off where it has no room


@dataclass(frozen=True)
class Plot:
    title: str
    x_axis: str
    y_axis: str
    series: Sequence[Series]
    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None
    wide: bool = False  # across the page
    x_log: bool = False
    y_format: str = ""
    from_zero: bool = False  # as bars always are


Item: TypeAlias = ReportTable | Plot | Passage | str


@dataclass(frozen=True)
class Section:
    """One sheet of the report."""

    name: str
    subtitle: str
    items: Sequence[Item]
    landscape: bool = False
    title: str = ""  # if not the sheet's name


def plain(value: Any) -> Any:
    """As JSON can hold it. Fields marked `PER_CASE` are left out, and a table of cases is refused."""
    if hasattr(value, "iloc"):
        raise TypeError("A DataFrame or Series may hold patients, so it never goes into JSON.")
    if is_dataclass(value):
        kept = (part.name for part in fields(value) if not is_per_case(part))
        value = {name: getattr(value, name) for name in kept}
    elif isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if value is None or isinstance(value, int | float) else str(value)


def json_text(value: Any) -> str:
    return json.dumps(plain(value), indent=1) + "\n"
