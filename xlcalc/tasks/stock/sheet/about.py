"""The About sheet."""

from xlcalc.core.version import __version__
from xlcalc.sheets.calculator.about import INTENDED_USE, write_sections
from xlcalc.sheets.sheet import Sheet
from xlcalc.tasks.stock.policy import POLICY
from xlcalc.tasks.stock.policy.rules import IGNORED

_STEPS = {
    "Once": "Enter your supplier's rules on the Settings sheet, and your holidays on the Calendar sheet. "
    "Paste at least eight weeks of dates and units used into the Usage sheet.",
    "Each evening": "Add the day's use to the Usage sheet. On the Today sheet, type the units on the shelf "
    "by their last usable day, and those on their way. Leave out units that expire tonight. Read the order.",
    "If you order in the morning": "Take yesterday for today, count the stock before the day's delivery, and "
    "add one to the days from an order to its delivery.",
    "If you know better": "You can type the use that you expect on each of the next three days, for example "
    "from “xlcalc forecast”. It replaces that day's forecast, and the range stays as wide as usual.",
}
_METHOD = {
    "The day": "The delivery arrives. Units are issued oldest first, and what is short is bought in. Units "
    "on their last usable day are wasted. Then the order is placed.",
    "Forecast": "Each weekday has its share of the last 26 weeks. That multiplies the level of the last 13 "
    "and 26 weeks, moved towards recent days by as much as busy and quiet spells have lasted in your past.",
    "Range": "It is as wide as the errors of the last 26 weeks were, and should hold on nine days in ten.",
    "Order": "Units are added while the chance that one more prevents a shortage, times the cost of a "
    "shortage, is greater than the chance that it is wasted. So the cushion is large when a spare unit will "
    "be used later, and small before quiet days. The order is then raised to your minimum stock, if need be.",
    "Source": "The method is xlcalc's own. The rules of the day follow Schilling et al., JMIR Med Inform "
    "2022, doi 10.2196/29978.",
}
_LIMITS = (
    IGNORED,
    "All units are taken to arrive with the same number of usable days, in full and on time.",
    "Daily totals cannot foresee a major bleed or a new ward. Set a minimum stock for emergencies.",
    "The chances are approximate, above all under two units a day. The expected waste errs on the high side.",
)


def write_about(sheet: Sheet, site_name: str, caution: str) -> None:
    sheet.set_widths([28, 92])
    sheet.raw.set_portrait()
    sheet.title(f"About: {POLICY.title}", f"xlcalc {__version__} · {POLICY.name} · {POLICY.model}")
    this_workbook = {
        "Purpose": POLICY.purpose,
        "Intended use": INTENDED_USE,
        "Caution": caution,
        "Settings of": site_name,
        "Programs": "It has no macros or links. The Self-check sheet tests its formulas in your program.",
        "Editing": "Type in the shaded cells. The others are locked, with no password. "
        "The command “xlcalc verify” lists any formula or setting that was altered.",
    }
    limits = {str(number): limit for number, limit in enumerate(_LIMITS, start=1)}
    sections = {"This workbook": this_workbook, "How to use it": _STEPS, "Method": _METHOD, "Limits": limits}
    write_sections(sheet, {heading: lines.items() for heading, lines in sections.items()})
