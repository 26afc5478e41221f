"""A model as `fit` and `export` return it."""

from dataclasses import dataclass, field, fields
from typing import Any, cast

import pandas as pd

from xlcalc.api.calc import calc
from xlcalc.api.keywords import speaking_python
from xlcalc.intake.columns.finding import columns_called
from xlcalc.intake.options import Reading
from xlcalc.intake.settings import Settings
from xlcalc.models import Model
from xlcalc.models.as_calculator import calculator_for
from xlcalc.reports.document import ReportColumn, ReportTable, Section
from xlcalc.reports.views import Viewable

# These belong to the file that was fitted on, and not to its columns.
_OF_ONE_FILE = ("sheet", "encoding", "labs", "transfusions", "post_sample", "save_site")


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class FittedModel(Model, Viewable):
    reading: Reading = field(default_factory=Reading)  # as given to `fit`; no part of the model file

    @classmethod
    def of(cls, model: Model, reading: Reading | None = None) -> "FittedModel":
        kept = {key: value for key, value in (reading or {}).items() if key not in _OF_ONE_FILE}
        return cls(
            **{part.name: getattr(model, part.name) for part in fields(Model)}, reading=cast(Reading, kept)
        )

    def predict(self, values: Any) -> Any:
        """For a DataFrame with the columns that were fitted on: results, status and notes, on its index.

        For a dictionary of the model's own features, its raw heads.
        """
        if not isinstance(values, pd.DataFrame):
            return super().predict(values)
        calculator = calculator_for(self)
        # New cases have no outcome, and need no identifier.
        needed = {name for w in calculator.inputs if not w.cohort_only for name in (w.name, w.column)}
        named = self.reading.get("columns", {}).items()
        columns = {name: header for name, header in named if name in needed or str(header) in values}
        ignored, _ = Settings({"ignore": self.reading.get("ignore")}).ignored()
        ignore = [name for name in ignored if columns_called(list(map(str, values.columns)), name)]
        found = speaking_python(calc)(
            values, model=self, **{**self.reading, "columns": columns, "ignore": ignore}
        )
        if not found.index.equals(values.index):  # a long chart gives a row for each check
            return found
        return found[
            [name for name in (*(o.name for o in calculator.outputs), "status", "notes") if name in found]
        ]

    @property
    def title(self) -> str:
        return calculator_for(self).title

    @property
    def findings(self) -> list[str]:
        return [*(f"{label}: {text}" for label, text in self.facts.items()), *self.limits]

    @property
    def sections(self) -> list[Section]:
        figures = [
            ReportColumn("Figure", list(self.validation)),
            ReportColumn("Value", list(self.validation.values()), 3),
        ]
        ranges = [
            ReportColumn("Feature", [span.label or span.name for span in self.ranges]),
            ReportColumn("From", [span.low for span in self.ranges], 1),
            ReportColumn("To", [span.high for span in self.ranges], 1),
        ]
        return [
            Section(
                "Model", "", [ReportTable("Validation", figures), ReportTable("Ranges fitted on", ranges)]
            )
        ]
