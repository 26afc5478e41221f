"""Adding a confirmed reading to a site file, whose comments stay."""

import logging
from collections.abc import Mapping
from typing import Any

import tomlkit

from xlcalc.core.files import PathLike, check_writable, replacing, writing
from xlcalc.core.site import load_site
from xlcalc.intake.columns.vocabulary import PRIME_UNITS_KEY
from xlcalc.intake.settings import BY_INPUT, IN_LABS, IN_READ, Settings, sets_red_cells

logger = logging.getLogger("xlcalc")


def save_reading(
    path: PathLike, given: Mapping[str, Any], columns: Mapping[str, str], has_prime: bool
) -> None:
    """`columns` are those recognised. Units inferred from one file's values are not kept for the next."""
    target = check_writable(path, suffixes=(".toml",))
    document = tomlkit.document()
    if target.exists():
        load_site(target)
        document = tomlkit.parse(target.read_text(encoding="utf-8-sig"))
    sections = {
        **{section: dict(given.get(keyword) or {}) for keyword, section in BY_INPUT.items()},
        "columns": {**columns, **(given.get("columns") or {})},
        "read": {keyword: given[keyword] for keyword in IN_READ if given.get(keyword)},
        "labs": {key: given[keyword] for keyword, key in IN_LABS.items() if given.get(keyword)},
    }
    if ignored := Settings({"ignore": given.get("ignore")}).ignored()[0]:
        sections["read"]["ignore"] = list(
            dict.fromkeys([*document.get("read", {}).get("ignore", []), *ignored])
        )
    for section in (sections["columns"], sections["set"]):
        if has_prime and "rbc_units" in section:
            section[PRIME_UNITS_KEY] = section.pop("rbc_units")
    if sets_red_cells("rbc_units", sections["set"].get("rbc_units", 0)):
        del sections["set"]["rbc_units"]
        logger.warning("--set rbc_units is not saved, as it would count as given to every later patient.")
    for name in sections["codes"]:
        # Old and new codes mixed could mean anything.
        document.get("codes", {}).pop(name, None)
    _merge(document, {name: section for name, section in sections.items() if section})
    with writing("--save-site", force=True), replacing(target) as temporary:
        temporary.write_text(tomlkit.dumps(document), encoding="utf-8")
    logger.info("Saved this reading in %s. Next time, --site %s is enough.", path, path)


def _merge(table: Any, changes: Mapping[Any, Any]) -> None:
    for key, value in changes.items():
        if isinstance(value, Mapping):
            if str(key) not in table:
                table[str(key)] = {}
            _merge(table[str(key)], value)
        else:
            table[str(key)] = value
