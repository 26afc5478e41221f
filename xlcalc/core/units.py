"""Units of measurement, and conversion within a family."""

from dataclasses import dataclass

from xlcalc.core.errors import XlcalcError


@dataclass(frozen=True)
class Unit:
    family: str
    symbol: str
    suffix: str  # how a column name ends
    size: float = 1.0  # in the family's first unit
    spellings: tuple[str, ...] = ()

    @property
    def convertible(self) -> tuple["Unit", ...]:
        """This unit, then the others of its family."""
        return (self, *(unit for unit in UNITS if unit.family == self.family and unit != self))

    def factor_to(self, other: "Unit") -> float:
        return self.size / other.size

    def find(self, text: str) -> "Unit | None":
        """The unit of this family that `text` spells."""
        wanted = _plain(text)
        for unit in self.convertible:
            if wanted in map(_plain, (unit.symbol, unit.suffix, *unit.spellings)):
                return unit
        return None

    def parse(self, text: str, quantity: str) -> "Unit":
        unit = self.find(text)
        if unit is None:
            choices = ", ".join(other.symbol for other in self.convertible)
            raise XlcalcError(f"{text!r} is not a unit of {quantity}. Choose from: {choices}.")
        return unit


def _plain(text: str) -> str:
    return "".join(text.casefold().split())


def plain_unit(symbol: str) -> Unit:
    """A unit that converts to no other and adds nothing to a column's name."""
    return Unit(symbol, symbol, "")


G_L = Unit("haemoglobin", "g/L", "g_l", spellings=("gl",))
G_DL = Unit("haemoglobin", "g/dL", "g_dl", 10, ("gdl", "g%", "g/100ml", "gm/dl"))
HB_MMOL_L = Unit("haemoglobin", "mmol/L", "mmol_l", 16.11, ("mmol",))
CM = Unit("length", "cm", "cm", spellings=("centimetres", "centimeters"))
METRE = Unit("length", "m", "m", 100, ("metres", "meters", "meter"))
INCH = Unit("length", "inches", "in", 2.54, ("inch", '"', "zoll"))
KG = Unit("weight", "kg", "kg", spellings=("kgs", "kilograms"))
POUND = Unit("weight", "lb", "lb", 0.45359237, ("lbs", "pounds"))
ML = Unit("volume", "mL", "ml", spellings=("cc",))
LITRE = Unit("volume", "L", "l", 1000, ("litres", "liters", "liter"))
PERCENT = Unit("share", "%", "pct", spellings=("percent", "vol%"))
FRACTION = Unit("share", "L/L", "fraction", 100, ("l_l",))
CA_MMOL_L = Unit("calcium", "mmol/L", "mmol_l", spellings=("mmol",))
CA_MG_DL = Unit("calcium", "mg/dL", "mg_dl", 0.2495, ("mg%",))
PER_NL = Unit("platelets", "10^9/L", "per_nl", 1, ("/nL", "10*9/L", "x10^9/L", "10*3/uL", "10^3/uL", "K/uL"))
PER_UL = Unit("platelets", "/µL", "per_ul", 0.001, ("/uL", "/mm3"))
GRAM = Unit("mass", "g", "g")
YEARS = Unit("age", "years", "", spellings=("y", "yr", "yrs", "year", "jahre", "j"))
HOURS = Unit("duration", "h", "", spellings=("hr", "hrs", "hours", "std", "stunden"))
RED_CELL_UNITS = Unit("red-cell units", "units", "", spellings=("unit", "u", "ek"))

UNITS = (
    G_L, G_DL, HB_MMOL_L, CM, METRE, INCH, KG, POUND, ML, LITRE, PERCENT, FRACTION,
    CA_MMOL_L, CA_MG_DL, PER_NL, PER_UL, GRAM, YEARS, HOURS, RED_CELL_UNITS,
)  # fmt: skip
