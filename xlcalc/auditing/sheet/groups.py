"""The sheets on the groups: against expected, their rates, and two of them compared."""

from xlcalc.auditing.sheet import benchmark, choices, operations, two_groups, wording
from xlcalc.auditing.sheet.benchmark import CURVE_CASES, GROUP_CASES, OF_GROUP, Measure, over
from xlcalc.auditing.sheet.ledger import WHOLE, Ledger
from xlcalc.auditing.sheet.operations import GROUPS
from xlcalc.auditing.sheet.showing import (
    FORMATS,
    ONE_DECIMAL,
    PERCENT,
    SIGNED,
    SIGNED_PERCENT,
    WHOLE_NUMBER,
    LedgerColumn,
    look,
    write_headers,
    write_rows,
    write_top,
)
from xlcalc.auditing.sheet.sources import MOST_NAMES
from xlcalc.auditing.sheet.totals import TOTALS
from xlcalc.auditing.sheet.written import in_every_row, overall, phrase, text_in_row
from xlcalc.core.calculator import Calculator
from xlcalc.core.groups import Group
from xlcalc.core.operands import MISSING, Operand, where
from xlcalc.core.steps import Step
from xlcalc.sheets.charts import Chart
from xlcalc.sheets.sheet import Sheet
from xlcalc.sheets.styles import GREY, NAVY, RED, TEAL
from xlcalc.stats.benchmark import FEWEST_CASES

NUMBER = Step("group_number", GROUPS.number, "Number")
WHO = (LedgerColumn("No.", NUMBER, "0"), LedgerColumn("Group", wording.GROUP_NAME))
_CASES = LedgerColumn("Cases", GROUP_CASES, WHOLE_NUMBER)
_CHART_ROWS = 20


def _measured(
    measure: Measure, flag: Step, shown: str, signed: str, *beside: LedgerColumn
) -> list[LedgerColumn]:
    return [
        LedgerColumn("With a result", measure.cases, WHOLE_NUMBER),
        LedgerColumn("Observed", measure.mean, shown),
        LedgerColumn("Expected", measure.expected, shown),
        LedgerColumn("Difference", measure.difference, signed),
        LedgerColumn("Flag", wording.flag_word(flag)),
        *beside,
        LedgerColumn("Note", wording.flag_note(measure, flag), font_size=8),
    ]


def _mean(loss: Step) -> Step:
    return Step(f"{loss.name}_mean", over(OF_GROUP.sum(loss), benchmark.LOSS.cases), f"{loss.label}: mean")


def write_groups(sheet: Sheet, ledger: Ledger, calculator: Calculator) -> None:
    loss = _measured(
        benchmark.LOSS,
        benchmark.LOSS_FLAG,
        ONE_DECIMAL,
        SIGNED,
        LedgerColumn("As blood, mL", _mean(operations.LOSS_ML), WHOLE_NUMBER),
        LedgerColumn("Published formula, g", _mean(operations.PUBLISHED), ONE_DECIMAL),
    )
    rate = _measured(benchmark.RATE, benchmark.RATE.flag, PERCENT, SIGNED_PERCENT)
    sheet.set_widths([5, 22, 7, 8, 10, 10, 11, 7, 9, 10, 27, 8, 10, 10, 11, 7, 27])
    subtitle = (
        "A flag marks a group outside the 99.8% limits. It is a reason to look at the cases, not a verdict."
    )
    row = write_top(sheet, ledger, calculator, "Groups against expected", subtitle)
    sheet.put(row, 0, ledger.shown(wording.CASE_MIX), "quiet", indent=1)
    second = 3 + len(loss)
    _write_funnel(sheet, ledger, row + 1, 0, benchmark.LOSS, benchmark.LOSS_FLAG)
    _write_funnel(sheet, ledger, row + 1, 700, benchmark.RATE, benchmark.RATE.flag)
    row += _CHART_ROWS + 1
    sheet.heading(row, "", 0, 2)
    sheet.heading(row, "Hb lost, by the Hb balance (g)", 3, second - 1)
    sheet.band(row, second, second + len(rate) - 1, choices.rate_label(), "heading")
    end = write_rows(sheet, ledger, row + 1, [*WHO, _CASES, *loss, *rate], MOST_NAMES)
    for column in (7, second + 4):
        sheet.colour_words(sheet.area(row + 2, column, end - 1), {"high": RED, "low": TEAL})
    sheet.book.define("groups_table", str(sheet.area(row + 2, 0, end - 1, second + len(rate) - 1)))
    sheet.raw.repeat_rows(row, row + 1)


