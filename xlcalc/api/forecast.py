"""`xlcalc.forecast`."""

import datetime
import logging
from dataclasses import replace
from typing import Unpack

from xlcalc.api.choosing import model_of
from xlcalc.core.files import PathLike, check_output
from xlcalc.core.site import load_site
from xlcalc.intake.columns.dates import as_date
from xlcalc.intake.files.tables import Source
from xlcalc.intake.options import Reading
from xlcalc.models import Model
from xlcalc.sheets.tables import SUFFIXES, write_table
from xlcalc.tasks.platelets.fitting.stored import PlateletExtras
from xlcalc.tasks.platelets.forecast.forecasting import Forecast, make_forecast
from xlcalc.tasks.platelets.reader.sources import read_events


def forecast(
    events: Source,
    model: PathLike | Model,
    output: PathLike | None = None,
    *,
    on: datetime.date | str | None = None,
    since: datetime.date | str | None = None,
    **reading: Unpack[Reading],
) -> Forecast:
    """Forecast platelet demand on the third day after `on`, by default the last whole day in the data.

    `events` is a FHIR file, folder or server, or a long table. The result holds the `patients` by risk, and
    the hospital's `expected_units` from `low` to `high`. `coming` adds days 1 and 2, and the three days' sum.
    `output` is a .csv list or an .xlsx report.
    """
    target = (
        None
        if output is None
        else check_output(output, events, model, reading.get("site"), suffixes=SUFFIXES)
    )
    day = None if on is None else as_date(on, "--on")
    earliest = None if since is None else as_date(since, "--since")
    fitted = model_of(model)
    stored = PlateletExtras.of(fitted)
    # The site may have changed its codes since the fit. The groups are the model's features, so they stay.
    codes = replace(stored.codes.with_site(load_site(reading.get("site"))), groups=stored.codes.groups)
    result = make_forecast(read_events(events, codes, reading, earliest), fitted, stored, day)
    if target and target.suffix.lower() == ".xlsx":
        from xlcalc.tasks.platelets.forecast.report import write_forecast

        write_forecast(result, target)
    elif target:
        write_table(result.patients, target)
    logger = logging.getLogger("xlcalc")
    logger.info("%s\n%s", result.summary, result.outlook)
    for caution in result.cautions:
        logger.warning("%s", caution)
    return result
