"""Every calculator that ships, by name."""

from functools import cache
from importlib import import_module

from xlcalc.core.calculator import Calculator
from xlcalc.core.errors import XlcalcError, unknown_name

# Each module holds a CALCULATOR, and is imported only when asked for.
MODULES = {
    "hb-loss": "xlcalc.calculators.hb_loss",
    "transfusion": "xlcalc.calculators.transfusion",
    "bypass": "xlcalc.calculators.bypass",
    "citrate": "xlcalc.calculators.citrate",
}


@cache
def calculator(name: str) -> Calculator:
    if name == "platelets":
        raise XlcalcError("No platelet model ships. Run `xlcalc fit platelets`, then give its model file.")
    if name not in MODULES:
        raise unknown_name("calculator", name, MODULES)
    return import_module(MODULES[name]).CALCULATOR


def calculators() -> list[Calculator]:
    return [calculator(name) for name in MODULES]
