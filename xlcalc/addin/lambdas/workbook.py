"""functions.xlsx: the named LAMBDAs, an example of each, and how to take them into one's own workbook."""

import textwrap
from collections.abc import Sequence
from itertools import groupby

from xlcalc.addin import examples
from xlcalc.addin.functions.declaration import REFUSED
from xlcalc.addin.functions.generated import FunctionRecipe, Kind
from xlcalc.addin.functions.listing import all_recipes, settings_in_use
from xlcalc.addin.lambdas.definitions import MOST_CASES, as_lambda, define
from xlcalc.addin.lambdas.syntax import PART_PREFIX, PREFIX, LambdaNames
from xlcalc.core.calculator import Calculator
from xlcalc.core.files import PathLike, check_output
from xlcalc.core.site import NO_SITE, Site
from xlcalc.core.steps import Output
from xlcalc.core.version import __version__
from xlcalc.sheets.book import new_book
from xlcalc.sheets.calculator.about import INTENDED_USE, write_sections
from xlcalc.sheets.sheet import Sheet
from xlcalc.sheets.styles import number_format

_TITLE = "xlcalc functions with nothing to install"
_RESULTS = 3  # the first column of an example's results
_FUNCTIONS_ON_ONE_PAGE = 5
_LINE_CHARACTERS = 180
_COPYING = {
    "1. Open both": "Open this workbook and your own in the same Excel.",
    "2. Copy a sheet": "Right-click a calculator's tab below, choose Move or Copy, pick your workbook and "
    "tick Create a copy. The functions travel with it, and you may then delete that sheet.",
    "Or copy one cell": "Copy an example's result and paste it into your workbook. "
    "That function comes with it. Use this way on the web.",
    "3. Use them": f"Type, say, ={PREFIX}HB_LOSS(B2:B500, C2:C500, D2:D500, E2:E500, F2:F500) beside your "
    "first case. The results spill down and across. Your workbook needs no other file.",
}
_BEHAVIOUR = {
    "Ranges": "Give cells, or columns or rows of equal length, without their headers. One value serves every "
    f"case. Whole columns, and ranges of over {MOST_CASES:,} cells, are refused.",
    "Bad and empty rows": f"A bad row gives {REFUSED} in that row alone, and an empty row stays empty. "
    "A number stored as text is refused.",
    "Notes": f"A number may come with a reason to doubt it. Put {PREFIX}NOTES beside your results, with the "
    "same arguments: it says why a row is flagged or refused. Each calculator has its own.",
    "Units": 'The arguments are named with their units. For others, give the units argument: "g/dL, lb".',
    "Tables": "Nothing can spill inside an Excel table. There, use a function that gives one value.",
}
_ABOUT = {
    "Other programs": "LibreOffice, and Excel 2021 or older, have no LAMBDA and show errors. "
    "There, use one of xlcalc's standalone workbooks.",
    "Where they are": f"Under Formulas, Name Manager. Names that begin {PART_PREFIX} are their parts: leave "
    "them as they are. To update a workbook, delete both kinds there and copy again.",
}


def write_functions_workbook(path: PathLike, site: Site | None = None) -> None:
    check_output(path, suffixes=(".xlsx",))
    site, names = site or NO_SITE, LambdaNames()
    with new_book(path, _TITLE) as book:
        _write_start(book.sheet("Start", [26, 92], landscape=False), site)
        for calculator, group in groupby(all_recipes(), lambda recipe: recipe.calculator):
            recipes = [as_lambda(recipe, site) for recipe in group]
            for recipe in recipes:
                define(names, recipe, site)
            _write_calculator(book.sheet(calculator.name), site.applied_to(calculator), recipes, site)
        for name, formula in names.formulas.items():
            book.define(name, formula)


def _write_start(sheet: Sheet, site: Site) -> None:
    sheet.title(_TITLE, f"xlcalc {__version__} · for Excel 365, Excel 2024 and Excel on the web")
    about = [("Intended use", INTENDED_USE), settings_in_use(site), *_ABOUT.items()]
    write_sections(
        sheet,
        {
            "Take them into your own workbook": _COPYING.items(),
            "How they behave": _BEHAVIOUR.items(),
            "About": about,
        },
    )


