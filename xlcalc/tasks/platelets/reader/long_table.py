"""A long table: patient, time, kind, code, value, and perhaps unit, status and bag number."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from xlcalc.core.errors import XlcalcError, unknown_name
from xlcalc.core.inputs import spelling_key
from xlcalc.intake.cases import is_simulated
from xlcalc.intake.columns.values import read_identifiers, read_labels, read_numbers
from xlcalc.intake.files.tables import Source, read_table
from xlcalc.intake.lists import bag_states, header_words, value_words
from xlcalc.intake.lists.reader import ListForm, TimedList, for_each_text, read_times, texts_of
from xlcalc.intake.lists.results import status_ranks
from xlcalc.intake.options import Reading
from xlcalc.tasks.platelets.reader.codes import Coding
from xlcalc.tasks.platelets.reader.record import DAYS_A_YEAR, OLDEST
from xlcalc.tasks.platelets.reader.staged import Scratch, Staged, as_male

COLUMNS = ("patient", "time", "kind", "code", "value")
_ROLES = {
    "kind": ("kind|art",),
    "simulated": ("simulated",),
    **{role: header_words.ROLES[role] for role in ("patient", "case", "code", "value", "unit")},
    "status": (header_words.STATE_COLUMN, *header_words.ROLES["status"]),
    "bag": header_words.BAG_ROLES["bag"],
}
_EVENTS = ListForm("lab_columns", "--column", _ROLES, header_words.RESULT_EVENTS, header_words.RESULT_TIMES)
_KINDS = {
    "count": ("platelet count", "platelet_count"),
    "observation": ("lab",),
    "transfusion": ("platelet transfusion", "platelet_transfusion"),
    "medication": ("drug", "medicationadministration"),
    "condition": ("diagnosis",),
    "procedure": (),
    "admission": ("admit",),
    "discharge": (),
    "birth": (),
    "age": (),
    "sex": ("gender",),
}
_KIND_OF = {spelling: kind for kind, others in _KINDS.items() for spelling in (kind, *others)}
_ISO = r"^\d{4}(-\d\d(-\d\d([T ]\d\d:[^\t]*)?)?)?$"
_FACTS = """
CREATE VIEW listed AS
SELECT kinds.kind, coalesce(code, '') AS concept, patient AS subject, coalesce(dates.iso, time) AS time,
    NULL::VARCHAR AS until, numbers.number AS value, rows.value AS typed, unit,
    CASE WHEN rows.value IS NOT NULL AND numbers.number IS NULL AND kinds.kind = 'transfusion'
        THEN 'an unreadable number of units' END AS fault
FROM rows JOIN kinds ON rows.kind = kinds.typed
    LEFT JOIN dates ON rows.time = dates.typed LEFT JOIN numbers ON rows.value = numbers.typed;
