"""The quantities that every transfusion model knows by the same name, label, unit and spellings."""

from dataclasses import replace
from itertools import product

from xlcalc.core import quantities
from xlcalc.core.inputs import YES_NO, Blank, Input
from xlcalc.core.operands import Operand, where
from xlcalc.core.units import ALBUMIN_G_L, PER_NL


def _category(name: str, label: str, advice: str, blank: Blank = Blank.IMPUTE) -> Input:
    """A model's own cohort gives it its choices."""
    return Input(name, label, blank=blank, choices={"other": ()}, accepts_other=True, help=advice)


SPECIALTY = _category("specialty", "Specialty", "One that is not in the list gets no order.", Blank.REFUSE)
PROCEDURE_GROUP = _category(
    "procedure_group",
    "Procedure group",
    "The subspecialty. It may be left blank; one that is not in the list gets no order.",
)
PROCEDURE = _category(
    "procedure", "Procedure", "One that is blank, or not in the list, gets at least a type and screen."
)
APPROACH = _category("approach", "Approach", "As planned.")
ANAESTHESIA = _category("anaesthesia", "Anaesthesia", "As planned.")
CATEGORIES = (SPECIALTY, PROCEDURE_GROUP, PROCEDURE, APPROACH, ANAESTHESIA)

_WITHOUT_IT = "Without it the order is at least a type and screen."
_PLANNED = ("elective", "planned", "scheduled", "routine", "elektiv", "geplant")
_UNPLANNED = ("emergency", "emergent", "urgent", "immediate", "expedited", "notfall", "dringlich")
EMERGENCY = Input(
    "emergency",
    "Emergency",
    blank=Blank.IMPUTE,
    choices={"no": (*YES_NO["no"], "0.0", *_PLANNED), "yes": (*YES_NO["yes"], "1.0", *_UNPLANNED)},
    help=f"Yes for any operation that is not elective. {_WITHOUT_IT}",
)

_ROMAN = ("i", "ii", "iii", "iv", "v", "vi")


def _asa_choices(*marks: str) -> dict[str, tuple[str, ...]]:
    return {
        f"{grade}{marks[0]}": tuple(map("".join, product(("", "asa "), (str(grade), roman), marks)))
        + (f"{grade}.0",) * (not marks[0])
        for grade, roman in enumerate(_ROMAN, start=1)
    }


ASA_GRADES = _asa_choices("")
ASA = Input(
    "asa",
    "ASA class",
    blank=Blank.IMPUTE,
    choices=ASA_GRADES | _asa_choices("E", " E", "-E"),
    help="An E, as in 3E, marks an emergency.",
)
AGE = replace(
    quantities.AGE, limits=(quantities.ADULT_AGE, 120), limits_note="adults only", blank=Blank.IMPUTE
)
SEX = replace(quantities.SEX, blank=Blank.IMPUTE)
HEIGHT = replace(quantities.HEIGHT, blank=Blank.IMPUTE)
WEIGHT = replace(quantities.WEIGHT, blank=Blank.IMPUTE)
HB = replace(quantities.HB_PRE, blank=Blank.IMPUTE, help=f"{quantities.HB_PRE.help} {_WITHOUT_IT}")
PLATELETS = Input(
    "platelets",
    "Platelets",
    PER_NL,
    (1, 3000),
    blank=Blank.IMPUTE,
    help=f"The last count before surgery. {_WITHOUT_IT}",
)
ALBUMIN = Input(
    "albumin", "Albumin", ALBUMIN_G_L, (6, 70), blank=Blank.IMPUTE, help="The last before surgery."
)
MEASURES = (EMERGENCY, ASA, AGE, SEX, HEIGHT, WEIGHT, HB, PLATELETS, ALBUMIN)
KNOWN = {wanted.name: wanted for wanted in (*CATEGORIES, *MEASURES)}


def marked_emergency(asa: Operand) -> Operand:
    return asa > len(ASA_GRADES)


def asa_grade(asa: Operand) -> Operand:
    return asa - where(marked_emergency(asa), len(ASA_GRADES), 0)


def _phrases(*slots: str) -> list[str]:
    """Every phrase with one option from each slot. Options are separated by bars, and may be empty."""
    return [" ".join(filter(None, words)) for words in product(*(slot.split("|") for slot in slots))]


_NO_ANTIBODIES = (
    *YES_NO["no"],
    *_phrases("no", "|known|irregular|atypical|red cell", "antibodies|antibody|abs", "|detected|found"),
    *_phrases("no antibodies", "known|present|identified|seen|recorded|on record|on file"),
    *_phrases("negative|neg", "screen|antibody screen|antibodies"),
    *_phrases(
        "none|nil|nothing",
        "|known|detected|found|identified|seen|noted|recorded|documented|on record|on file",
    ),
    *_phrases("|screen|antibody screen|antibodies|antibody|ab|aks", "negative|neg|neg.|negativ"),
    *_phrases("keine", "|antikörper|irregulären antikörper", "|bekannt|nachweisbar"),
    *_phrases("not", "detected|found|present"),
    *_phrases("no", "history|alloantibodies|clinically significant antibodies|abnormality detected"),
    *("0.0", "nad", "n.a.d.", "absent", "-ve", "nicht nachweisbar", "négatif", "aucun"),
)
ANTIBODIES = Input(
    "antibodies",
    "Known red-cell antibodies",
    blank=Blank.NONE_GIVEN,
    choices={
        "yes": (*YES_NO["yes"], "1.0", "positive", "pos", "positiv"),
        "no": _NO_ANTIBODIES,
        "not tested": ("unknown", "not known", "not done", "untested", "not screened", "unbekannt"),
        "pending": ("awaited", "result pending", "in progress", "to follow", "ausstehend", "folgt"),
    },
    accepts_other=True,
    help="Now or in the past. Other text, such as anti-K, counts as yes.",
    if_absent="No column gives red-cell antibodies, so none are assumed.",
)
HAS_ANTIBODIES = ANTIBODIES.is_("yes") | ANTIBODIES.equals(0)
