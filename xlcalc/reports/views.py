"""A result as Python users see it: a short repr, its tables as DataFrames, and a notebook view."""

import textwrap
from collections.abc import Iterator, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

from xlcalc.reports.document import ReportTable, Section
from xlcalc.stats.intervals import Figure

if TYPE_CHECKING:
    import pandas as pd

_FINDINGS_IN_REPR, _TABLES_IN_NOTEBOOK, _ROWS_IN_NOTEBOOK = 3, 3, 30


def as_frame(table: ReportTable) -> "pd.DataFrame":
    """Unrounded. An estimate's interval becomes two columns, "<header> low" and "<header> high"."""
    import pandas as pd

    columns: list[pd.Series] = []
    for column in table.columns:
        values = list(column.values)
        if column.interval_of:
            ends = {"low": f"{column.interval_of} low", "high": f"{column.interval_of} high"}
        elif any(isinstance(value, Figure) for value in values):
            ends = {"value": column.header, "low": f"{column.header} low", "high": f"{column.header} high"}
        else:
            columns.append(pd.Series(values, name=column.header))
            continue
        for end, name in ends.items():
            numbers = [getattr(value, end, value if end == "value" else None) for value in values]
            columns.append(pd.Series(numbers, name=name))
    return pd.concat(columns, axis=1)


class Viewable:
    """For a result with a `title`, `findings` and `sections`. A dataclass must say `repr=False`."""

    if TYPE_CHECKING:

        @property
        def title(self) -> str: ...
        @property
        def findings(self) -> Sequence[str]: ...
        @property
        def sections(self) -> Sequence[Section]: ...

    def _named_tables(self) -> Iterator[tuple[str, ReportTable]]:
        found = [
            (part.name, item)
            for part in self.sections
            for item in part.items
            if isinstance(item, ReportTable)
        ]
        titles = [table.title for _, table in found]
        for section, table in found:
            yield table.title if titles.count(table.title) == 1 else f"{section}: {table.title}", table

    @property
    def tables(self) -> dict[str, Any]:
        """Every table of the report as a DataFrame, by its title."""
        return {title: as_frame(table) for title, table in self._named_tables()}

    def _heading(self) -> str:
        return self.title + (" (SIMULATED DATA)" if getattr(self, "simulated", False) else "")

    def __repr__(self) -> str:
        first = (f"\n  {textwrap.shorten(text, 220)}" for text in self.findings[:_FINDINGS_IN_REPR])
        return f"<{self._heading()}{''.join(first)}\n  See .findings and .tables>"

    def _repr_html_(self) -> str:
        parts = [f"<h3>{escape(self._heading())}</h3><ul>"]
        parts += [*(f"<li>{escape(text)}</li>" for text in self.findings), "</ul>"]
        for place, (title, table) in enumerate(self._named_tables()):
            body = as_frame(table).to_html(
                index=False, na_rep="", max_rows=_ROWS_IN_NOTEBOOK, float_format="{:,.3f}".format
            )
            opened = " open" if place < _TABLES_IN_NOTEBOOK else ""
            parts.append(
                f"<details{opened}><summary>{escape(title)}</summary>{body}<p>{escape(table.note)}</p></details>"
            )
        return "".join(parts)
