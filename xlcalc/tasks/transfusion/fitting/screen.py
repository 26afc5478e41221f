"""Which columns may be features: only what is known before surgery, and nothing that names a person."""

import re
from collections.abc import Collection, Mapping, Sequence
from enum import Enum

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from xlcalc.core.cells import Floats
from xlcalc.core.errors import XlcalcError
from xlcalc.fitting.data import Data
from xlcalc.tasks.transfusion.calculator.estimates import LARGE_UNITS
from xlcalc.tasks.transfusion.fitting.selection import as_numbers


class Reason(Enum):
    IDENTIFIER = "identifies a patient or case"
    STAFF = "names a member of staff"
    TIME = "a date, time or duration"
    AFTERWARDS = "known only during or after surgery"
    ON_THE_DAY = "airway or line, chosen on the day"
    ORDER = "the blood order, or written by xlcalc"
    OUTCOME = "the outcome"
    RULE = "overrides the model instead"
    SELDOM = "blank in most cases"
    UNINFORMATIVE = "too few patients differ"


def _words(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b")


_RECORD = "case|subject|patient|pat|pt|person|encounter|visit|hadm|admission|record|stay|study|hospital|fall"
_IDENTIFIER = _words(
    "id|ids|uid|uuid|pid|mrn|csn|nhs|ssn|identifier|pseudonym|initials|surname|nachname|vorname|unnamed",
    "dob|birth ?date|birthday|geburtsdatum|address|phone|email|postcode|zip|account",
    rf"(?:{_RECORD}|patienten|op|surgery) ?(?:id|no|nr|num|number|nummer|key)",
    "(?:patient|first|last|family|given|full) ?name",
    rf"^(?:{_RECORD}|name|row|index|no|nr)$",
)
_STAFF = _words(
    "surgeon|operateur|ana?esthetist|ana?esthesiologist|consultant|attending|provider|doctor|nurse"
)
_PHASE_AFTER = _words(r"(?:intra|post|peri)(?: ?op\w*)?|after|during|pod|postsurg\w*|pacu|in theatre|nach")
_PHASE_BEFORE = _words(
    r"pre(?: ?op\w*)?|pra?e ?op\w*|präop\w*|before|prior|previous|past|history|hx|baseline|vor",
    "planned|scheduled|booked|expected|anticipated",
)
_TIME = _words(
    r"\w*date|datum|\w*time|timestamp|duration|\w*dauer|minutes|mins|year|^adm$|^dis$|dos",
    r"(?:case|ane|anes|op|surgery)? ?(?:start|end|dur)(?! stage| organ| diastolic| systolic)",
    "incision|closure|length of|op length|schnitt|naht|hours|(?:hospital|inpatient) days|days in",
)
_CLOTTING_TIME = _words("(?:prothrombin|thromboplastin|thrombin|bleeding|clotting) ?time")
_AFTERWARDS = _words(
    r"ebl|\w*loss|blutverlust|drains?|drainage|salvaged?|cell ?saver|nadir|lowest|drop|fall|delta",
    r"transfus\w*|transfundiert|p?rbcs?|red cells?|ek|ffp|cryo\w*|units?|mtp",
    r"given|administered|received|issued|(?:plasma|platelets?|plt|blood) (?:ml|volume|used?)|day [1-9]\d*",
    r"(?:hb|hgb|hct|ha?emoglobin) (?:\d+ h|d \d+|end|min)",
    r"crystalloids?|colloids?|fluids?|infused|urine output|uo|vasopressors?|txa|tranexamic|protamine",
    r"cpb|(?:cross ?|x ?)?clamp|tourniquet|converted|conversion|ventilat\w*|extubat\w*|actual",
    r"icu|itu|los|verweildauer|discharged?|disposition|death|died|dead|deceased|mortality|surviv\w*|alive",
    r"complications?|clavien|readmi\w*|re ?operation|re ?exploration|outcome|follow ?up|drg|costs?|charges",
)
_NOT_AFTERWARDS = _words("weight loss|hearing loss|(?:rbc|red cell) (?:count|distribution)|fall risk")
_ON_THE_DAY = _words(
    r"cormack|airway(?! disease)|\w*tube ?(?:size)?|ett|lma\w*|intubat\w*|laryngoscop\w*",
    "^iv(?: [0-9]+)?$|iv (?:site|line|access|gauge)|[ac] ?line|(?:art|arterial|central|venous) "
    "?line|cvc|cannula",
)
_ORDER = _words(
    r"(?:cross ?|x ?)match\w*|type and screen|group and save|ordered|reserved",
    r"^(?:order|status|notes|simulated|p any|p 4 plus|expected units|units below 4(?: sd)?)(?: input)?$",
)

_DATE = r"\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{2,4}|\d\d?:\d\d"
_SAMPLE = 500  # cells of a column that are enough to tell what it holds
LEAK_AUROC = 0.97
_LEAK_AUROC_LARGE = 0.995  # few cases need 4 units, and one honest feature can mark them well
_LEAK_CORRELATION = 0.9
_FEWEST_EVENTS = 20
_BATCH_COLUMNS = 250


def choose_columns(
    headers: Sequence[str],
    asked: Sequence[str],
    reserved: Mapping[str | None, Reason],
    known: Collection[str],
) -> tuple[list[str], dict[str, Reason]]:
    """The features, and why the others are left out. Those `asked` for must pass too, but for staff.

    `known` are recognised as inputs from before surgery, whatever words their headers hold.
    """
    reasons = {
        header: reason
        for header in asked or headers
        if (reason := reserved.get(header) or (None if header in known else reason_by_name(header)))
    }
    if not asked:
        return [header for header in headers if header not in reasons], reasons
    for header, reason in reasons.items():
        if reason not in (Reason.STAFF, Reason.RULE):
            raise XlcalcError(
                f"{header} cannot be a feature ({reason.value}). Take it out of --features. If it is truly "
                "known before surgery, begin its header with preop_."
            )
    return [header for header in asked if reasons.get(header) is not Reason.RULE], {}


def reason_by_name(header: str) -> Reason | None:
    """Why a column is no feature, going by its header."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|ID\b)|(?<=[a-zA-Z])(?=\d)|(?<=\d)(?=[a-zA-Z])", " ", header)
    words = " ".join(re.findall(r"[^\W_]+", spaced.lower()))
    if _STAFF.search(words):
        return Reason.STAFF
    if _IDENTIFIER.search(re.sub(r"\b(procedure|operation|diagnosis|dx|specialty) id\b", r"\1", words)):
        return Reason.IDENTIFIER
    if _PHASE_AFTER.search(words):
        return Reason.AFTERWARDS
    if _ORDER.search(words):
        return Reason.ORDER
    if _PHASE_BEFORE.search(words):
        return None
    if _ON_THE_DAY.search(words):
        return Reason.ON_THE_DAY
    if _AFTERWARDS.search(_NOT_AFTERWARDS.sub("", words)):
        return Reason.AFTERWARDS
    return Reason.TIME if _TIME.search(_CLOTTING_TIME.sub("", words)) else None


def reason_by_values(column: pd.Series) -> Reason | None:
    """Why a column of numbers or of text is no feature, going by its cells."""
    if pd.api.types.is_numeric_dtype(column):
        # A row or record number: whole, and different in every row.
        values = column.to_numpy(float)
        whole = len(values) >= 200 and (values == values.round()).all()
        return Reason.IDENTIFIER if whole and np.diff(np.sort(values)).all() else None
    cells = column.dropna()
    if cells.head(_SAMPLE).str.match(_DATE).mean() > 0.5:
        return Reason.TIME
    return Reason.IDENTIFIER if len(cells) >= 20 and cells.nunique() > 0.6 * len(cells) else None


def stop_on_leaks(data: Data, exempt: Collection[str] = ()) -> None:
    """Refuse a feature that alone tells who was transfused. `data.y` holds the units."""
    leaks = []
    for start in range(0, len(data.features), _BATCH_COLUMNS):
        batch = data.features[start : start + _BATCH_COLUMNS]
        found = _gives_away(as_numbers(data.only(f.name for f in batch), seed=0), data.y)
        leaks += [f.title for f, leak in zip(batch, found, strict=True) if leak and f.name not in exempt]
    if leaks:
        listed = ", ".join(map(repr, leaks[:10])) + (" and more" if len(leaks) > 10 else "")
        raise XlcalcError(
            f"{listed} gives the outcome away: alone, it tells who was transfused better than anything known "
            "before surgery can. Remove the column, or name the features to use with --features."
        )


def _gives_away(x: Floats, units: Floats) -> Floats:
    # A cell that is filled only for the transfused gives them away too, so blanks rank lowest.
    blank = np.isnan(x)
    x = x.astype(float)
    filled = np.where(blank, np.where(blank, np.inf, x).min(axis=0, initial=0) - 1e-6, x)
    ranks = rankdata(filled, axis=0)
    centred, spread = filled - filled.mean(axis=0), units - units.mean()
    products = np.abs(spread @ centred)
    found = products > _LEAK_CORRELATION * np.linalg.norm(centred, axis=0) * np.linalg.norm(spread)
    found &= ranks.std(axis=0) > 0
    for event, limit in ((units > 0, LEAK_AUROC), (units >= LARGE_UNITS, _LEAK_AUROC_LARGE)):
        events, others = event.sum(), (~event).sum()
        if min(events, others) >= _FEWEST_EVENTS:
            auroc = (ranks[event].mean(axis=0) - (events + 1) / 2) / others
            by_blanks = (1 + blank[event].mean(axis=0) - blank[~event].mean(axis=0)) / 2
            found |= np.maximum(np.abs(auroc - 0.5), np.abs(by_blanks - 0.5)) >= limit - 0.5
    return found
