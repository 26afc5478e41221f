"""From FHIR files to staged facts: one pass over the JSON, then references and versions are resolved."""

import json
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pandas as pd

from xlcalc.core.errors import XlcalcError
from xlcalc.intake.fhir import completeness, fields
from xlcalc.intake.fhir.files import bundle_size, is_by_line, unpacked_size
from xlcalc.intake.lists.tally import RowTally
from xlcalc.tasks.platelets.reader.codes import Coding
from xlcalc.tasks.platelets.reader.staged import Scratch, Staged, as_male, literal_path

_LONGEST_LINE = 16 * 2**20
_FEW_BAD_LINES, _BAD_SHARE = 10, 0.01
# The statuses of R4 that mean that something took place. A transfusion must also not be "unknown".
_DONE = (
    "final", "amended", "corrected", "preliminary", "completed", "in-progress", "on-hold", "stopped",
    "active", "arrived", "triaged", "onleave", "finished", "confirmed", "provisional", "unconfirmed",
    "differential",
)  # fmt: skip
_READ = (
    "read_json($files, format = $format, records = true, columns = $columns, ignore_errors = $lenient, "
    "maximum_object_size = $largest, hive_partitioning = false)"
)
_RESOURCES = f"SELECT *, NULL::VARCHAR AS fullUrl FROM {_READ}"
_BUNDLES = f"FROM {_READ} WHERE resourceType = 'Bundle'"
# A deletion becomes a resource's last version, unless the resource is known to be later.
_ENTRIES = f"""
SELECT unnest(json_transform(CASE WHEN entry.request.method = 'DELETE' THEN json_object(
        'resourceType', regexp_extract(entry.request.url, '([A-Za-z]+)(/[^/?]+(/_history/[^/]*)?|\\?.*)$', 1),
        'id', CASE WHEN entry.request.url NOT LIKE '%?%' THEN target(entry.request.url) END,
        'status', '{fields.DELETED}', 'meta', json_object('lastUpdated', coalesce(updated, '9999-01-01')))
    ELSE entry.resource END, $shape)), entry.fullUrl AS fullUrl
FROM (SELECT unnest(entry) AS entry, meta.lastUpdated AS updated {_BUNDLES})
"""
_SEARCH_PAGES = f"""
SELECT list_filter(list_transform(list_filter(entry, lambda e: e.search.mode IS DISTINCT FROM 'include'),
        lambda e: e.resource ->> 'resourceType'), lambda name: name <> 'OperationOutcome')[1] AS type,
    try_cast(total AS BIGINT) AS total,
    coalesce(list_contains(link ->> '$[*].relation', 'next'), false) AS goes_on
{_BUNDLES} AND type = 'searchset'
"""
# Of a resource that stands twice, the latest version counts; between equals, one that retracts it.
_CURRENT = f"""
CREATE TABLE repeated AS SELECT key FROM resources WHERE key IS NOT NULL GROUP BY key HAVING count(*) > 1;
CREATE TABLE latest AS FROM resources SEMI JOIN repeated USING (key)
QUALIFY 1 = row_number() OVER (PARTITION BY type, coalesce(id, alias) ORDER BY
    try_cast(updated AS TIMESTAMPTZ) DESC NULLS LAST, version DESC NULLS LAST,
    status IN ('entered-in-error', '{fields.DELETED}') DESC, until DESC NULLS LAST,
    time, value, subject, concept, alias);
CREATE VIEW current AS (FROM resources ANTI JOIN repeated USING (key)) UNION ALL (FROM latest);
CREATE TABLE linked AS
SELECT type || '/' || name AS link, min(concept) FILTER (type = 'Medication') AS concept, min(until) AS until
FROM (SELECT type, unnest([id, alias]) AS name, concept, until FROM current
    WHERE type IN ('Medication', 'Encounter'))
GROUP BY ALL;
CREATE VIEW parts AS SELECT *, unnest(components) AS part FROM current WHERE components IS NOT NULL;
CREATE MACRO fault_of(kind, status) AS CASE WHEN status NOT IN {_DONE}
    AND (status <> 'unknown' OR kind IN ('procedure', 'medication')) THEN 'the status ' || status[:20] END;
-- A diagnosis with no date of its own is coded at discharge.
CREATE VIEW facts AS
SELECT kind, coalesce(current.concept, linked.concept, '') AS concept, subject,
    coalesce(time, linked.until) AS time, current.until, value, unit, fault_of(kind, status) AS fault
FROM current JOIN kinds USING (type) LEFT JOIN linked USING (link)
WHERE status IS DISTINCT FROM '{fields.DELETED}'
UNION ALL
SELECT 'observation', coalesce(part.code::VARCHAR, ''), subject, time, until,
    number_of(part.valueQuantity.value, part.valueInteger, part.valueString),
    unit_of(part.valueQuantity.code, part.valueQuantity.system, part.valueQuantity.unit),
    fault_of('observation', status)
FROM parts;
"""


def stage_fhir(scratch: Scratch, files: list[Path]) -> Staged:
    database = scratch.database
    database.execute(fields.MACROS)
    manifests = {file: manifest for file in files if (manifest := completeness.manifest_in(file))}
    if len(manifests) == len(files):
        raise XlcalcError(
            f"{files[0]} is the manifest of an export. Download its files, and name their folder."
        )
    pages = _store_resources(scratch, [file for file in files if file not in manifests])
    database.register("kinds", pd.DataFrame(fields.KINDS.items(), columns=["type", "kind"]))
    database.execute(_CURRENT)
    stored, current = (_by_type(scratch, view) for view in ("resources", "current"))
    _check_whole(scratch, stored, pages, list(manifests.values()))
    tally = _tally(scratch, stored, current)
    patients, subjects = _patients(scratch)
    simulated = bool(database.execute("FROM resources WHERE simulated LIMIT 1").fetchall())
    return Staged(patients, subjects, _codings, tally, simulated)


