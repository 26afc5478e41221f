"""Each function as a named LAMBDA, with the arguments and results of the add-in's."""

from xlcalc.addin.functions import units
from xlcalc.addin.functions.cases import argument_name
from xlcalc.addin.functions.generated import Kind, Recipe
from xlcalc.addin.lambdas import one_case, reading
from xlcalc.addin.lambdas.syntax import PREFIX, VALUE_ERROR, Names, call, lambda_, let, literal, local
from xlcalc.core.inputs import Input
from xlcalc.core.site import Site
from xlcalc.sheets.calculator.screening import screened_value

MOST_CASES = 100_000  # a whole column would keep Excel busy for many minutes

_DOWN, _ACROSS, _CASES, _SAID = map(local, ("rows_", "columns_", "cases_", "said_"))
_ROW, _COLUMN, _CASE, _RESULT = map(local, ("row_", "column_", "case_", "result_"))


def define(names: Names, recipe: Recipe, site: Site) -> str:
    """The function only fills in what was left out. The rest is in its parts."""
    parameters = [local(argument.name) for argument in recipe.arguments]
    leading = recipe.function.leading
    filled = (f'IF(_xlfn.ISOMITTED({name}),"",{name})' for name in parameters[leading:])
    each = names.part(f"{recipe.name.lower()}_each", lambda_(parameters, _checked(names, recipe, site)))
    return names.define(
        PREFIX + recipe.name, lambda_(parameters, call(each, *parameters[:leading], *filled), leading)
    )


def _checked(names: Names, recipe: Recipe, site: Site) -> str:
    ranges = [local(argument_name(wanted)) for wanted in recipe.inputs]
    values = {
        _DOWN: call("MAX", *(f"ROWS({cells})" for cells in ranges)),
        _ACROSS: call("MAX", *(f"COLUMNS({cells})" for cells in ranges)),
        _CASES: f"{_DOWN}*{_ACROSS}",
    }
    matching = call("AND", *(call(_fits(names), cells, _CASES) for cells in ranges))
    faults = {
        f"NOT(AND(MIN({_DOWN},{_ACROSS})=1,{matching}))": "The ranges differ in length or direction.",
        f"{_CASES}>{MOST_CASES}": f"A range has over {MOST_CASES:,} cells. Is it a whole column?",
    }
    convertible = units.convertible(recipe.inputs)
    factors = {}
    if convertible:
        text = local(units.NAME)
        values[_SAID] = reading.said(f'IF({reading.size(text)}=1,IFERROR({text}&"","?"),"?")')
        understood = reading.understood(names, recipe.stem, recipe.calculator, _SAID)
        faults[f"NOT({understood})"] = "The units argument is not one text of units, with commas."
        at_site = units.site_units(recipe.calculator, site)
        for wanted, unit in convertible.items():
            factors[_factor(wanted.name)] = reading.factor(names, wanted, unit, at_site.get(wanted), _SAID)
    # One value serves every case, as the blank of an argument left out does, so it is screened once.
    once = {
        _once(wanted): f"IF({reading.size(cells)}=1,{_screened(names, recipe, wanted, '1')},FALSE)"
        for wanted, cells in zip(recipe.inputs, ranges, strict=True)
    }
    known = [*ranges, *(name for name in values if name != _DOWN)]
    body = names.staged(f"{recipe.name.lower()}_spill", known, factors | once, _spilled(names, recipe, site))
    for fault, message in reversed(faults.items()):
        body = f"IF({fault},{literal(message) if recipe.kind is Kind.NOTES else VALUE_ERROR},{body})"
    return let(values, body)


def _fits(names: Names) -> str:
    cells = local("cells")
    return names.part(
        "fits", lambda_([cells, _CASES], f"OR({reading.size(cells)}=1,{reading.size(cells)}={_CASES})")
    )


def _factor(name: str) -> str:
    return local(f"{name}_x")


def _once(wanted: Input) -> str:
    return local(f"{wanted.name}_one")


def _screened(names: Names, recipe: Recipe, wanted: Input, case: str) -> str:
    entry = reading.picked(names, local(argument_name(wanted)), case)
    factor = _factor(wanted.name) if units.convertible([wanted]) else ""
    return reading.screened(names, recipe.stem, wanted, entry, factor)


def _spilled(names: Names, recipe: Recipe, site: Site) -> str:
    cell = _cell(names, recipe, site)
    if recipe.headed:
        cell = f"IF({_CASE}=0,{call('CHOOSE', _RESULT, *map(literal, recipe.headers))},{cell})"
    places = {_CASE: f"{_turned(_ROW, _COLUMN)}-{int(recipe.headed)}", _RESULT: _turned(_COLUMN, _ROW)}
    length, width = f"{_CASES}+{int(recipe.headed)}", str(len(recipe.headers))
    filler = lambda_([_ROW, _COLUMN], let(places, cell))
    return call("_xlfn.MAKEARRAY", _turned(length, width), _turned(width, length), filler)


def _turned(if_down: str, if_across: str) -> str:
    return f"IF({_ACROSS}=1,{if_down},{if_across})"


def _cell(names: Names, recipe: Recipe, site: Site) -> str:
    entries, empty = {}, []
    for place, wanted in enumerate(recipe.inputs, start=1):
        entry, once = local(f"in_{place}"), _once(wanted)
        entries[entry] = f"IF(ISLOGICAL({once}),{_screened(names, recipe, wanted, _CASE)},{once})"
        # A single value that serves several cases does not make an empty row a case.
        blank = literal(screened_value(wanted, None, 1))
        empty.append(f"IF({entry}={blank},TRUE,AND({_CASES}>1,NOT(ISLOGICAL({once}))))")
    case = one_case.OneCase(names, recipe, site)
    if recipe.kind is Kind.NOTES:
        result = call(case.notes(), one_case.BOTH, *entries)
    else:
        result = call(case.values(), _RESULT, *entries)
    if recipe.kind is Kind.ALL:
        after = f"{_RESULT}-{len(recipe.steps)}"  # the status, then the notes
        result = f"IF({after}>0,{call(case.notes(), after, *entries)},{result})"
    return let(entries, f'IF({call("AND", *empty)},"",{result})')
