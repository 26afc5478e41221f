"""What a study found, as plain text, tables and charts. The report and the JSON file are made from this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from xlcalc.reports.document import Section, Table, plain

SIMULATED = "The data are simulated, so these figures are no evidence about patients."
CHARTS_SHOW_CASES = "The charts in this report hold a point for each case, without identifiers."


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
        return plain(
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