def _write_funnel(
    sheet: Sheet, ledger: Ledger, row: int, offset: int, measure: Measure, flag: Operand
) -> None:
    is_loss = measure is benchmark.LOSS
    chart = Chart(
        sheet,
        "scatter",
        f"{'Hb lost' if is_loss else 'The chosen rate'} (limits: 95% dashed, 99.8% solid)",
        "Operations with a result",
        f"Observed less expected{' (g)' if is_loss else ''}",
        x_options={"min": 0, "num_format": "0"},
        y_options={"num_format": "+0;−0;0" if is_loss else "+0%;−0%;0%"},
    )
    for curve, dash in zip(measure.curves, ("solid", "dash", "dash", "solid"), strict=True):
        chart.line("", ledger.area(CURVE_CASES), ledger.area(curve), GREY, dash)
    # A spare point lies under the first real one, as a chart would draw an empty cell at 0.
    drawn = measure.difference.given
    first = overall("MIN", Step("drawn", where(drawn, GROUPS.number, MISSING), "Drawn"), "First group drawn")
    x, y = (
        in_every_row(
            where(
                drawn,
                step,
                Step("spare", Group(GROUPS.number, first).sum(step).or_else(empty), "Spare point"),
            ),
            GROUPS.level,
            "On the chart",
        )
        for step, empty in ((measure.cases, FEWEST_CASES), (measure.difference, 0))
    )
    label = wording.point_label(measure, flag)
    for group in range(MOST_NAMES):
        # A series each, as only a series' name follows the cells in every program.
        chart.raw.add_series(
            {
                "name": f"={ledger.shown(label, group).text}",
                "categories": f"={ledger.shown(x, group).text}",
                "values": f"={ledger.shown(y, group).text}",
                "marker": {"type": "circle", "size": 6, "fill": {"color": NAVY}, "border": {"none": True}},
                "data_labels": {"series_name": True, "position": "right", "font": {"size": 9}},
            }
        )
    chart.place(row, 0, 690, 20 * _CHART_ROWS - 16, x_offset=offset, y_offset=6)


def write_rates(sheet: Sheet, ledger: Ledger, calculator: Calculator) -> None:
    sheet.set_widths([5, 24, 7, *[15] * len(TOTALS)])
    subtitle = (
        "As observed, with no allowance for case mix or chance. Choose one on the Dashboard to compare it "
        "fairly."
    )
    row = write_top(sheet, ledger, calculator, "Each group's indicators", subtitle)
    columns = [LedgerColumn(one.label, totals.by_group, FORMATS[one.kind]) for one, totals in TOTALS.items()]
    end = write_rows(sheet, ledger, row, [*WHO, _CASES, *columns], MOST_NAMES)
    sheet.book.define("rates_table", str(sheet.area(row + 1, 0, end - 1, 2 + len(columns))))
    sheet.raw.fit_to_pages(1, 1)


def write_comparison(sheet: Sheet, ledger: Ledger, calculator: Calculator) -> None:
    sheet.set_widths([46, 11, 11, 11, 11, 12, 11, 11, 3, 5, 24])
    subtitle = "Choose two groups by number. Among many pairs, one in twenty will seem to differ by chance."
    top = write_top(sheet, ledger, calculator, "Two groups compared", subtitle)
    for row, (name, found) in enumerate(
        zip((choices.FIRST, choices.SECOND), two_groups.CHOSEN, strict=True), top
    ):
        sheet.put(row, 0, "First group" if row == top else "Second group", indent=1)
        choices.write_choice(name, sheet.area(row, 1), ledger)
        named = text_in_row(wording.GROUP_NAME, found, WHOLE, "Its name")
        said = phrase(
            "Chosen",
            WHOLE,
            (found.given, named),
            (~found.given, "Choose two different groups from the list."),
        )
        sheet.put(row, 2, ledger.shown(said), bold=True, indent=1)
    headers = ("", "Cases, first", "Cases, second", "First", "Second", "Difference", "95% from", "to")
    row = write_headers(sheet, top + 3, headers, range(1, 8))
    for name, label, contrast, shown, signed in (
        ("loss", "Hb balance, g", two_groups.LOSS, ONE_DECIMAL, SIGNED),
        (
            "percent",
            "The same, as a share of the second group's",
            two_groups.LOSS_SHARE,
            PERCENT,
            SIGNED_PERCENT,
        ),
        (
            "like",
            "The same, within procedures that both do, g",
            two_groups.LIKE_FOR_LIKE,
            ONE_DECIMAL,
            SIGNED,
        ),
        (
            "untimed",
            "The same, counting units of unknown time, g",
            two_groups.LOSS_WITH_UNTIMED,
            ONE_DECIMAL,
            SIGNED,
        ),
        ("blood", "As whole blood, mL", two_groups.LOSS_ML, WHOLE_NUMBER, "+#,##0;−#,##0;0"),
        (
            "published",
            "Published formula, g (it halves differences)",
            two_groups.PUBLISHED,
            ONE_DECIMAL,
            SIGNED,
        ),
        ("rate", choices.rate_label(), two_groups.RATE, PERCENT, SIGNED_PERCENT),
    ):
        sheet.put(row, 0, label, "cell", indent=1)
        steps = (
            *contrast.cases,
            *(contrast.means or (None, None)),
            contrast.difference,
            contrast.low,
            contrast.high,
        )
        formats = (WHOLE_NUMBER, WHOLE_NUMBER, shown, shown, signed, signed, signed)
        for column, (step, number_format) in enumerate(zip(steps, formats, strict=True), start=1):
            cell = None if step is None else ledger.shown(step)
            sheet.put(row, column, cell, "cell", bold=column == 5, **look(number_format))
        sheet.book.define(f"compared_{name}", str(sheet.area(row, 1, row, 7)))
        row += 1
    note = (
        "Differences are the first less the second. Only the third line allows for the mix of procedures "
        "and sexes."
    )
    sheet.put(row + 1, 0, note, "quiet", indent=1)
    write_rows(sheet, ledger, top + 3, WHO, MOST_NAMES, left=9)
    sheet.raw.fit_to_pages(1, 1)
