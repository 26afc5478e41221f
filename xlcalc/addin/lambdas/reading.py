"""The LAMBDAs that read a call's cells and its units, with the checks of the calculator workbooks."""

from collections import Counter
from collections.abc import Sequence

from xlcalc.addin.functions import units
from xlcalc.addin.lambdas.syntax import LambdaNames, call, lambda_, let, literal, local
from xlcalc.core.calculator import Calculator
from xlcalc.core.inputs import Input
from xlcalc.core.units import Unit
from xlcalc.sheets.calculator.screening import NO_VALUE_WORDS, Lookup, screening_formula

_CELLS, _CELL, _READ, _FACTOR = map(local, ("cells", "entry", "read", "factor"))
_SAID, _INPUT, _WORDS, _FACTORS, _UNSTATED = map(local, ("said", "input", "words", "factors", "unstated"))


def size(cells: str) -> str:
    return f"ROWS({cells})*COLUMNS({cells})"


def screened(names: LambdaNames, stem: str, wanted: Input, cells: str, factor: str) -> str:
    """For each cell a number, or the reason why it holds none. `factor` is "" without other units."""
    no_value = _lookup(names, "no_value", NO_VALUE_WORDS)
    choices = _lookup(names, f"{stem}_{wanted.name}", wanted.codes) if wanted.choices else None
    one = lambda_([_CELL], screening_formula(wanted, _CELL, factor and _FACTOR, no_value, choices))
    every = f"IF({size(_CELLS)}=1,{_READ}({_CELLS}),_xlfn.TOCOL(_xlfn.MAP({_CELLS},{_READ})))"
    name = names.part(f"{stem}_read_{wanted.name}", lambda_([_CELLS, _FACTOR], let({_READ: one}, every)))
    return call(name, cells, factor or 1)


def _lookup(names: LambdaNames, name: str, numbers: dict[str, int]) -> Lookup:
    return Lookup(names.array(f"{name}_words", numbers), names.array(f"{name}_codes", numbers.values()))


def said(text: str) -> str:
    """The parts of the units argument, in a row. The last is always empty."""
    return f'_xlfn.TEXTSPLIT(SUBSTITUTE(SUBSTITUTE({text}&","," ",""),";",","),",")'


def understood(names: LambdaNames, stem: str, calculator: Calculator, parts: str) -> str:
    own = units.convertible(calculator.inputs)
    families = {unit.family: _factors(unit) for unit in own.values()}
    bare = [
        word for word, count in Counter(w for words in families.values() for w in words).items() if count == 1
    ]
    named = [f"{wanted.name}={word}" for wanted, unit in own.items() for word in _factors(unit)]
    known = names.array(f"{stem}_unit_words", ["", units.FROM_SITE, *bare, *named])
    return f"SUMPRODUCT(({known}={parts})*1)=COLUMNS({parts})"


def factor(names: LambdaNames, wanted: Input, unit: Unit, at_site: Unit | None, parts: str) -> str:
    """What converts the input to its own unit; 0 if its unit is in doubt."""
    unstated = "0" if units.doubt_if_unstated(wanted, at_site) else "1"
    if at_site:
        asked = f"SUMPRODUCT(({parts}={literal(units.FROM_SITE)})*1)>0"
        unstated = f"IF({asked},{literal(at_site.factor_to(unit))},{unstated})"
    factors, stem = _factors(unit), f"{unit.family}_in_{unit.suffix}"
    lookup = names.array(f"{stem}_words", factors), names.array(f"{stem}_factors", factors.values())
    return call(_factor_lambda(names), parts, literal(wanted.name), *lookup, unstated)


def _factors(own: Unit) -> dict[str, float]:
    return {
        word.lower().replace(" ", ""): unit.factor_to(own)
        for unit in own.convertible
        for word in (unit.symbol, unit.suffix, *unit.spellings)
    }


def _factor_lambda(names: LambdaNames) -> str:
    body = _UNSTATED
    spellings: Sequence[str] = (_WORDS, f'({_INPUT}&"="&{_WORDS})')  # the later one wins
    for words in spellings:
        count, total = (f"SUMPRODUCT(({words}={_SAID})*{weight})" for weight in (1, _FACTORS))
        body = f"CHOOSE(1+MIN(2,{count}),{body},{total},0)"
    return names.part("factor", lambda_([_SAID, _INPUT, _WORDS, _FACTORS, _UNSTATED], body))
