"""Calls made from the calculators' known answers, for the two workbooks that show and check the functions."""

from collections.abc import Mapping, Sequence
from typing import Any

from xlcalc.addin.functions import units
from xlcalc.addin.functions.declaration import Function, Grid
from xlcalc.addin.functions.generated import FunctionRecipe
from xlcalc.addin.lambdas.syntax import literal
from xlcalc.core.calculator import KnownAnswer
from xlcalc.core.screening import limits_of
from xlcalc.core.site import Site
from xlcalc.sheets.sheet import Area

Value = float | str | Area | None  # None is an argument left out


def inputs_of(recipe: FunctionRecipe, answer: KnownAnswer) -> dict[str, float | str]:
    """By input name. One that the function needs and the answer lacks gets a low, possible value."""
    inputs = {recipe.calculator.input(name): value for name, value in answer.inputs.items()}
    given = {wanted.name: value if wanted.choices else float(value) for wanted, value in inputs.items()}
    for wanted in recipe.indispensable:
        low, high = limits_of(wanted)
        given.setdefault(wanted.name, low + (high - low) / 4)
    return given


def arguments(recipe: FunctionRecipe, inputs: Mapping[str, Value], site: Site) -> list[Value]:
    """In the function's order. Inputs are in their own units, which are stated only where they must be."""
    at_site = units.site_units(recipe.calculator, site)
    doubtful = (
        u for w, u in units.convertible(recipe.inputs).items() if units.doubt_if_unstated(w, at_site.get(w))
    )
    stated = ", ".join(dict.fromkeys(unit.symbol for unit in doubtful)) or None
    values = [
        stated if argument.name == units.NAME else inputs.get(recipe.by_argument[argument.name].name)
        for argument in recipe.arguments
    ]
    while len(values) > max(1, recipe.function.leading) and values[-1] is None:
        values.pop()
    return values


def formula(name: str, values: Sequence[Value | str], separator: str = ",") -> str:
    def text(value: Value) -> str:
        return "" if value is None else str(value) if isinstance(value, Area) else literal(value)

    return f"{name}({separator.join(map(text, values))})"


def result(function: Function, values: Sequence[Any], site: Site) -> Grid:
    """What Python gives for single values, and for lists as columns."""
    grids = [[[cell] for cell in value] if isinstance(value, list) else [[value]] for value in values]
    return function.call(grids, lambda: site)
