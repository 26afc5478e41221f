"""From FHIR files to staged facts: one pass over the JSON, then references and versions are resolved."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pandas as pd

from xlcalc.core.errors import XlcalcError
from xlcalc.intake.fhir import fields
from xlcalc.intake.fhir.files import bundle_size, is_by_line, unpacked_size
from xlcalc.tasks.platelets.reader.codes import Coding
from xlcalc.tasks.platelets.reader.staged import Scratch, Staged, as_male, literal_path

_LONGEST_LINE = 16 * 2**20
_FEW_BAD_LINES, _BAD_SHARE = 10, 0.01
_NOT_DONE = (
    "entered-in-error", "not-done", "cancelled", "refuted", "not-taken",
    "planned", "preparation", "intended", "draft", "registered",
)  # fmt: skip
_READ = (
    "read_json($files, format = $format, records = true, columns = $columns, ignore_errors = $lenient, "
    "maximum_object_size = $largest, hive_partitioning = false)"
)
_RESOURCES = f"SELECT *, NULL::VARCHAR AS fullUrl FROM {_READ}"
_ENTRIES = f"""
SELECT unnest(json_transform(entry.resource, $shape)), entry.fullUrl AS fullUrl
FROM (SELECT unnest(entry) AS entry FROM {_READ} WHERE resourceType = 'Bundle')
"""
# Of a resource that stands twice, the latest version counts; between equals, one that retracts it.
_CURRENT = """
CREATE TABLE repeated AS SELECT key FROM resources WHERE key IS NOT NULL GROUP BY key HAVING count(*) > 1;
CREATE TABLE latest AS FROM resources SEMI JOIN repeated USING (key)
QUALIFY 1 = row_number() OVER (PARTITION BY type, coalesce(id, alias) ORDER BY
    try_cast(updated AS TIMESTAMPTZ) DESC NULLS LAST, version DESC NULLS LAST,
    status = 'entered-in-error' DESC, until DESC NULLS LAST, time, value, subject, concept, alias);
CREATE VIEW current AS (FROM resources ANTI JOIN repeated USING (key)) UNION ALL (FROM latest);
CREATE TABLE linked AS
SELECT type || '/' || name AS link, min(concept) FILTER (type = 'Medication') AS concept, min(until) AS until
FROM (SELECT type, unnest([id, alias]) AS name, concept, until FROM current
    WHERE type IN ('Medication', 'Encounter'))
GROUP BY ALL;
-- A diagnosis with no date of its own is coded at discharge.
CREATE VIEW facts AS
SELECT kind, coalesce(current.concept, linked.concept, '') AS concept, subject,
    coalesce(time, linked.until) AS time, current.until, value, unit, fault
