"""The codes in a source that are likely to be platelet counts or transfusions."""

import re

import pandas as pd

from xlcalc.core.units import PER_NL
from xlcalc.tasks.platelets.reader.codes import Codes
from xlcalc.tasks.platelets.reader.roles import Role, concepts, roles_of
from xlcalc.tasks.platelets.reader.staged import Scratch, Staged

_PLATELETS = re.compile(
    r"platelet|thrombo[cz]yt|trombo[cs]|plaquet|piastrin|\b(plts?|thro|thrombos?|tk)\b", re.I
)
_SETTINGS = {
    "count": "count_codes",
    "observation": "count_codes",
    "transfusion": "transfusion_codes",
    "medication": "transfusion_codes",
    "procedure": "transfusion_codes",
}
_IN_USE = (Role.COUNT, Role.TRANSFUSION, Role.TRANSFUSION_PROCEDURE)
_COLUMNS = ["setting", "code", "name", "system", "unit", "in_use", "records"]


def likely_codes(scratch: Scratch, staged: Staged, codes: Codes) -> pd.DataFrame:
    """Those in use or named like platelets, and unnamed results in a unit of cell counts."""
    found = concepts(scratch, staged).fillna({"unit": ""})
    listed = []
    for concept, role in zip(found.itertuples(), roles_of(found, codes), strict=True):
        words = " ".join(f"{coding.code} {coding.name}" for coding in concept.codings)
        name = next((coding.name for coding in concept.codings if coding.name), "")
        likely = (
            role in _IN_USE
            or concept.kind in ("count", "transfusion")
            or _PLATELETS.search(words)
            or (not name and PER_NL.find(concept.unit))
        )
        if likely and concept.kind in _SETTINGS:
            coded = [(coding.code, coding.system) for coding in concept.codings if coding.code]
            listed += [
                (_SETTINGS[concept.kind], code, name, system, concept.unit, role in _IN_USE, concept.rows)
                for code, system in coded or [(f"name:{name}" if name else "", "")]
            ]
    table = pd.DataFrame(listed, columns=_COLUMNS).groupby(_COLUMNS[:-1], as_index=False).sum()
    return table.sort_values(["setting", "records"], ascending=[True, False], ignore_index=True)
