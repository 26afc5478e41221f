"""Each function as a named LAMBDA, with the arguments and results of the add-in's."""

from dataclasses import replace

from xlcalc.addin.functions import units
from xlcalc.addin.functions.cases import argument_name
from xlcalc.addin.functions.generated import FunctionRecipe, Kind
from xlcalc.addin.lambdas import reading
from xlcalc.addin.lambdas.results import CASES, ResultTable
from xlcalc.addin.lambdas.syntax import PREFIX, VALUE_ERROR, LambdaNames, call, lambda_, let, literal, local
from xlcalc.core.site import Site

MOST_CASES = 100_000  # a whole column would keep Excel busy for many minutes

_DOWN, _ACROSS, _SAID, _TABLE = map(local, ("rows_", "columns_", "said_", "table_"))


def as_lambda(recipe: FunctionRecipe, site: Site) -> FunctionRecipe:
    """Without keys, as each of a LAMBDA's cases stands alone."""
    return replace(recipe.at(site), keys=())


def define(names: LambdaNames, recipe: FunctionRecipe, site: Site) -> str:
    """The function only fills in what was left out. The rest is in its parts."""
    recipe = as_lambda(recipe, site)
    parameters = [local(argument.name) for argument in recipe.arguments]
    leading = recipe.function.leading
    filled = (f'IF(_xlfn.ISOMITTED({name}),"",{name})' for name in parameters[leading:])
    each = names.part(f"{recipe.name.lower()}_each", lambda_(parameters, _checked(names, recipe, site)))
    return names.define(
        PREFIX + recipe.name, lambda_(parameters, call(each, *parameters[:leading], *filled), leading)
    )


def _checked(names: LambdaNames, recipe: FunctionRecipe, site: Site) -> str:
    ranges = [local(argument_name(wanted)) for wanted in recipe.inputs]
    values = {
        _DOWN: call("MAX", *(f"ROWS({cells})" for cells in ranges)),
        _ACROSS: call("MAX", *(f"COLUMNS({cells})" for cells in ranges)),
        CASES: f"{_DOWN}*{_ACROSS}",
    }
    matching = call("AND", *(call(_fits(names), cells, CASES) for cells in ranges))
    faults = {
        f"NOT(AND(MIN({_DOWN},{_ACROSS})=1,{matching}))": "The ranges differ in length or direction.",
        f"{CASES}>{MOST_CASES}": f"A range has over {MOST_CASES:,} cells. Is it a whole column?",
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
            factors[wanted] = reading.factor(names, wanted, unit, at_site.get(wanted), _SAID)
    entries = {wanted: local(f"{wanted.name}_read") for wanted in recipe.inputs}
    work = {
        entries[wanted]: reading.screened(names, recipe.stem, wanted, cells, factors.get(wanted, ""))
        for wanted, cells in zip(recipe.inputs, ranges, strict=True)
    }
    work[_TABLE] = ResultTable(names, recipe, site.applied_to(recipe.calculator), entries, work).formula()
    turned = f"IF({_ACROSS}=1,{_TABLE},TRANSPOSE({_TABLE}))"
    body = names.staged(f"{recipe.name.lower()}_spill", [*ranges, *values], work, turned)
    for fault, message in reversed(faults.items()):
        body = f"IF({fault},{literal(message) if recipe.kind is Kind.NOTES else VALUE_ERROR},{body})"
    return let(values, body)


def _fits(names: LambdaNames) -> str:
    cells = local("cells")
    return names.part(
        "fits", lambda_([cells, CASES], f"OR({reading.size(cells)}=1,{reading.size(cells)}={CASES})")
    )
