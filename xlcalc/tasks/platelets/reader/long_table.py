"""A long table: patient, time, kind, code, value, and perhaps unit."""

from collections import Counter

import pandas as pd
import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from xlcalc.core.errors import XlcalcError, unknown_name
from xlcalc.core.inputs import spelling_key
from xlcalc.intake.cases import is_simulated
from xlcalc.intake.columns.finding import find_column
from xlcalc.intake.columns.values import read_dates, read_labels, read_numbers
from xlcalc.intake.files.tables import Source, pieces_of, read_table
from xlcalc.intake.options import Reading
from xlcalc.tasks.platelets.reader.codes import Coding
from xlcalc.tasks.platelets.reader.record import DAYS_A_YEAR, OLDEST
from xlcalc.tasks.platelets.reader.staged import Scratch, Staged, as_male

COLUMNS = ("patient", "time", "kind", "code", "value")
_OPTIONAL = ("unit", "simulated")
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
_ISO = r"^\d{4}(-\d\d(-\d\d([T ]\d\d:.*)?)?)?$"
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
    simulated, decimal = _store_rows(scratch, source, reading)
    database = scratch.database
    kinds = database.execute(
        "SELECT coalesce(kind, '') AS typed, count(*) AS rows FROM rows GROUP BY ALL"
    ).df()
    kinds["kind"] = kinds["typed"].map(spelling_key).map(_KIND_OF)
    unknown = kinds[kinds["kind"].isna()]
    if len(unknown) == len(kinds):
        raise XlcalcError(f"No row of the table has a known kind. The kinds are: {', '.join(_KINDS)}.")
    database.register("kinds", kinds.dropna())
    _register_readings(scratch, {**reading, "decimal": reading.get("decimal") or decimal})
    database.execute(_FACTS)
    patients = _patients(scratch)
    skipped: Counter[str] = Counter()
    for typed, rows in zip(unknown["typed"], unknown["rows"], strict=True):
        skipped[f"the unknown kind {typed[:20]!r}"] += rows
    return Staged(
        patients=patients,
        subjects=pd.DataFrame({"subject": patients["id"], "patient": patients.index}),
        codings=lambda code: [Coding("", code, code)] if code else [],
        read=int(kinds["rows"].sum()),
        skipped=skipped,
        simulated=simulated,
    )


def _store_rows(scratch: Scratch, source: Source, reading: Reading) -> tuple[bool, str | None]:
    """As the view `rows`, all text, a piece at a time. Returns `simulated` and the decimal mark."""
    pieces = pieces_of(read_table(source, **reading) if reading.get("sheet") else source, reading)
    headers = _headers(pd.DataFrame(columns=pieces.headers), reading)
    schema = pa.schema((name, pa.string()) for name in (*COLUMNS, "unit"))
    simulated = False
    with ParquetWriter(scratch.folder / "rows.parquet", schema) as writer:
        for piece in pieces.batches(list(dict.fromkeys(headers.values()))):
            simulated = simulated or is_simulated(piece)
            blank = pa.nulls(len(piece))
            texts = [read_labels(piece[headers[name]]) if name in headers else blank for name in schema.names]
            writer.write_table(pa.table(texts, names=schema.names).cast(schema))
    scratch.open("rows")
    return simulated, pieces.decimal


def _headers(table: pd.DataFrame, reading: Reading) -> dict[str, str]:
    known = (*COLUMNS, *_OPTIONAL)
    for name in set(reading.get("columns") or {}) - set(known):
        raise unknown_name("column of a long table", name, known)
    headers = reading.get("columns") or {}
    found = {}
    for name in known:
        try:
            found[name] = find_column(table, headers.get(name, name))
        except XlcalcError as error:
            if name in COLUMNS or name in headers:
                raise XlcalcError(
                    f"A table of events needs the columns {', '.join(COLUMNS)}. {error} "
                    f"Name it with --column {name}=HEADER."
                ) from error
    return found


def _register_readings(scratch: Scratch, reading: Reading) -> None:
    """Each different number, and each date that is not ISO, is read as in any other table."""
    dates = scratch.database.execute(
        "SELECT DISTINCT time AS typed FROM rows WHERE NOT regexp_matches(time, $iso)", {"iso": _ISO}
    ).df()
    iso = read_dates(dates["typed"].rename("time"), **reading).dt.strftime("%Y-%m-%dT%H:%M")
    scratch.database.register("dates", dates.assign(iso=iso.fillna("unreadable")))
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