CREATE VIEW facts AS FROM listed WHERE kind NOT IN ('birth', 'age', 'sex');
"""


def stage_table(scratch: Scratch, source: Source, reading: Reading) -> Staged:
    events = _opened(source, reading)
    simulated = _store_rows(scratch, events)
    database = scratch.database
    kinds = database.execute(
        "SELECT coalesce(kind, '') AS typed, count(*) AS rows FROM rows GROUP BY ALL"
    ).df()
    kinds["kind"] = kinds["typed"].map(spelling_key).map(_KIND_OF)
    unknown = kinds[kinds["kind"].isna()]
    if len(unknown) == len(kinds):
        raise XlcalcError(f"No row of the table has a known kind. The kinds are: {', '.join(_KINDS)}.")
    database.register("kinds", kinds.dropna())
    _register_readings(scratch, events, {**reading, "decimal": reading.get("decimal") or events.decimal})
    database.execute(_FACTS)
    patients = _patients(scratch)
    for typed, rows in zip(unknown["typed"], unknown["rows"], strict=True):
        events.tally.left_out[f"the unknown kind {typed[:20]!r}"] += rows
    return Staged(
        patients=patients,
        subjects=pd.DataFrame({"subject": patients["id"], "patient": patients.index}),
        codings=lambda code: [Coding("", code, code)] if code else [],
        tally=events.tally,
        simulated=simulated,
    )


def _opened(source: Source, reading: Reading) -> TimedList:
    named: Any = reading.get("columns") or {}
    for name in named.keys() - {*_ROLES, "time", "clock"}:
        raise unknown_name("column of a long table", name, (*_ROLES, "time", "clock"))
    table = read_table(source, **reading) if reading.get("sheet") else source
    # The site's lab columns describe another list.
    events = TimedList(table, {**reading, "lab_columns": named}, _EVENTS, from_site=False)
    if "patient" not in events.roles and "case" in events.roles:
        events.roles["patient"] = events.roles["case"]
    events.require("patient", "kind", "code", "value")
    return events


def _store_rows(scratch: Scratch, events: TimedList) -> bool:
    """As the view `rows`, all text, a piece at a time. Returns whether they are simulated."""
    schema = pa.schema((name, pa.string()) for name in (*COLUMNS, "unit"))
    roles, when, simulated = events.roles, events.timing[0], False
    with ParquetWriter(scratch.folder / "rows.parquet", schema) as writer:
        for piece in _pieces(events):
            simulated = simulated or is_simulated(piece)
            time = read_labels(piece[when.date])
            texts = {name: read_labels(piece[roles[name]]) for name in schema.names[2:] if name in roles}
            texts["patient"] = read_identifiers(piece[roles["patient"]])
            texts["time"] = time + "\t" + texts_of(piece[when.clock]) if when.clock else time
            columns = [texts.get(name, pa.nulls(len(piece))) for name in schema.names]
            writer.write_table(pa.table(columns, names=schema.names).cast(schema))
    events.settle()
    scratch.open("rows")
    return simulated


def _pieces(events: TimedList) -> Iterator[pd.DataFrame]:
    """Without void results. The transfusions come last, as a bag's rows may lie far apart."""
    roles, bags = events.roles, []
    for piece in events.batches(
        [*roles.values(), *(header for moment in events.moments for header in moment.headers)]
    ):
        if not roles.keys() & {"status", "bag"}:
            yield piece
            continue
        kinds = pd.Series(
            for_each_text(piece[roles["kind"]], lambda text: _KIND_OF.get(spelling_key(text))), piece.index
        )
        bags.append(piece[kinds == "transfusion"])
        piece = piece[kinds != "transfusion"]
        if "status" in roles:
            statuses = texts_of(piece[roles["status"]])
            results = statuses.where(kinds.isin(["count", "observation"]), "")
            void = (status_ranks(events, results) == value_words.VOID) | for_each_text(
                statuses, value_words.may_deny, bool
            )
            piece = events.tally.without(piece, void, "the status " + statuses)
        yield piece
    if bags and len(rows := pd.concat(bags)):
        yield rows.loc[bag_states.rows_given(events, rows)]


def _register_readings(scratch: Scratch, events: TimedList, reading: Reading) -> None:
    """Each different number, and each date that is not ISO, is read as in any other list."""
    dates = scratch.database.execute(
        "SELECT DISTINCT time AS typed, split_part(time, chr(9), 1) AS date, "
        "split_part(time, chr(9), 2) AS clock "
        "FROM rows WHERE NOT regexp_matches(time, $iso)",
        {"iso": _ISO},
    ).df()
    when = events.timing[0]
    times = read_times(
        dates["date"].rename(when.date), dates["clock"] if when.clock else None, events.settings
    )
    scratch.database.register(
        "dates", dates.assign(iso=times.dt.strftime("%Y-%m-%dT%H:%M").fillna("unreadable"))
    )
    numbers = scratch.database.execute(
        "SELECT DISTINCT value AS typed FROM rows WHERE value IS NOT NULL"
    ).df()
    # "<5" is a count at the analyser's limit, and among those that matter most.
    bare = numbers["typed"].astype("str").str.lstrip("<>≤≥= ").rename("value")
    scratch.database.register("numbers", numbers.assign(number=read_numbers(bare, **reading)))


def _patients(scratch: Scratch) -> pd.DataFrame:
    query = """
    SELECT subject AS id,
        min(coalesce(nullif(concept, ''), typed)) FILTER (kind = 'sex') AS sex,
        min(try_cast(time[:10] AS DATE) - DATE '1970-01-01') FILTER (kind = 'birth') AS born,
        arg_min(try_cast(time[:10] AS DATE) - DATE '1970-01-01' - value * $year, (time, value))
            FILTER (kind = 'age' AND value BETWEEN 0 AND $oldest) AS born_by_age
    FROM listed WHERE subject IS NOT NULL GROUP BY ALL ORDER BY id
    """
    found = scratch.database.execute(query, {"year": DAYS_A_YEAR, "oldest": OLDEST}).df()
    born = found["born"].astype(float).fillna(found["born_by_age"])
    return pd.DataFrame({"id": found["id"], "record_number": "", "male": as_male(found["sex"]), "born": born})
