"""`xlcalc forecast`."""

import logging
from pathlib import Path

from xlcalc.cli.options import CaseOptions, OptionalOutputPath


def forecast(
    events: str,
    /,
    *,
    model: Path,
    on: str | None = None,
    output: OptionalOutputPath = None,
    since: str | None = None,
    options: CaseOptions | None = None,
) -> None:
    """Forecast platelet demand three days ahead.

    Parameters
    ----------
    events
        A FHIR file, folder or server address, or a table of patient, time, kind, code and value.
        A server's token is read from the environment variable XLCALC_FHIR_TOKEN.
    model
        The .xlmodel file from xlcalc fit platelets.
    on
        The last day to use, as 2026-03-31. By default, the last whole day in the data.
    output
        An .xlsx report or a .csv list of patients. By default, the list on standard output.
    since
        Ask a server only for records from this day on. Three months is enough.
    """
    from xlcalc.api.forecast import forecast as make_forecast
    from xlcalc.sheets.tables import write_table

    result = make_forecast(events, model, output, on=on, since=since, **(options or CaseOptions()).reading())
    if output:
        logging.getLogger("xlcalc").info("Wrote %s.", output)
    else:
        write_table(result.patients, None)
