"""What each kind and code stands for."""

from enum import IntEnum

import pandas as pd

from xlcalc.tasks.platelets.reader.codes import Codes, Coding, matches
from xlcalc.tasks.platelets.reader.staged import Scratch, Staged


class Role(IntEnum):
    """Zero and up are places in `Codes.groups`."""

    COUNT = -1
    TRANSFUSION = -2
    TRANSFUSION_PROCEDURE = -3
    STAY = -4
    ADMISSION = -5
    DISCHARGE = -6
    OUTPATIENT = -7
    OTHER_CODE = -8


_GROUP_KINDS = {
    "medication": "drug",
    "prescription": "drug",
    "condition": "condition",
    "procedure": "procedure",
}
_PLAIN = {"admission": Role.ADMISSION, "discharge": Role.DISCHARGE}


def concepts(scratch: Scratch, staged: Staged) -> pd.DataFrame:
    """Each kind and concept, with its rows, a unit that it comes in, and its codings."""
    query = "SELECT kind, concept, count(*) AS rows, min(unit) AS unit FROM facts GROUP BY ALL ORDER BY ALL"
    found = scratch.database.execute(query).df()
    return found.assign(codings=pd.Series(map(staged.codings, found["concept"]), dtype=object))


def roles_of(found: pd.DataFrame, codes: Codes) -> list[int]:
    coded = found[found["concept"] != ""].groupby("kind").size()
    # A table that calls its rows counts or transfusions needs no codes, unless it has several.
    self_evident = {
        kind
        for kind, name in (("count", "count_codes"), ("transfusion", "transfusion_codes"))
        if coded.get(kind) == 1 and getattr(codes, name) == getattr(Codes, name)
    }
    return [
        _role(kind, [] if kind in self_evident else codings, codes)
        for kind, codings in zip(found["kind"], found["codings"], strict=True)
    ]


def _role(kind: str, codings: list[Coding], codes: Codes) -> int:
    if kind in _PLAIN:
        return _PLAIN[kind]
    if kind == "stay":
        return Role.OUTPATIENT if matches(codes.outpatient_classes, codings) else Role.STAY
    if kind in ("count", "observation"):
        counted = (kind == "count" and not codings) or matches(codes.count_codes, codings)
        return Role.COUNT if counted else Role.OTHER_CODE
    if kind == "transfusion" and not codings:
        return Role.TRANSFUSION
    if kind in ("transfusion", "medication", "procedure") and matches(codes.transfusion_codes, codings):
        return Role.TRANSFUSION_PROCEDURE if kind == "procedure" else Role.TRANSFUSION
    group = codes.group_of(_GROUP_KINDS.get(kind, ""), codings)
    return Role.OTHER_CODE if group is None else group