def _store_resources(scratch: Scratch, files: list[Path]) -> pd.DataFrame:
    """Returns the type, total and `goes_on` of each page of a search among them."""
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
    if not scratch.database.execute("FROM resources WHERE type = 'Bundle' LIMIT 1").fetchall():
        return pd.DataFrame({"type": [], "total": [], "goes_on": pd.array([], bool)})
    readings = [reading | {"columns": fields.BUNDLE_FIELDS} for reading in readings]
    entries, shape = fields.FLATTEN.replace("{resources}", _ENTRIES), {"shape": json.dumps(fields.FIELDS)}
    scratch.store("resources", [(entries, reading | shape) for reading in readings])
    return pd.concat(scratch.database.execute(_SEARCH_PAGES, reading).df() for reading in readings)


def _by_type(scratch: Scratch, view: str) -> Counter[Any]:
    """Deletions count as a type of their own."""
    query = f"SELECT CASE status WHEN $deleted THEN status ELSE type END, count(*) FROM {view} GROUP BY ALL"
    found = Counter(dict(scratch.database.execute(query, {"deleted": fields.DELETED}).fetchall()))
    del found["Bundle"]
    return found


def _check_whole(
    scratch: Scratch, stored: Counter[Any], pages: pd.DataFrame, manifests: list[dict[str, Any]]
) -> None:
    if stored["OperationOutcome"]:
        outcomes = scratch.database.execute(
            "SELECT DISTINCT concept FROM resources WHERE type = 'OperationOutcome' ORDER BY ALL"
        )
        completeness.check_issues(
            [item for (text,) in outcomes.fetchall() for item in _objects(text) if "severity" in item]
        )
    conditional = "FROM resources WHERE status = $deleted AND id IS NULL LIMIT 1"
    if (
        stored[fields.DELETED]
        and scratch.database.execute(conditional, {"deleted": fields.DELETED}).fetchall()
    ):
        raise completeness.incomplete("a deletion does not name its resource")
    for manifest in manifests:
        completeness.check_manifest(manifest, stored, fields.TYPES)
    # An empty last page names no type, so it may end any search.
    spare_ends = (pages["type"].isna() & ~pages["goes_on"]).any()
    for name, own in pages.groupby("type"):
        if own["total"].astype(float).min() > stored[name]:
            raise completeness.incomplete(
                f"a search found {own['total'].min():,} {name} records, and {stored[name]:,} are here"
            )
        if own["goes_on"].all() and not spare_ends:
            raise completeness.incomplete(f"the last page of the search for {name} is missing")


def _tally(scratch: Scratch, stored: Counter[Any], current: Counter[Any]) -> RowTally:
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
        "a deletion": current[fields.DELETED],
        "a type of resource that is not used": sum(
            number for name, number in current.items() if name not in (None, fields.DELETED, *fields.TYPES)
        ),
    }
    ((components,),) = scratch.database.execute("SELECT count(*) FROM parts").fetchall()
    return RowTally(read + components, Counter(skipped), "record")


def _patients(scratch: Scratch) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Patients who are only referred to count too, with no age or sex."""
    # A date of birth with no day or month stands for the middle of its month or year.
    described = scratch.database.execute("""
        SELECT coalesce(id, alias) AS id, alias, concept AS identifiers, unit AS sex, link, status,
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
    survivors = _survivors(described, aliases)
    referred = (
        subjects["id"]
        .map(lambda name: aliases.get(name, name))
        .map(lambda name: survivors.get(name, name))
        .astype("str")
    )
    deleted = described["id"][(described["status"] == fields.DELETED) & ~described["id"].isin(survivors)]
    subjects, referred = subjects[~referred.isin(deleted)], referred[~referred.isin(deleted)]
    # A survivor's own details come first.
    described = described.sort_values("id", key=lambda names: names.isin(survivors), kind="stable")
    described = described.assign(id=described["id"].map(lambda name: survivors.get(name, name)))
    described = described[~described["id"].isin(deleted)]
    ids = pd.Index(pd.concat([described["id"].astype("str"), referred]).unique(), name="id").sort_values()
    known = described.groupby("id").first().reindex(ids)
    patients = {
        "record_number": known["identifiers"].astype("str").fillna("").map(_record_number).astype("str"),
        "male": as_male(known["sex"]),
        "born": known["born"].astype(float),
    }
    return pd.DataFrame(patients).reset_index(), subjects[["subject"]].assign(
        patient=ids.get_indexer(referred)
    )


def _survivors(described: pd.DataFrame, aliases: dict[str, str]) -> dict[str, str]:
    """For each patient whose record was merged into another, the one that remains."""
    replaced = {}
    for own, links in described[["id", "link"]].dropna().itertuples(index=False):
        for link in _objects(links):
            other = link["other"].get("reference") if isinstance(link.get("other"), dict) else None
            if isinstance(other, str) and link.get("type") in ("replaced-by", "replaces"):
                name = re.split("[/:]", other.partition("/_history")[0])[-1]
                old, new = (own, aliases.get(name, name))[:: 1 if link["type"] == "replaced-by" else -1]
                replaced[old] = new
    survivors = {}
    for old in replaced:
        chain = [old]
        while (new := replaced.get(chain[-1])) and new not in chain:
            chain.append(new)
        survivors[old] = (
            min(chain[chain.index(new) :]) if new else chain[-1]
        )  # links in a circle end anywhere
    return {old: new for old, new in survivors.items() if old != new}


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
