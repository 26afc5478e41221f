"""The `units` argument: "g/dL, lb", or "hb_pre=g/dL", or "site" for the site file's."""

import re
from collections.abc import Sequence

from xlcalc.addin.functions.declaration import Argument
from xlcalc.core.calculator import Calculator
from xlcalc.core.errors import XlcalcError
from xlcalc.core.inputs import Input
from xlcalc.core.screening import limits_of
from xlcalc.core.site import Site
from xlcalc.core.units import Unit

NAME = "units"
FROM_SITE = "site"


def convertible(inputs: Sequence[Input]) -> dict[Input, Unit]:
    """The inputs that can come in another unit, each with its own."""
    return {wanted: wanted.unit for wanted in inputs if wanted.unit and len(wanted.unit.convertible) > 1}


def argument(inputs: Sequence[Input]) -> Argument:
    """For inputs of which at least one is convertible."""
    own = convertible(inputs)
    first, unit = next(((w, u) for w, u in own.items() if w.unit_must_be_stated), next(iter(own.items())))
    families = dict.fromkeys(own.values())
    named = f'"{first.name}={unit.convertible[1].symbol}"'
    if first.unit_must_be_stated:
        choices = " or ".join(f'"{other.symbol}"' for other in unit.convertible)
        return Argument(NAME, f"Must be stated: {choices}. For one input alone, add its name: {named}.", True)
    others = ", ".join(other.symbol for family in families for other in family.convertible[1:])
    text = f"Only if not as the arguments are named. Any of {others}, in one text with commas"
    return Argument(NAME, f"{text}; or for one input alone, as {named}.")


def stated_units(text: object, calculator: Calculator, site: Site) -> dict[Input, Unit]:
    if text is None:
        return {}
    if not isinstance(text, str):
        raise XlcalcError(f'units must be a text such as "g/dL", not {text}. Is an argument out of place?')
    parts = [part.strip() for part in re.split("[,;]", text) if part.strip()]
    own = convertible(calculator.inputs)
    bare = [_for_family(part, own) for part in parts if "=" not in part and part.lower() != FROM_SITE]
    named = [_for_input(part, calculator) for part in parts if "=" in part]
    from_site = site_units(calculator, site) if FROM_SITE in map(str.lower, parts) else {}
    return from_site | _merged(bare) | _merged(named)


def _for_family(text: str, own: dict[Input, Unit]) -> dict[Input, Unit]:
    found = {wanted: other for wanted, unit in own.items() if (other := unit.find(text))}
    if not found:
        choices = dict.fromkeys(other.symbol for unit in own.values() for other in unit.convertible)
        raise XlcalcError(
            f"In units, {text!r} is no unit of these inputs. Choose from: {', '.join(choices)}."
        )
    if len({unit.family for unit in found.values()}) > 1:
        raise XlcalcError(
            f"In units, {text!r} fits several quantities. Write {next(iter(found)).name}={text}."
        )
    return found


def _for_input(statement: str, calculator: Calculator) -> dict[Input, Unit]:
    name, _, text = statement.partition("=")
    wanted = calculator.input(name.strip().lower())
    if wanted.unit is None:
        raise XlcalcError(f"{wanted.name} has no unit.")
    return {wanted: wanted.unit.parse(text, wanted.name)}


def _merged(statements: list[dict[Input, Unit]]) -> dict[Input, Unit]:
    merged: dict[Input, Unit] = {}
    for statement in statements:
        for wanted, unit in statement.items():
            if merged.setdefault(wanted, unit) != unit:
                raise XlcalcError(
                    f"units gives {wanted.name} both {merged[wanted].symbol} and {unit.symbol}."
                )
    return merged


def site_units(calculator: Calculator, site: Site) -> dict[Input, Unit]:
    return {
        wanted: wanted.unit.parse(str(text), f"{wanted.name} in {site.origin}")
        for key, text in site.section("units").items()
        for wanted in calculator.inputs
        if wanted.unit and key in (wanted.column, wanted.name)
    }


def doubt_if_unstated(wanted: Input, at_site: Unit | None) -> str:
    """Why an input's own unit may not be assumed, if that could give a plausible wrong number."""
    if wanted.unit is None:
        return ""
    if wanted.unit_must_be_stated:
        choices = " or ".join(f'"{unit.symbol}"' for unit in wanted.unit.convertible)
        return f"State the unit of {wanted.name} in the units argument: {choices}."
    if at_site is None or at_site == wanted.unit:
        return ""
    # The site's units describe its exports, which this sheet may not be. The limits catch most mix-ups.
    low, high = limits_of(wanted)
    factor = at_site.factor_to(wanted.unit)
    if low / factor > high or high / factor < low:
        return ""
    theirs, ours = at_site.symbol, wanted.unit.symbol
    return (
        f"The site file has {wanted.name} in {theirs}, which could pass for {ours}. "
        f'State in the units argument which this sheet has: "{theirs}" or "{ours}".'
    )
