"""Blood volume by Nadler (1962) or Lemmens (2006)."""

from xlcalc.core.constants import Constant
from xlcalc.core.operands import Operand, sqrt, where
from xlcalc.core.quantities import BMI, HEIGHT_M, MALE, WEIGHT
from xlcalc.core.steps import Output, Step


def _nadler_litres(sex: str, height: float, weight: float, constant: float) -> Operand:
    def coefficient(term: str, value: float) -> Constant:
        return Constant(f"nadler_{sex}_{term}", value, f"Nadler, {sex}: {term} term", "Nadler 1962")

    return (
        coefficient("height", height) * HEIGHT_M**3
        + coefficient("weight", weight) * WEIGHT
        + coefficient("constant", constant)
    )


NADLER = Output(
    "nadler_ml",
    1000
    * where(
        MALE, _nadler_litres("men", 0.3669, 0.03219, 0.6041), _nadler_litres("women", 0.3561, 0.03308, 0.1833)
    ),
    "Blood volume, Nadler",
    "mL",
    equation="1000 × (height term × H³ + weight term × W + constant term), by sex",
    source="Nadler 1962",
    function="NADLER",
)

_LEMMENS_VOLUME = Constant(
    "lemmens_ml_per_kg", 70, "Lemmens: volume at the reference BMI", "Lemmens 2006", unit="mL/kg"
)
_LEMMENS_BMI = Constant(
    "lemmens_bmi", 22, "Lemmens: reference BMI", "Lemmens 2006", unit="kg/m²", limits=(10, 50)
)
LEMMENS = Step(
    "lemmens_ml", _LEMMENS_VOLUME * WEIGHT / sqrt(BMI / _LEMMENS_BMI), "Blood volume, Lemmens", "mL"
)

METHOD = Constant(
    "blood_volume_method",
    "Nadler",
    "Blood volume for the comparison formulas",
    "Your choice; the main estimate does not use it",
    choices=("Nadler", "Lemmens"),
    site=True,
)

BLOOD_VOLUME = Output(
    "blood_volume_ml",
    where(METHOD.is_("Lemmens"), LEMMENS, NADLER),
    "Blood volume",
    "mL",
    equation="BV, by the method in Settings",
    source=f"Nadler 1962: {NADLER.equation}. Lemmens 2006: reference volume × W / √(BMI / reference BMI)",
)