FROM current JOIN kinds USING (type) LEFT JOIN linked USING (link) LEFT JOIN faults USING (status);
"""


def stage_fhir(scratch: Scratch, files: list[Path]) -> Staged:
    database = scratch.database
    database.execute(fields.MACROS)
    _store_resources(scratch, files)
    database.register("kinds", pd.DataFrame(fields.KINDS.items(), columns=["type", "kind"]))
    faults = [(status, f"the status {status}") for status in _NOT_DONE]
    database.register("faults", pd.DataFrame(faults, columns=["status", "fault"]))
    database.execute(_CURRENT)
    read, skipped = _tally(scratch)
    patients, subjects = _patients(scratch)
    simulated = bool(database.execute("FROM resources WHERE simulated LIMIT 1").fetchall())
    return Staged(patients, subjects, _codings, read, skipped, simulated)


def _store_resources(scratch: Scratch, files: list[Path]) -> None:
    by_line = [file for file in files if is_by_line(file)]
    whole = [file for file in files if not is_by_line(file)]
    largest = max([_LONGEST_LINE, *map(bundle_size, whole)])
    readings: list[dict[str, object]] = [
        {
            "files": list(map(literal_path, group)),
            "format": form,
            "lenient": group is by_line,
            "largest": size,
        }
        for group, form, size in (
            (by_line, "newline_delimited", _LONGEST_LINE),
            (whole, "unstructured", largest),
        )
        if group
    ]
    resources = fields.FLATTEN.replace("{resources}", _RESOURCES)
    with ThreadPoolExecutor(1) as beside:
        checks = beside.map(unpacked_size, by_line)
        try:
            scratch.store(
                "resources", [(resources, reading | {"columns": fields.FIELDS}) for reading in readings]
            )
            list(checks)
        finally:
            beside.shutdown(cancel_futures=True)
    if scratch.database.execute("FROM resources WHERE type = 'Bundle' LIMIT 1").fetchall():
        entries = fields.FLATTEN.replace("{resources}", _ENTRIES)
        bundles = {"columns": fields.BUNDLE_FIELDS, "shape": json.dumps(fields.FIELDS)}
        scratch.store("resources", [(entries, reading | bundles) for reading in readings])


def _tally(scratch: Scratch) -> tuple[int, Counter[str]]:
    stored, current = (
        Counter(dict(scratch.database.execute(f"SELECT type, count(*) FROM {view} GROUP BY ALL").fetchall()))
        for view in ("resources", "current")
    )
    del stored["Bundle"], current["Bundle"]
    read, unreadable = stored.total(), stored[None]
    if unreadable == read:
        raise XlcalcError("No FHIR resources were found. Give R4 resources as JSON: NDJSON, or Bundles.")
    if unreadable > max(_FEW_BAD_LINES, _BAD_SHARE * read):
        raise XlcalcError(
            f"{unreadable:,} of {read:,} records are not FHIR resources in JSON. Export them again."
        )
    skipped = {
        "not a FHIR resource in JSON": current[None],
        "a duplicate or an earlier version": read - current.total(),
        "a type of resource that is not used": sum(
            number for name, number in current.items() if name not in (None, *fields.TYPES)
        ),
    }
    return read, Counter(skipped)


def _patients(scratch: Scratch) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Patients who are only referred to count too, with no age or sex."""
    # A date of birth with no day or month stands for the middle of its month or year.
    described = scratch.database.execute("""
        SELECT coalesce(id, alias) AS id, alias, concept AS identifiers, unit AS sex,
            try_cast(CASE length(time) WHEN 4 THEN time || '-07-01' WHEN 7 THEN time || '-15'
                ELSE time[:10] END AS DATE) - DATE '1970-01-01' AS born
        FROM current WHERE type = 'Patient' AND coalesce(id, alias) IS NOT NULL ORDER BY ALL
    """).df()
    subjects = (
        scratch.database.execute("""
        SELECT subject, target(subject) AS id FROM (SELECT DISTINCT subject FROM facts)
        WHERE regexp_matches(subject, '(^|/)Patient/[^/]|^urn:(uuid|oid):[^:]')
    """)
        .df()
        .dropna()
    )
    aliases = dict(zip(described["alias"].tolist(), described["id"].tolist(), strict=True))
    referred = subjects["id"].map(lambda name: aliases.get(name, name)).astype("str")
    ids = pd.Index(pd.concat([described["id"].astype("str"), referred]).unique(), name="id").sort_values()
    known = described.drop_duplicates("id").set_index("id").reindex(ids)
    patients = {
        "record_number": known["identifiers"].astype("str").fillna("").map(_record_number).astype("str"),
        "male": as_male(known["sex"]),
        "born": known["born"].astype(float),
    }
    return pd.DataFrame(patients).reset_index(), subjects[["subject"]].assign(
        patient=ids.get_indexer(referred)
    )


def _objects(text: str) -> list[dict[str, Any]]:
    """Every object in the JSON, at any depth."""
    found: list[dict[str, Any]] = []

    def keep(item: dict[str, Any]) -> dict[str, Any]:
        found.append(item)
        return item

    try:
        json.loads(text or "null", object_hook=keep)
    except (ValueError, RecursionError):
        return []
    return found


def _codings(concept: str) -> list[Coding]:
    return [
        Coding(
            str(item.get("system", "")),
            str(item.get("code", "")),
            str(item.get("display") or item.get("text", "")),
        )
        for item in _objects(concept)
        if item.keys() & {"code", "display", "text"}
    ]


def _record_number(identifiers: str) -> str:
    """The identifier of type MR, or the only one."""
    listed = [item for item in _objects(identifiers) if "value" in item]
    typed = [item for item in listed if '"code": "MR"' in json.dumps(item.get("type"))]
    return str((typed or listed)[0]["value"]) if typed or len(listed) == 1 else ""
