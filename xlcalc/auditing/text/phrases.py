"""An audit's figures as they stand in sentences."""

import math

from xlcalc.auditing.audit import Audit
from xlcalc.auditing.design import Count
from xlcalc.auditing.measures import MeasureScale
from xlcalc.auditing.summaries import Summary, Tally
from xlcalc.core.plurals import counted
from xlcalc.reports.words import PERCENT, POINTS, amount, listed, with_interval
from xlcalc.stats.benchmark import ComparedGroup
from xlcalc.stats.intervals import Figure


def unit_of(scale: MeasureScale, difference: bool = False) -> str:
    return (POINTS if difference else PERCENT) if scale.kind == "share" else scale.unit


def plain_decimals(scale: MeasureScale, value: float) -> int:
    """Few enough for a committee."""
    whole = not 0 < value < 0.095 if scale.kind == "share" else scale.kind != "ratio" and abs(value) >= 20
    return 0 if whole else scale.decimals


def plain_value(scale: MeasureScale, value: float) -> str:
    return amount(value, unit_of(scale), plain_decimals(scale, value))


def full_value(scale: MeasureScale, figure: Figure, difference: bool = False) -> str:
    return with_interval(figure, unit_of(scale, difference), scale.decimals, difference)


def out_of(scale: MeasureScale, tally: Tally) -> str:
    if tally.denominator is None:
        return ""
    if scale.kind == "share":
        return f"{tally.numerator:,g} of {tally.denominator:,.0f} {scale.counts}"
    if scale.kind == "mean":
        return counted(int(tally.denominator), "operation")
    whole = "transfused" if scale.kind == "ratio" else scale.counts
    return f"{tally.numerator:,g} units for {tally.denominator:,g} {whole}"


def as_blood(audit: Audit, scale: MeasureScale, grams: float, signed: bool = False) -> str:
    """A loss in g as whole blood, to the nearest 10 mL; nothing for another measure."""
    loss = audit.loss
    if loss is None or scale.unit != "g" or scale not in (loss.summary.scale, loss.beside.scale):
        return ""
    return amount(round(grams * loss.ml_per_g, -1), "mL", 0, signed)


def with_blood(audit: Audit, scale: MeasureScale, value: float) -> str:
    blood = as_blood(audit, scale, value)
    return f"{blood} of blood ({plain_value(scale, value)} of Hb)" if blood else plain_value(scale, value)


def relative(group: ComparedGroup) -> float:
    """A group's difference over what the others would have had with its cases."""
    expected = group.mean.value - group.difference.value
    return group.difference.value / expected if expected > 0 else math.nan


def per_cent(share: float) -> str:
    return amount(share, PERCENT, 0, True) if math.isfinite(share) else ""


def name_of(audit: Audit, summary: Summary) -> str:
    """The loss has a plain name where only one is shown."""
    return (
        "Blood loss"
        if audit.loss and summary is audit.loss.summary and audit.loss.outcome.is_balance
        else summary.scale.label
    )


def in_sentence(label: str) -> str:
    return label if label.startswith("Hb") or label[1:2].isupper() else label[0].lower() + label[1:]


def adjustment(audit: Audit) -> str:
    return f"adjusted for {listed(list(audit.adjusted_for))}" if audit.adjusted_for else "not adjusted"


def some(count: Count, noun: str) -> str:
    """A count that may be withheld."""
    return f"some {noun}s" if count is None else counted(count, noun)
