"""Searching a FHIR server, page by page, into files."""

import datetime
import hashlib
import json
import logging
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from xlcalc.core.errors import XlcalcError
from xlcalc.core.plurals import counted
from xlcalc.intake.fhir.completeness import incomplete
from xlcalc.intake.fhir.fields import TYPES
from xlcalc.intake.fhir.server import SearchRefused, Server, resolved

MOST_PAGES = 200_000  # of one type of resource
_PAGE_SIZE = 1000
_MOST_PAGES_WITH_NOTHING_NEW = 20
_REQUIRED = ("Patient", "Observation")
_IN_PANELS = "component-code"
# A condition holds for years, so all of them are read.
_DATE_PARAMETERS = {
    "Encounter": "date",
    "Observation": "date",
    "Procedure": "date",
    "MedicationAdministration": "effective-time",
    "MedicationRequest": "authoredon",
    "MedicationStatement": "effective",
}


def is_server(source: object) -> bool:
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


def download(
    base: str, folder: Path, count_codes: tuple[str, ...], since: datetime.date | None
) -> tuple[list[Path], list[str]]:
    """Every page as a file, and the types that were forbidden. A search that fails partway fails the run."""
    files: list[Path] = []
    forbidden = []
    logger = logging.getLogger("xlcalc")
    with closing(Server(base)) as server:
        for name, query in _searches(count_codes, since):
            before, server.strict = len(files), _IN_PANELS in query
            try:
                for page in _pages(server, name, query):
                    files.append(folder / f"page-{len(files)}.json")
                    files[-1].write_bytes(page)
            except SearchRefused as refusal:
                optional = name not in _REQUIRED and (refusal.forbidden or not refusal.offered)
                if len(files) > before or not (optional or server.strict):
                    raise
                forbidden += [name] * refusal.forbidden
                logger.warning(
                    "Going on without %s. %s", "counts inside panels" if server.strict else name, refusal
                )
            else:
                logger.info("Fetched %s: %s.", name, counted(len(files) - before, "page"))
    return files, forbidden


def _searches(
    count_codes: tuple[str, ...], since: datetime.date | None
) -> Iterator[tuple[str, dict[str, object]]]:
    searchable = count_codes and not any("*" in code or code.startswith("name:") for code in count_codes)
    codes = ",".join(code.replace("\\", "\\\\").replace(",", "\\,") for code in count_codes)
    for name in TYPES:
        query: dict[str, object] = {"_count": _PAGE_SIZE}
        if since and name in _DATE_PARAMETERS:
            query[_DATE_PARAMETERS[name]] = f"ge{since}"
        if name == "Observation" and searchable:
            yield from ((name, query | {parameter: codes}) for parameter in ("code", _IN_PANELS))
        else:
            yield name, query


def _pages(server: Server, name: str, query: dict[str, object]) -> Iterator[bytes]:
    url = f"{server.base}/{name}?{urlencode(query)}"
    seen: set[bytes] = set()
    matches: set[object] = set()
    stale, totals = 0, []
    for number in range(MOST_PAGES):
        page, bundle, url = server.bundle(url)
        yield page
        matches |= {
            str(resource.get("id", (number, n))) for n, resource in enumerate(_resources(bundle, name))
        }
        totals += [bundle["total"]] if isinstance(bundle.get("total"), int) else []
        digest = hashlib.sha256(json.dumps(bundle.get("entry")).encode()).digest()
        stale = stale + 1 if digest in seen else 0
        seen.add(digest)
        if not (link := _next_link(bundle)):
            # The total may change between pages, on a server that is in use.
            if len(matches) < min(totals, default=0):
                raise incomplete(
                    f"{server.base} found {min(totals):,} {name} records, and sent {len(matches):,}"
                )
            return
        if stale >= _MOST_PAGES_WITH_NOTHING_NEW:
            raise XlcalcError(f"{server.base} sends the same pages again and again. Use a bulk export.")
        url = resolved(url, link)
    raise XlcalcError(f"{server.base} has over {MOST_PAGES:,} pages for one search. Use a bulk export.")


def _resources(bundle: dict[str, Any], name: str) -> list[dict[str, Any]]:
    entries = bundle["entry"] if isinstance(bundle.get("entry"), list) else []
    found = (entry.get("resource") for entry in entries if isinstance(entry, dict))
    return [
        resource for resource in found if isinstance(resource, dict) and resource.get("resourceType") == name
    ]


def _next_link(bundle: dict[str, Any]) -> str:
    try:
        return next((str(link["url"]) for link in bundle.get("link") or () if link["relation"] == "next"), "")
    except (TypeError, KeyError) as error:
        raise XlcalcError("The server's paging links are not FHIR R4. Use a bulk export.") from error
