"""What a study found, as plain text, tables and charts. The report and the JSON file are made from this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from xlcalc.reports.document import ReportTable, Section, plain
from xlcalc.reports.views import Viewable

SIMULATED = "The data are simulated, so these figures are no evidence about patients."
CHARTS_SHOW_CASES = "The charts in this report hold a point for each case, without identifiers."


@dataclass(frozen=True, kw_only=True, repr=False)
class Results(Viewable):
    title: str
    simulated: bool = False
    findings: Sequence[str] = ()  # in plain words, the most important first
    flow: Sequence[tuple[str, int]] = ()  # from the rows read to the rows used
    about: Mapping[str, str] = field(default_factory=dict)  # the data and the method
    sections: Sequence[Section] = ()
    limits: Sequence[str] = ()
    figures: Mapping[str, Any] = field(default_factory=dict)  # for programs; dataclasses and arrays too

    def adding(
        self,
        *sections: Section,
        findings: Sequence[str] = (),
        about: Mapping[str, str] | None = None,
        figures: Mapping[str, Any] | None = None,
    ) -> Self:
        """A section with the name of an earlier one adds its items to that."""
        merged = {section.name: section for section in self.sections}
        for section in sections:
            earlier = merged.get(section.name)
            merged[section.name] = (
                replace(earlier, items=[*earlier.items, *section.items]) if earlier else section
            )
        return replace(
            self,
            sections=list(merged.values()),
            findings=[*self.findings, *findings],
            about={**self.about, **(about or {})},
            figures={**self.figures, **(figures or {})},
        )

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
            if isinstance(item, ReportTable)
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
