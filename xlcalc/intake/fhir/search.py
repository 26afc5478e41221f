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
from xlcalc.intake.fhir.fields import TYPES
from xlcalc.intake.fhir.server import NotOffered, Server, resolved

MOST_PAGES = 200_000  # of one type of resource
_PAGE_SIZE = 1000
_MOST_PAGES_WITH_NOTHING_NEW = 20
_REQUIRED = ("Patient", "Observation")
# Conditions last, so all are read.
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
) -> list[Path]:
    """Every page as a file. A search that fails partway fails the run, as a part would mislead."""
    files: list[Path] = []
    logger = logging.getLogger("xlcalc")
    with closing(Server(base)) as server:
        for name in TYPES:
            before = len(files)
            try:
                for page in _pages(server, f"{server.base}/{name}?{_query(name, count_codes, since)}"):
                    files.append(folder / f"page-{len(files)}.json")
                    files[-1].write_bytes(page)
            except NotOffered:
                if name in _REQUIRED or len(files) > before:
                    raise
                logger.info("The server offers no search for %s.", name)
            else:
                logger.info("Fetched %s: %s page(s).", name, f"{len(files) - before:,}")
    return files


def _query(name: str, count_codes: tuple[str, ...], since: datetime.date | None) -> str:
    query: dict[str, object] = {"_count": _PAGE_SIZE}
    searchable = not any("*" in code or code.startswith("name:") for code in count_codes)
    if name == "Observation" and count_codes and searchable:
        query["code"] = ",".join(code.replace("\\", "\\\\").replace(",", "\\,") for code in count_codes)
    if since and name in _DATE_PARAMETERS:
        query[_DATE_PARAMETERS[name]] = f"ge{since}"
    return urlencode(query)


def _pages(server: Server, url: str) -> Iterator[bytes]:
    seen: set[bytes] = set()
    stale = 0
    for _ in range(MOST_PAGES):
        page, bundle, url = server.bundle(url)
        yield page
        digest = hashlib.sha256(json.dumps(bundle.get("entry")).encode()).digest()
        stale = stale + 1 if digest in seen else 0
        seen.add(digest)
        link = _next_link(bundle)
        if not link:
            return
        if stale >= _MOST_PAGES_WITH_NOTHING_NEW:
            raise XlcalcError(f"{server.base} sends the same pages again and again. Use a bulk export.")
        url = resolved(url, link)
    raise XlcalcError(f"{server.base} has over {MOST_PAGES:,} pages for one search. Use a bulk export.")


def _next_link(bundle: dict[str, Any]) -> str:
    try:
        return next((str(link["url"]) for link in bundle.get("link") or () if link["relation"] == "next"), "")
    except (TypeError, KeyError) as error:
        raise XlcalcError("The server's paging links are not FHIR R4. Use a bulk export.") from error
