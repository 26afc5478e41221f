"""Reading events from whatever the user names."""

import datetime
import logging
from dataclasses import replace
from pathlib import Path

import pandas as pd

from xlcalc.core.errors import XlcalcError
from xlcalc.intake.fhir.files import fhir_files
from xlcalc.intake.fhir.search import download, is_server
from xlcalc.intake.files.tables import Source
from xlcalc.intake.options import Reading
from xlcalc.tasks.platelets.reader.codes import Codes
from xlcalc.tasks.platelets.reader.collecting import collect
from xlcalc.tasks.platelets.reader.fhir_staging import stage_fhir
from xlcalc.tasks.platelets.reader.listing import likely_codes
from xlcalc.tasks.platelets.reader.long_table import stage_table
from xlcalc.tasks.platelets.reader.record import Events
from xlcalc.tasks.platelets.reader.staged import Scratch, Staged, scratch

_MAY_HOLD_TRANSFUSIONS = {"Procedure", "MedicationAdministration"}
_READING = ("columns", "sheet", "date_order", "decimal", "encoding", "timezone", "site", "lab_codes")


def read_events(
    source: Source, codes: Codes, reading: Reading | None = None, since: datetime.date | None = None
) -> Events:
    """From a FHIR file, folder or server, or a long table. `since` narrows a server's search."""
    if zone := (reading or {}).get("timezone"):
        codes = codes.with_settings({"timezone": zone})
    with scratch() as space:
        staged = _stage(space, source, codes.count_codes, since, reading or {})
        events = collect(space, staged, codes)
    if events.transfusions.empty and (hidden := sorted({*staged.forbidden} & _MAY_HOLD_TRANSFUSIONS)):
        raise XlcalcError(
            "No platelet transfusion was found, and the server forbids "
            f"{' and '.join(hidden)}, where they may "
            "be. Ask for the right to read that, or use a bulk export."
        )
    logger = logging.getLogger("xlcalc")
    logger.info("Read %s%s.", "simulated data: " if events.simulated else "", events.summary)
    logger.info("%s", staged.tally.account("Events", events.read - events.skipped.total()))
    return events


def list_codes(source: Source, codes: Codes, reading: Reading) -> pd.DataFrame:
    with scratch() as space:
        return likely_codes(space, _stage(space, source, (), None, reading), codes)


def _stage(
    space: Scratch,
    source: Source,
    count_codes: tuple[str, ...],
    since: datetime.date | None,
    reading: Reading,
) -> Staged:
    for name, value in reading.items():
        if name not in _READING and value is not None and (isinstance(value, pd.DataFrame) or value):
            raise XlcalcError(
                f"Events are read with [platelets] in the site file, so leave out the option for {name}."
            )
    if is_server(source):
        pages, forbidden = download(str(source), space.folder, count_codes, since)
        return replace(stage_fhir(space, pages), forbidden=forbidden)
    if since:
        raise XlcalcError("--since narrows the search of a FHIR server. Leave it out for a file.")
    if not isinstance(source, pd.DataFrame) and (files := fhir_files(Path(source))):
        return stage_fhir(space, files)
    return stage_table(space, source, reading)
