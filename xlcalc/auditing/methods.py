"""What was done, as a paragraph to paste into a paper."""

from collections.abc import Iterator

from xlcalc.auditing.audit import Audit
from xlcalc.auditing.trend import FALSE_ALARMS
from xlcalc.core.calculator import Calculator
from xlcalc.core.quantities import HB_LIMITS
from xlcalc.core.red_cells import UNIT_HB
from xlcalc.core.version import __version__
from xlcalc.reports.words import listed
from xlcalc.stats.benchmark import FEWEST_CASES
from xlcalc.stats.cusum import SHIFT_SDS
from xlcalc.stats.funnel import GROUPS_TO_WIDEN
from xlcalc.tasks.hb_loss.calculator.blood_volume import METHOD


def methods(audit: Audit, calculator: Calculator) -> str:
    return " ".join(_sentences(audit, calculator))


def _sentences(audit: Audit, calculator: Calculator) -> Iterator[str]:
    outcome = audit.outcome
    source = f" ({outcome.source})" if outcome.source else ""
    yield f"The outcome was “{outcome.label}” in {outcome.unit}, calculated as: {outcome.equation}{source}."
    yield f"Blood volume (BV) was estimated by {calculator.value_of(METHOD)}'s formula."
    yield (
        "So that transfusion practice would not count as bleeding, the formula was applied to the sample "
        "expected without transfusion: the haemoglobin given between the samples (T, "
        f"{calculator.value_of(UNIT_HB):g} g a unit, plus salvaged cells) was divided by BV and subtracted "
        "from the postoperative value, in place of adding T back."
        if audit.overall.transfusion_known
        else "Donor red cells were not recorded, and none were assumed to have been given."
    )
    if audit.overall.transfusion_known and not outcome.follows_estimate:
        yield f"The value was not lowered below {HB_LIMITS[0]} g/L; any remainder of T was added back."
    yield "Cases with a missing or impossible input were excluded."
    terms = [
        name + (" (as a linear spline)" if how == "amount" else "")
        for name, how in audit.adjusted_for.items()
    ]
    adjusted = f", adjusted for {listed(terms, everything=True)}" if terms else ""
    if audit.two_groups:
        yield "The difference in means is given with Welch's 95% confidence interval."
        if terms:
            yield f"It was also estimated by linear regression{adjusted}, with robust (HC3) standard errors."
        if audit.two_groups.transfusion.known:
            yield "The difference in transfusion rate is given with Newcombe's interval."
    elif audit.comparison:
        yield (
            f"Each group (by {audit.by}) was compared with the others by linear regression{adjusted}. "
            "Funnel limits at 95% and 99.8% followed the skewed distribution of the residuals, and "
            f"outlying groups were removed from the reference in turn. A group of at least {FEWEST_CASES} "
            "cases was flagged if it lay outside the 99.8% limits, and outside the 95% limits whichever "
            "other group was left out. Limits were widened for overdispersion only if it was significant "
            f"among {GROUPS_TO_WIDEN} groups or more."
        )
    if audit.trend and audit.trend.cusums:
        yield (
            f"Change over time was estimated by linear regression{adjusted}, and monitored by a "
            f"risk-adjusted CUSUM tuned to a rise of {SHIFT_SDS:g} SD, with under {FALSE_ALARMS:.0%} chance "
            "of a false signal."
        )
    if audit.formulas.accuracy:
        yield "Agreement with the measured loss was assessed by Bland and Altman's limits of agreement."
    yield f"Calculations used xlcalc {__version__} ({audit.model})."
