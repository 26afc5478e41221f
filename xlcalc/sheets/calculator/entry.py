"""The cells that users type in: their validation, their unit drop-downs, and a grid of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from xlsxwriter.utility import xl_rowcol_to_cell

from xlcalc.core.formula import number_text
from xlcalc.core.inputs import Blank, Holds, Input
from xlcalc.core.units import Unit
from xlcalc.sheets.calculator.bounds import takes_bounds
from xlcalc.sheets.calculator.lists import choice_list, offered_units, unit_lookup
from xlcalc.sheets.sheet import Area, Formula, Sheet

CASE, UNIT = "Case", "Unit"  # `calc` finds the grid by these two cells
TIME_FORMAT = "yyyy-mm-dd hh:mm"


# Doubts about how a case was put together from its file. Any other text than the one choice reads as 0.
READING_NOTES = Input(
    "notes_on_reading",
    "Notes on reading",
    choices={"-": ()},
    accepts_other=True,
    blank=Blank.OPTIONAL,
    cohort_only=True,
    help="The case's status is check until you clear this cell.",
)


@dataclass(frozen=True)
class PlainColumn:
    """An entry column that no equation reads, such as the surgeon."""

    header: str
    width: float = 14
    number_format: str = "General"
    leads: bool = False  # stands before the inputs


@dataclass(frozen=True)
class Entries:
    """What a grid starts with."""

    values: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # by input name or plain header
    units: Mapping[str, Unit] = field(default_factory=dict)
    plain: tuple[PlainColumn, ...] = ()

    @property
    def rows(self) -> int:
        return max(map(len, self.values.values()), default=0)

    def column(self, name: str, rows: int) -> list[Any]:
        values = list(self.values.get(name, ()))
        return values + [None] * (rows - len(values))

    def unit(self, wanted: Input) -> Unit | None:
        return self.units.get(wanted.name, None if wanted.unit_must_be_stated else wanted.unit)


def column_name(key: Input) -> str:
    """The plain column that a key is read from."""
    return CASE if key.holds is Holds.IDENTIFIER else key.label


def with_columns(entries: Entries, keys: Sequence[Input], own: Sequence[PlainColumn] = ()) -> Entries:
    """With a column for each key, then a calculator's `own`, in place of any by the same header."""
    for_keys = (
        PlainColumn(key.label, 18, TIME_FORMAT if key.holds is Holds.TIME else "General", leads=True)
        for key in keys
        if key.holds is not Holds.IDENTIFIER
    )
    columns = {column.header: column for column in (*for_keys, *own)}
    return replace(entries, plain=(*columns.values(), *(c for c in entries.plain if c.header not in columns)))


def write_units(inputs: Sequence[Input], places: Mapping[str, Area], entries: Entries, **look: Any) -> None:
    """One drop-down serves the inputs that share a unit, so that none is left behind in the old one."""
    leaders: dict[tuple[Unit | None, Unit | None], Area] = {}
    for wanted in inputs:
        place, unit = places[wanted.name], entries.unit(wanted)
        sheet, at, symbol = place.sheet, (place.top, place.left), unit.symbol if unit else ""
        leader = place if wanted.unit_must_be_stated else leaders.setdefault((wanted.unit, unit), place)
        if not offered_units(wanted):
            sheet.put(*at, symbol, "cell", **look)
        elif leader is place:
            sheet.put(*at, symbol, "entry", **look)
            _drop_down(place, unit_lookup(wanted).words, "Choose the unit from the list.")
        else:
            sheet.put(
                *at, Formula(f'{xl_rowcol_to_cell(leader.top, leader.left)}&""', symbol), "cell", **look
            )


def validate(wanted: Input, cells: Area, unit_cell: Area) -> None:
    prompt = {"input_message": wanted.help[:255]} if wanted.help else {}
    if wanted.choices:
        # Other spellings are understood too, so typing one is not stopped.
        _drop_down(cells, choice_list(wanted), "", **prompt)
        return
    rule: dict[str, Any] = {"validate": "decimal", "criteria": "between", "minimum": -1e15, "maximum": 1e15}
    if wanted.limits:
        factor = unit_lookup(wanted).of(xl_rowcol_to_cell(unit_cell.top, unit_cell.left, True, True))
        low, high = (
            f"={number_text(limit)}/{factor}" if offered_units(wanted) else limit for limit in wanted.limits
        )
        rule |= {"minimum": low, "maximum": high}
    hint = " Choose the unit first." if offered_units(wanted) else ""
    rule |= {
        "error_title": "Not a possible value",
        "error_message": f"Enter {wanted.range_text}.{hint}",
        **prompt,
    }
    if takes_bounds(wanted):
        rule["error_type"] = "warning"  # so that "<5" can be typed
    cells.sheet.raw.data_validation(cells.top, cells.left, cells.bottom, cells.right, rule)


def _drop_down(cells: Area, source: str, error: str, **options: Any) -> None:
    rule = {"validate": "list", "source": f"={source}", **options}
    rule |= {"error_message": error} if error else {"show_error": False}
    cells.sheet.raw.data_validation(cells.top, cells.left, cells.bottom, cells.right, rule)


def grid_widths(inputs: Sequence[Input], entries: Entries) -> list[float]:
    def width(wanted: Input) -> float:
        least = 40 if wanted is READING_NOTES else max(11, len(wanted.label) / 2.5)
        return min(
            40, max(least, *(len(text) + 2 for text in (*wanted.label.split(), *(wanted.choices or ()))))
        )

    return [
        column.width if isinstance(column, PlainColumn) else width(column)
        for column in _columns(inputs, entries)
    ]


def _columns(inputs: Sequence[Input], entries: Entries) -> list[Input | PlainColumn]:
    leading = [column for column in entries.plain if column.leads]
    return [
        PlainColumn(CASE, 14, "@"),
        *leading,
        *inputs,
        *(column for column in entries.plain if not column.leads),
    ]


def write_grid(
    sheet: Sheet, top: int, left: int, inputs: Sequence[Input], entries: Entries, rows: int
) -> dict[str, Area]:
    """A header row, a row of units, and `rows` rows to type in. Returns each column's entry cells."""
    columns = _columns(inputs, entries)
    names = [column.header if isinstance(column, PlainColumn) else column.name for column in columns]
    areas = {name: sheet.area(top + 2, place, top + 1 + rows) for place, name in enumerate(names, start=left)}
    units = {wanted.name: sheet.area(top + 1, areas[wanted.name].left) for wanted in inputs}
    formats = {column.header: column.number_format for column in columns if isinstance(column, PlainColumn)}
    for header in formats:
        sheet.put(top, areas[header].left, header, "header", align="center")
        sheet.put(top + 1, areas[header].left, UNIT if header == CASE else None, "cell", align="center")
    for wanted in inputs:
        sheet.put(top, areas[wanted.name].left, wanted.label, "header", align="center", bold=wanted.essential)
        validate(wanted, areas[wanted.name], units[wanted.name])
    write_units(inputs, units, entries, align="center")
    for name, area in areas.items():
        look = {"num_format": formats[name]} if formats.get(name, "General") != "General" else {}
        sheet.put_down(area.top, area.left, entries.column(name, rows), "entry", align="center", **look)
    return areas
