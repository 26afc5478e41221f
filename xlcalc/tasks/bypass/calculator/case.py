"""The inputs of a bypass case, and the patient's body size."""

from dataclasses import replace

from xlcalc.core import quantities
from xlcalc.core.constants import Constant, Table
from xlcalc.core.inputs import Blank, Input
from xlcalc.core.operands import MISSING, where
from xlcalc.core.steps import Output, Step
from xlcalc.core.units import G_L, ML, PERCENT

PAPER = "The Fujita Health University study of Hb at the start of bypass (EDP Sciences, 2026)"

WEIGHT = quantities.WEIGHT
HB_PRE = replace(
    quantities.HB_PRE,
    label="Hb before bypass",
    blank=Blank.OPTIONAL,
    alternative="hct_pre",
    help="The last haemoglobin before bypass; or leave it blank and give the haematocrit. "
    "Enter fluid given since that sample as other fluid.",
)
PRIME_LIMITS = (200, 4000)
PRIME = Input(
    "prime", "Prime volume", ML, PRIME_LIMITS, help="Clear fluid in the circuit, not counting any red cells."
)
AGE = replace(
    quantities.AGE, limits=(quantities.ADULT_AGE, 120), limits_note="adults only", blank=Blank.REFUSE
)
HEIGHT = replace(quantities.HEIGHT, blank=Blank.OPTIONAL, help="Needed for BMI and body surface area.")
SEX = replace(quantities.SEX, blank=Blank.OPTIONAL, help="F or M. Only a fitted model uses it.")
OTHER_FLUID = Input(
    "other_fluid",
    "Other fluid given",
    ML,
    quantities.VOLUME_LIMITS,
    blank=Blank.NONE_GIVEN,
    help="Clear fluid given between the Hb sample and the start of bypass.",
)
RBC_UNITS = replace(
    quantities.RBC_UNITS,
    label="Red-cell units in the prime",
    help="Their volume is added to the prime volume.",
    if_absent="No column gives red cells in the prime, so none are assumed.",
)
WITHDRAWN = Input(
    "withdrawn",
    "Prime withdrawn",
    ML,
    (0, 4000),
    blank=Blank.NONE_GIVEN,
    help="Clear prime displaced by the patient's own blood (autologous priming).",
)
HB_CPB = Input(
    "hb_cpb",
    "Measured Hb on bypass",
    G_L,
    quantities.HB_LIMITS,
    blank=Blank.OPTIONAL,
    help="The first Hb on bypass. Used only to fit a model.",
    cohort_only=True,
)
HCT_PRE = Input(
    "hct_pre",
    "Haematocrit before bypass",
    PERCENT,
    (9, 75),
    blank=Blank.OPTIONAL,
    help="Used in place of Hb where that is blank.",
)
HCT_CPB = replace(
    HCT_PRE,
    name="hct_cpb",
    label="Measured haematocrit on bypass",
    help="Used only to fit a model, where the measured Hb is blank.",
    cohort_only=True,
)
CARDIOPLEGIA = Input(
    "cardioplegia",
    "Cardioplegia",
    ML,
    (0, 10_000),
    blank=Blank.NONE_GIVEN,
    help="The clear part that enters the circulation. Of blood cardioplegia, count the crystalloid alone.",
)
ULTRAFILTRATION = Input(
    "ultrafiltration",
    "Ultrafiltration",
    ML,
    (0, 10_000),
    blank=Blank.NONE_GIVEN,
    help="Fluid removed by the haemofilter, less any that replaces it.",
)

# The Excel functions take their arguments in this order, so a new input goes last.
INPUTS = (
    WEIGHT, HB_PRE, PRIME, AGE, HEIGHT, SEX, OTHER_FLUID, RBC_UNITS, WITHDRAWN,
    HCT_PRE, CARDIOPLEGIA, ULTRAFILTRATION, HB_CPB, HCT_CPB,
)  # fmt: skip

HCT_PER_HB = Constant("hct_per_hb", 0.3, "Haematocrit for 1 g/L of Hb", PAPER, unit="%")
HB_BEFORE = Step("hb_pre_g_l", HB_PRE.or_else(HCT_PRE.or_else(0) / HCT_PER_HB), "Hb before bypass", "g/L")

BMI = Output(
    "bmi", quantities.body_mass_index(HEIGHT / 100), "Body mass index", "kg/m²", decimals=1, equation="W / H²"
)
IDEAL_WEIGHT = Output(
    "ideal_weight_kg",
    Constant("ideal_bmi", 22, "BMI at the ideal weight", PAPER, unit="kg/m²") * (HEIGHT / 100) ** 2,
    "Ideal weight",
    "kg",
    decimals=1,
    equation="BMI at the ideal weight × H²",
)


def _du_bois(term: str, value: float) -> Constant:
    return Constant(f"du_bois_{term}", value, f"Du Bois: {term.replace('_', ' ')}", "Du Bois 1916")


BSA = Output(
    "bsa_m2",
    _du_bois("factor", 0.007184)
    * HEIGHT ** _du_bois("height_power", 0.725)
    * WEIGHT ** _du_bois("weight_power", 0.425),
    "Body surface area",
    "m²",
    decimals=2,
    equation="factor × (height in cm) ^ height power × W ^ weight power",
    source="Du Bois 1916; the bypass paper misprints the factor",
    function="BSA",
)

_CLASSES = ("underweight", "normal", "obesity I", "obesity II", "obesity III", "obesity IV")
_OBESITY = Table(
    "obesity_classes",
    [[0], [18.5], [25], [30], [35], [40]],
    "Obesity classes",
    "Japan Society for the Study of Obesity, as the bypass paper quotes it",
    headers=("from_bmi",),
    row_labels=_CLASSES,
    ascending="from_bmi",
)
OBESITY_CLASS = Output(
    "obesity_class",
    where(BMI.given, _OBESITY.band(BMI), MISSING),
    "Obesity class (Japanese)",
    choices=_CLASSES,
    equation="By BMI. The Japanese classes start obesity at 25",
    source=_OBESITY.source,
)

BODY_SIZE = (BSA, BMI, IDEAL_WEIGHT, OBESITY_CLASS)
