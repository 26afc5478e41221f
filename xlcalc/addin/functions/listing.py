"""Which functions there are. A calculator is loaded only when the search reaches it."""

import textwrap
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from xlcalc.addin.functions.declaration import PREFIX, TEXT_CHARACTERS, Argument, Function, Given, Grid
from xlcalc.addin.functions.generated import FunctionRecipe, recipes
from xlcalc.addin.functions.ranges import single
from xlcalc.core import catalogue
from xlcalc.core.errors import XlcalcError
from xlcalc.core.site import Site
from xlcalc.core.version import __version__


def all_recipes() -> Iterator[FunctionRecipe]:
    # Not catalogue.shipped(), which loads them all.
    for task in catalogue.tasks():
        if calculator := catalogue.own(task, "calculator", "CALCULATOR", None):
            yield from recipes(calculator)


def functions(*others: Function, zeros_in_doubt: bool = False) -> Iterator[Function]:
    """Those of every calculator, any `others`, and the help on them all."""
    yield from (replace(recipe, zeros_in_doubt=zeros_in_doubt).function for recipe in all_recipes())
    yield from others
    yield _help_function(lambda: functions(*others))


def _help_function(listed: Callable[[], Iterable[Function]]) -> Function:
    def run(given: Given, site: Site) -> Grid:
        topic = single(given, "topic")
        if not topic:
            return _overview(listed(), site)
        name = str(topic).strip().upper().removeprefix(PREFIX)
        for function in listed():
            if function.name == name:
                return _details(function)
        raise XlcalcError(f"There is no function called {topic!r}. {PREFIX}HELP() lists them.")

    return Function(
        name="HELP",
        help="Lists the functions and the site's settings in use, or explains one function's arguments.",
        arguments=(Argument("topic", f'A function\'s name in quotes, such as "{PREFIX}HB_LOSS".'),),
        run=run,
    )


def settings_in_use(site: Site) -> tuple[str, str]:
    """A label and its text."""
    settings = [
        f"{calculator.name}: {name}" + (f" = {value}" if name in calculator.constants else "")
        for calculator in map(site.applied_to, catalogue.calculators())
        for name, value in calculator.settings.items()
    ]
    if not settings:
        return "Settings", "The published constants"
    return f"Settings of {site.name or 'the site'}", "; ".join(settings)


def _overview(listed: Iterable[Function], site: Site) -> Grid:
    return [
        ["xlcalc", f"Version {__version__}"],
        *wrapped(*settings_in_use(site)),
        *([PREFIX + function.name, function.help] for function in listed),
    ]


def _details(function: Function) -> Grid:
    rows = [[PREFIX + function.name, function.help], *wrapped("Use", function.usage())]
    for place, argument in enumerate(function.arguments, start=1):
        rows += [[f"{place}. {argument.name}", argument.help], *wrapped("Choices", argument.choices)]
    return rows


def wrapped(label: str, text: str) -> list[list[str]]:
    lines = textwrap.wrap(text, TEXT_CHARACTERS)
    return [["" if place else label[:TEXT_CHARACTERS], line] for place, line in enumerate(lines)]
