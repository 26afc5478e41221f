"""Units of measurement, and conversion within a family."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache, cached_property

from xlcalc.core.errors import XlcalcError

BRACKETED = re.compile(r"[(\[{]([^()\[\]{}]*)[)\]}]")
_WORD = re.compile(r'[^\W_]+|[%"]')
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]b)(?=[A-Z])")
_LONGEST_SPELLING = 4  # in words, as "x 10^9/L"


@dataclass(frozen=True)
class Unit:
    family: str
    symbol: str
    suffix: str  # how a column name ends
    size: float = 1.0  # in the family's first unit
    spellings: tuple[str, ...] = ()

    @cached_property
    def convertible(self) -> tuple["Unit", ...]:
        """This unit, then the others of its family."""
        return (self, *(unit for unit in UNITS if unit.family == self.family and unit != self))

    def factor_to(self, other: "Unit") -> float:
        return self.size / other.size

    def find(self, text: str) -> "Unit | None":
        """The unit of this family that `text` spells."""
        return _spellings(self).get("".join(_words(text)))

    def named_in(self, header: str) -> "Unit | None":
        """The unit of this family that a header states, as "Weight (lb)" and "hb_pre_g_dl" do."""
        return self.split(header)[1]

    def split(self, header: str) -> "tuple[str, Unit | None]":
        """A header without the unit of this family that it states, and that unit."""
        for bracket in BRACKETED.finditer(header):
            if unit := self.find(bracket[1].strip().removeprefix("in ")):
                return header.replace(bracket[0], " "), unit
        words = _words(_CAMEL_HUMP.sub(" ", BRACKETED.sub(" ", header)))
        for end in range(len(words), 1, -1):
            for start in range(max(1, end - _LONGEST_SPELLING), end):
                spelt = "".join(words[start:end])
                # Inside a header, "in" and single letters are no units.
                if spelt in _spellings(self) and (end == len(words) or (len(spelt) > 1 and spelt != "in")):
                    rest = [*words[:start], *words[end:], *BRACKETED.findall(header)]
                    return " ".join(rest), _spellings(self)[spelt]
        return header, None

    def parse(self, text: str, quantity: str) -> "Unit":
        unit = self.find(text)
        if unit is None:
            choices = ", ".join(other.symbol for other in self.convertible)
            raise XlcalcError(f"{text!r} is not a unit of {quantity}. Choose from: {choices}.")
        return unit


def _words(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKC", text.replace("×", "x").replace("″", '"')).casefold()
    return _WORD.findall(plain.replace("μ", "u"))


@cache
def _spellings(own: Unit) -> dict[str, Unit]:
    """Every spelling in the unit's family, without case, spaces or punctuation."""
    spelt = {
        "".join(_words(spelling)): unit
        for unit in reversed(own.convertible)
        for spelling in (unit.symbol, unit.suffix, *unit.spellings)
    }
    spelt.pop("", None)
    return spelt


def plain_unit(symbol: str) -> Unit:
    """A unit that converts to no other and adds nothing to a column's name."""
    return Unit(symbol, symbol, "")


G_L = Unit("haemoglobin", "g/L", "g_l", spellings=("gm/l",))
G_DL = Unit("haemoglobin", "g/dL", "g_dl", 10, ("g%", "g/100ml", "gm/dl"))
HB_MMOL_L = Unit("haemoglobin", "mmol/L", "mmol_l", 16.11, ("mmol",))
CM = Unit("length", "cm", "cm", spellings=("centimetres", "centimeters"))
METRE = Unit("length", "m", "m", 100, ("metres", "meters", "meter"))
INCH = Unit("length", "inches", "in", 2.54, ("inch", '"', "zoll"))
KG = Unit("weight", "kg", "kg", spellings=("kgs", "kilograms", "kilos"))
POUND = Unit("weight", "lb", "lb", 0.45359237, ("lbs", "pound", "pounds"))
ML = Unit("volume", "mL", "ml", spellings=("cc", "mls"))
LITRE = Unit("volume", "L", "l", 1000, ("litres", "liters", "liter"))
PERCENT = Unit("share", "%", "pct", spellings=("percent", "vol%"))
FRACTION = Unit("share", "L/L", "fraction", 100, ("ratio",))
CA_MMOL_L = Unit("calcium", "mmol/L", "mmol_l", spellings=("mmol",))
CA_MG_DL = Unit("calcium", "mg/dL", "mg_dl", 0.2495, ("mg%",))
_THOUSANDS_PER_UL = tuple(
    f"{thousands}/{microlitre}"
    for thousands in ("10^3", "x10^3", "10e3", "x10e3", "x1000", "K", "Thou", "Tsd")
    for microlitre in ("uL", "mcL", "mm3")
)
_PER_NL = ("/nL", "1/nL", "x10^9/L", "10e9/L", "x10e9/L", "Gpt/L", "G/L")
PER_NL = Unit("platelets", "10^9/L", "per_nl", 1, (*_PER_NL, *_THOUSANDS_PER_UL))
_PER_UL = tuple(
    f"{count}/{microlitre}" for count in ("", "1", "cells") for microlitre in ("uL", "mcL", "mm3")
)
PER_UL = Unit("platelets", "/µL", "per_ul", 0.001, _PER_UL)
ALBUMIN_G_L = Unit("albumin", "g/L", "g_l")
ALBUMIN_G_DL = Unit("albumin", "g/dL", "g_dl", 10)
GRAM = Unit("mass", "g", "g")
YEARS = Unit("age", "years", "", spellings=("y", "yr", "yrs", "year", "jahre", "j"))
HOURS = Unit("duration", "h", "", spellings=("hr", "hrs", "hour", "hours", "std", "stunden"))
DAYS = Unit("days", "days", "days", spellings=("d", "day", "tage", "nights"))
FERRITIN_UG_L = Unit("ferritin", "µg/L", "ug_l", spellings=("ng/mL", "mcg/L"))
RED_CELL_UNITS = Unit(
    "red-cell units", "units", "", spellings=("unit", "u", "ek", "bag", "bags", "einheiten")
)

UNITS = (
    G_L, G_DL, HB_MMOL_L, CM, METRE, INCH, KG, POUND, ML, LITRE, PERCENT, FRACTION,
    CA_MMOL_L, CA_MG_DL, PER_NL, PER_UL, ALBUMIN_G_L, ALBUMIN_G_DL, GRAM, YEARS, HOURS, RED_CELL_UNITS,
    DAYS, FERRITIN_UG_L,
)  # fmt: skip
