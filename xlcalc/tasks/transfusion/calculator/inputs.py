"""The inputs that the order rules know by name. A model file declares those that it uses."""

from dataclasses import replace

from xlcalc.core import quantities
from xlcalc.core.inputs import YES_NO, Blank, Input

# A model's own cohort gives these three their choices.
_ANY = {"other": ()}
SPECIALTY = Input(
    "specialty",
    "Specialty",
    choices=_ANY,
    accepts_other=True,
    help="One that is not in the list gets no order.",
)
PROCEDURE_GROUP = Input(
    "procedure_group",
    "Procedure group",
    blank=Blank.IMPUTE,
    choices=_ANY,
    accepts_other=True,
    help="The subspecialty. It may be left blank; one that is not in the list gets no order.",
)
PROCEDURE = Input(
    "procedure",
    "Procedure",
    blank=Blank.IMPUTE,
    choices=_ANY,
    accepts_other=True,
    help="One that is blank, or not in the list, gets at least a type and screen.",
)
HB = replace(
    quantities.HB_PRE,
    blank=Blank.IMPUTE,
    help=f"{quantities.HB_PRE.help} Without it the order is at least a type and screen.",
)
AGE = replace(quantities.AGE, blank=Blank.IMPUTE, help="Adults only.")

ANTIBODIES = Input(
    "antibodies",
    "Known red-cell antibodies",
    blank=Blank.NONE_GIVEN,
    choices={
        "yes": (*YES_NO["yes"], "1.0", "positive", "pos", "positiv"),
        "no": (*YES_NO["no"], "0.0", "negative", "neg", "negativ", "none", "nil", "keine", "not detected"),
        "not tested": ("unknown", "not known", "not done", "unbekannt"),
    },
    accepts_other=True,
    help="Now or in the past. Other text, such as anti-K, counts as yes.",
    if_absent="No column gives red-cell antibodies, so none are assumed.",
)
HAS_ANTIBODIES = ANTIBODIES.is_("yes") | ANTIBODIES.equals(0)
