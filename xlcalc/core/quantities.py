"""The inputs that several calculators share, so that each has one name, unit and range."""

from xlcalc.core.inputs import Blank, Input
from xlcalc.core.operands import Operand
from xlcalc.core.steps import Check, Step
from xlcalc.core.units import CM, G_L, KG, RED_CELL_UNITS, YEARS

HB_LIMITS = (30, 250)
VOLUME_LIMITS = (0, 50_000)
ADULT_AGE = 18
BMI_RANGE = (16, 40)
SMALL_VOLUME_ML = 5

SEX = Input(
    "sex",
    "Sex",
    choices={
        "female": ("f", "w", "woman", "women", "weiblich", "frau"),
        "male": ("m", "man", "men", "männlich", "maennlich", "mann"),
    },
    help="F or M, or the word in full.",
)
HEIGHT = Input("height", "Height", CM, (120, 230))
WEIGHT = Input("weight", "Weight", KG, (25, 350))
AGE = Input("age", "Age", YEARS, (0, 120), blank=Blank.OPTIONAL)
HB_PRE = Input("hb_pre", "Hb before surgery", G_L, HB_LIMITS, help="The last haemoglobin before surgery.")
RBC_UNITS = Input(
    "rbc_units",
    "Red-cell units between the samples",
    RED_CELL_UNITS,
    (0, 100),
    blank=Blank.NONE_GIVEN,
    help="Only those given between the two samples.",
    if_absent="No column gives red cells transfused, so no transfusion is assumed.",
)
RBC_UNITS_STAY = Input(
    "rbc_units_stay",
    "Red-cell units in the whole stay",
    RED_CELL_UNITS,
    (0, 100),
    blank=Blank.NONE_GIVEN,
    help="All those given from admission to discharge.",
    cohort_only=True,
)


def body_mass_index(height_m: Operand) -> Operand:
    return WEIGHT / height_m**2


def small_volume(volume: Input) -> Check:
    return Check(
        f"{volume.name}_small",
        (volume > 0) & (volume < SMALL_VOLUME_ML),
        f"{volume.label} is under {SMALL_VOLUME_ML} mL: litres, or a misread thousands separator?",
    )


MALE = SEX.is_("male")
HEIGHT_M = Step("height_m", HEIGHT / 100, "Height", "m")
BMI = Step("bmi", body_mass_index(HEIGHT_M), "Body mass index", "kg/m²")
