"""What citrate adds to the usual workbook."""

from typing import Any

from xlcalc.intake.options import Reading
from xlcalc.sheets.calculator.entry import CASE
from xlcalc.sheets.calculator.extras import Extras
from xlcalc.tasks.citrate.calculator.features import CITRATE, FEATURES
from xlcalc.tasks.citrate.calculator.history import TIME
from xlcalc.tasks.citrate.sheet.trend import write_trend


def _arrange(columns: Any, reading: Reading) -> Any:
    """The patient first, then the time as a date. Without a patient column, the rows have no name."""
    import pandas as pd

    from xlcalc.tasks.citrate.reader.charts import patient_and_time

    when = patient_and_time(columns, reading, {}).set_axis(columns.index)
    rest = columns.drop(columns=list(when.attrs.values()))
    first = when.reindex(columns=["patient", "time"]).set_axis([CASE, TIME.label], axis=1)
    return pd.concat([first, rest], axis=1)


EXTRAS = Extras(
    sheet_name="Trend",
    write_sheet=write_trend,
    arrange=_arrange,
    for_fitting=tuple(feature for feature in FEATURES if feature is not CITRATE),
)