def _write_calculator(
    sheet: Sheet, calculator: Calculator, recipes: Sequence[FunctionRecipe], site: Site
) -> None:
    main = recipes[0]
    width = max(len(recipe.steps) for recipe in recipes if recipe.kind is Kind.VALUES)
    sheet.set_widths([27, 56, 54, 26, *[16] * max(width - 1, 1)])
    sheet.title(calculator.title, calculator.caution or calculator.purpose)
    row = sheet.heading(3, "Functions, each with a made-up case")
    for column, header in enumerate(("Function", "What it gives", "Example", "Result")):
        sheet.band(row, column, len(sheet.widths) - 1, header, "header", indent=column // 2)
    row += 1
    for recipe in (recipe for recipe in recipes if not recipe.headed):
        row = _write_example(sheet, row, recipe, site)
    breaks = [row] if len(recipes) > _FUNCTIONS_ON_ONE_PAGE else []
    for recipe in (recipe for recipe in recipes if recipe.headed):
        row = _write_example(sheet, row, recipe, site)
    sheet.raw.set_h_pagebreaks([*breaks, row + 1])
    row = sheet.heading(row + 1, "Arguments, in order. To leave one out, type only its comma")
    for place, argument in enumerate(main.arguments, start=1):
        sheet.put(row, 0, f"{place}. {argument.name}", "cell", bold=argument.required)
        sheet.band(row, 1, len(sheet.widths) - 1, argument.help, "cell")
        row += 1
    lists = {
        f"Choices for {argument.name}": [argument.choices] for argument in main.arguments if argument.choices
    }
    for heading, texts in {**lists, "Limits and sources": [*calculator.limits, *calculator.sources]}.items():
        row = sheet.heading(row + 1, heading)
        for line in (line for text in texts for line in textwrap.wrap(text, _LINE_CHARACTERS)):
            sheet.put(row, 0, line)
            row += 1


def _write_example(sheet: Sheet, row: int, recipe: FunctionRecipe, site: Site) -> int:
    """Its arguments are typed values, so that a cell can be copied anywhere. Returns the next row."""
    values = examples.arguments(recipe, examples.inputs_of(recipe, recipe.calculator.known_answers[0]), site)
    name, text = PREFIX + recipe.name, recipe.help
    if recipe.narrowed:
        text = f"{text.rstrip('.')}. It takes only: {', '.join(a.name for a in recipe.arguments)}."
    if recipe.headed:
        text += " Listed downwards here."
    last = row + (len(recipe.headers) - 1 if recipe.headed else 0)
    sheet.band(last, 0, len(sheet.widths) - 1, None, "cell")
    for column, cell in enumerate((name, text, "=" + examples.formula(name, values, ", "))):
        style = "wrapped" if row == last else "text"
        sheet.put(row, column, cell, style, bold=not column, align="left", indent=column // 2)
    formula = examples.formula(name, values)
    for line, results in enumerate(examples.result(recipe.function, values, site)):
        for place, result in enumerate(results):
            down, across = (place, line) if recipe.headed else (line, place)
            picked = f"INDEX({formula},{line + 1},{place + 1})" if len(results) > 1 else formula
            style = "cell" if row + down == last else "plain"
            look = sheet.book.format(
                style, num_format=_format(recipe, place), align="left", indent=1, valign="top"
            )
            at = (row + down, _RESULTS + across)
            # Without the dynamic-array mark, Excel would show =@XCL_…, which cannot spill when it is copied.
            sheet.raw.write_dynamic_array_formula(*at, *at, picked, look, result)
    return last + 1


def _format(recipe: FunctionRecipe, place: int) -> str:
    step = recipe.steps[place] if place < len(recipe.steps) else None
    return number_format(step.decimals, step.percent) if isinstance(step, Output) else number_format()
