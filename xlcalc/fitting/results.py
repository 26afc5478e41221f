"""What a study found, as plain text, tables and charts. The report and the JSON file are made from this."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

Values: TypeAlias = Sequence[Any] | np.ndarray


@dataclass(frozen=True)
class Column:
    header: str
    values: Values  # a Score among them is shown with its interval
    decimals: int | None = None  # None for text
    percent: bool = False


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[Column]
    note: str = ""


@dataclass(frozen=True)
class Series:
    name: str  # with none, it is left out of the legend
    x: Values  # for bars, their labels
    y: Values
    kind: Literal["points", "line", "dashed", "bars"] = "line"


@dataclass(frozen=True)
class Plot:
    title: str
    x_axis: str
    y_axis: str
    series: Sequence[Series]
    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None


Item: TypeAlias = Table | Plot | str


@dataclass(frozen=True)
class Section:
    """One sheet of the report."""

    name: str
    subtitle: str
    items: Sequence[Item]


@dataclass(frozen=True, kw_only=True)
class Results:
    title: str
    simulated: bool = False
    findings: Sequence[str] = ()  # in plain words, the most important first
    flow: Sequence[tuple[str, int]] = ()  # from the rows read to the rows used
    about: Mapping[str, str] = field(default_factory=dict)  # the data and the method
    sections: Sequence[Section] = ()
    limits: Sequence[str] = ()
    figures: Mapping[str, Any] = field(default_factory=dict)  # for programs; dataclasses and arrays too

    def as_json(self) -> dict[str, Any]:
        """The figures, with the texts and tables. Charts are left out, as their points are patients."""
        tables = [
            {
                "section": section.name,
                "title": item.title,
                "headers": [column.header for column in item.columns],
                "rows": list(zip(*(column.values for column in item.columns), strict=True)),
            }
            for section in self.sections
            for item in section.items
            if isinstance(item, Table)
        ]
        return _plain(
            {
                "title": self.title,
                "simulated": self.simulated,
                **self.figures,
                "findings": self.findings,
                "flow": [{"step": step, "count": count} for step, count in self.flow],
                "about": self.about,
                "limits": self.limits,
                "tables": tables,
            }
        )


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        value = {part.name: getattr(value, part.name) for part in fields(value)}
    elif isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if value is None or isinstance(value, int | float) else str(value)
