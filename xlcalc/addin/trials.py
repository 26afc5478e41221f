"""What the self-check workbook asks of the functions, and what they must answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from xlcalc.addin import examples
from xlcalc.addin.functions.declaration import PREFIX, REFUSED
from xlcalc.addin.functions.generated import FunctionRecipe, Kind
from xlcalc.addin.functions.listing import all_recipes
from xlcalc.core import catalogue
from xlcalc.core.calculator import KnownAnswer
from xlcalc.core.site import Site
from xlcalc.core.steps import Status
from xlcalc.core.version import __version__
from xlcalc.sheets.sheet import Formula, Sheet

WORKED, PYTHON = "worked example", "xlcalc in Python"
_PYTHON_TOLERANCE = 1e-9
_UNITS = "cm, kg, g/L"  # stated, whatever the site file says
_FIRST_CASE = 1  # the row under the headers


@dataclass(frozen=True)
class SelfCheck:
    function: str
    case: str
    formula: str
    expected: float | str
    origin: str = WORKED
    tolerance: float = 0


def _picked(name: str, values: Sequence[Any], row: int, column: int) -> str:
    return f"INDEX({examples.formula(PREFIX + name, values)},{row},{column})"


def calculator_trials(site: Site) -> Iterator[SelfCheck]:
    """Each result that a known answer gives, or failing that, one from Python."""
    for recipe in all_recipes():
        answers = () if site.section(recipe.calculator.name) else recipe.calculator.known_answers
        known = [trial for answer in answers for trial in _known(recipe, answer, site)]
        # Its ALL function gets every known answer, so two do for each of the others.
        yield from (known if recipe.kind is Kind.ALL else known[: 2 * len(recipe.headers)]) or [
            _from_python(recipe, site)
        ]


def _arguments(recipe: FunctionRecipe, answer: KnownAnswer, site: Site) -> list[examples.Value]:
    """A zero goes as text, which xlwings Lite cannot take for a blank."""
    values = examples.arguments(recipe, examples.inputs_of(recipe, answer), site)
    return ["0" if value == 0 else value for value in values]


def _known(recipe: FunctionRecipe, answer: KnownAnswer, site: Site) -> Iterator[SelfCheck]:
    values = _arguments(recipe, answer, site)
    names = [*(step.name for step in recipe.steps), "status"][: len(recipe.headers)]
    for place, name in enumerate(names):
        expected = answer.outputs.get(name)
        # The notes begin with the status, and are no more than that only for a plain case.
        if expected is not None and (recipe.kind is not Kind.NOTES or expected == Status.REFUSED.word):
            formula = _result(recipe, values, place)
            formula = f"LEFT({formula},{len(str(expected))})" if recipe.kind is Kind.NOTES else formula
            yield SelfCheck(
                recipe.name, f"{answer.label}: {name}", formula, expected, WORKED, answer.tolerance
            )


def _from_python(recipe: FunctionRecipe, site: Site) -> SelfCheck:
    answer = recipe.calculator.known_answers[0]
    values = _arguments(recipe, answer, site)
    expected = examples.result(recipe.function, values, site)[-1][0]
    case = f"{answer.label}: {recipe.headers[0]}"
    return SelfCheck(recipe.name, case, _result(recipe, values, 0), expected, PYTHON, _PYTHON_TOLERANCE)


def _result(recipe: FunctionRecipe, values: Sequence[Any], place: int) -> str:
    if recipe.headed:
        return _picked(recipe.name, values, 2, place + 1)
    if len(recipe.headers) > 1:
        return _picked(recipe.name, values, 1, place + 1)
    return examples.formula(PREFIX + recipe.name, values)


def write_cases(sheet: Sheet) -> None:
    """Made-up cases from the top row down, so that whole columns can be tried."""
    calculator = catalogue.calculator("hb-loss")
    man, woman = (
        {name: answer.inputs[name] for name in ("sex", "height", "weight", "hb_pre", "hb_post")}
        for answer in calculator.known_answers[:2]
    )
    rows: list[dict[str, Any]] = [
        man,
        {},
        {**man, "weight": "heavy"},
        {**man, "weight": Formula("NA()", "#N/A")},
        woman,
    ]
    for column, name in enumerate(man):
        sheet.put(0, column, calculator.input(name).column, "header", align="center")
        for row, case in enumerate(rows, start=_FIRST_CASE):
            sheet.put(row, column, case.get(name), "cell", align="center")


def range_trials(sheet: Sheet) -> Iterator[SelfCheck]:
    """Over the cells of `write_cases`. No site setting changes these results."""
    answer = catalogue.calculator("hb-loss").known_answers[1]
    loss, last = answer.outputs["hb_loss_g"], _FIRST_CASE + 4
    ranges: list[Any] = [*(sheet.area(_FIRST_CASE, column, last) for column in range(5)), _UNITS]

    def trial(case: str, formula: str, expected: float | str) -> SelfCheck:
        return SelfCheck("HB_LOSS", case, formula, expected, WORKED, answer.tolerance)

    yield trial("A column of cases: the last", _picked("HB_LOSS", ranges, 5, 1), loss)
    yield trial("An empty row stays empty", _picked("HB_LOSS", ranges, 2, 1), "")
    yield trial("Text for a weight is a real error", _picked("HB_LOSS", ranges, 3, 1), REFUSED)
    yield trial("An error for a weight is a real error", _picked("HB_LOSS", ranges, 4, 1), REFUSED)
    short = [*ranges[:4], sheet.area(_FIRST_CASE, 4, last - 1), ranges[5]]
    yield trial(
        "Ranges of different lengths are an error", examples.formula(f"{PREFIX}HB_LOSS", short), REFUSED
    )
    yield SelfCheck(
        "HELP",
        "The functions are of this version",
        _picked("HELP", [], 1, 2),
        f"Version {__version__}",
        PYTHON,
    )


def addin_trials(sheet: Sheet) -> Iterator[SelfCheck]:
    """What xlwings Lite lacks, or is too slow for."""
    calculator = catalogue.calculator("hb-loss")
    answer = calculator.known_answers[1]
    loss, tolerance = answer.outputs["hb_loss_g"], answer.tolerance
    columns = ",".join(f"{sheet.prefix}${letter}:${letter}" for letter in "ABCDE")
    whole = f'{PREFIX}HB_LOSS({columns},"{_UNITS}")'
    yield SelfCheck("HB_LOSS", "Whole columns: the last case", f"INDEX({whole},6,1)", loss, WORKED, tolerance)
    yield SelfCheck("HB_LOSS", "Whole columns end at their last entry", f"ROWS({whole})", 6)
    table = ["hb-loss", sheet.area(0, 0, _FIRST_CASE + 4, 4), _UNITS]
    yield SelfCheck(
        "PREDICT", "A table: the last case", _picked("PREDICT", table, 6, 2), loss, WORKED, tolerance
    )
    yield SelfCheck(
        "MODEL_INFO", "The title", _picked("MODEL_INFO", ["hb-loss"], 1, 2), calculator.title, PYTHON
    )
    bias = f"INDEX({PREFIX}AGREEMENT({{5;7;12}},{{4;5;6}}),2,2)"
    yield SelfCheck("AGREEMENT", "The mean of 1, 2 and 6", bias, 3, WORKED, _PYTHON_TOLERANCE)
    mean = f'INDEX({PREFIX}BENCHMARK({{1;3;10;20}},{{"A";"A";"B";"B"}}),3,3)'
    yield SelfCheck("BENCHMARK", "The mean of 10 and 20", mean, 15, WORKED, _PYTHON_TOLERANCE)
