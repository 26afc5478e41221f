"""The signs that a search or an export is not whole. A part would pass for a hospital with fewer events."""

import json
import logging
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from xlcalc.core.errors import XlcalcError

# Of R4's issue types, those that mean that records are missing whatever their severity.
_MISSING_RECORDS = (
    "incomplete",
    "too-costly",
    "throttled",
    "timeout",
    "suppressed",
    "transient",
    "exception",
)
_MOST_ISSUES, _LONGEST_ISSUE = 3, 300
_MANIFEST_HEAD = 4096  # bytes

Issue = Mapping[str, Any]


def issues_in(outcome: Any) -> list[Issue]:
    """Of an OperationOutcome. Anything else has none."""
    found = outcome.get("issue") if isinstance(outcome, dict) else None
    return [issue for issue in found if isinstance(issue, dict)] if isinstance(found, list) else []


def described(issues: Iterable[Issue]) -> str:
    """The server's own words, without anything that a terminal would act on."""
    texts = []
    for issue in issues:
        details = issue.get("details")
        text = (
            issue.get("diagnostics")
            or (isinstance(details, dict) and details.get("text"))
            or issue.get("code")
        )
        texts.append("".join(c if c.isprintable() else " " for c in str(text)[:_LONGEST_ISSUE]))
    return "; ".join(f"“{text}”" for text in list(dict.fromkeys(texts))[:_MOST_ISSUES])


def check_issues(issues: list[Issue]) -> None:
    failures = [
        i for i in issues if i.get("severity") in ("fatal", "error") or i.get("code") in _MISSING_RECORDS
    ]
    if failures:
        raise incomplete(f"the server reported {described(failures)}")
    if warnings := [issue for issue in issues if issue.get("severity") == "warning"]:
        logging.getLogger("xlcalc").warning("The server warns: %s.", described(warnings))


def incomplete(cause: str) -> XlcalcError:
    return XlcalcError(f"The records are incomplete: {cause}. Put that right, and export them again.")


def manifest_in(path: Path) -> dict[str, Any] | None:
    """The answer to a bulk export's status request, which clients save beside its files."""
    if path.suffix.lower() != ".json":
        return None
    with path.open("rb") as file:
        head = file.read(_MANIFEST_HEAD)
    if b'"resourceType"' in head or not (b'"transactionTime"' in head or b'"output"' in head):
        return None
    try:
        manifest = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise XlcalcError(f"{path} is damaged or cut short. Copy or export it again.") from error
    return manifest if isinstance(manifest, dict) else None


def check_manifest(manifest: Mapping[str, Any], found: Mapping[str, int], used: Iterable[str]) -> None:
    """`found` counts the resources by type, and the deletions under "deleted"."""
    promised: Counter[str] = Counter()
    for key in ("output", "error", "deleted"):
        for file in manifest[key] if isinstance(manifest.get(key), list) else ():
            if isinstance(file, dict):
                name = {"error": "OperationOutcome", "deleted": "deleted"}.get(key, str(file.get("type")))
                promised[name] += file["count"] if isinstance(file.get("count"), int) else 1
    for name in (*used, "OperationOutcome", "deleted"):
        if found.get(name, 0) < promised[name]:
            what = {"OperationOutcome": "error", "deleted": "deletion"}.get(name, name)
            raise incomplete(
                f"the manifest lists at least {promised[name]:,} {what} records, and the "
                f"files hold {found.get(name, 0):,}"
            )
