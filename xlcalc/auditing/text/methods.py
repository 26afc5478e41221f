"""What was done, as a paragraph to paste into a paper."""

from collections.abc import Iterator

from xlcalc.auditing.audit import Audit, Loss
from xlcalc.auditing.operations import REPEATED, SAME_DAY
from xlcalc.auditing.summaries import CLEAR_Z
from xlcalc.auditing.text.phrases import in_sentence
from xlcalc.auditing.trend import FALSE_ALARMS
from xlcalc.auditing.trial import Trial
from xlcalc.core.calculator import Calculator
from xlcalc.core.plurals import counted
from xlcalc.core.red_cells import UNIT_HB
from xlcalc.core.version import __version__
from xlcalc.reports.words import listed
from xlcalc.stats.benchmark import FEWEST_CASES
from xlcalc.stats.cusum import SHIFT_SDS
from xlcalc.stats.funnel import GROUPS_TO_WIDEN
from xlcalc.tasks.hb_loss.calculator.blood_volume import METHOD


def methods(audit: Audit, calculator: Calculator) -> str:
    dates = f" performed from {audit.period}" if audit.period else ""
    text = [f"We analysed {counted(audit.flow.operations, 'operation')}{dates}."]
    if {REPEATED, SAME_DAY} & audit.flow.left_out.keys():
        text.append("Duplicate records, and further records of a patient on the same day, were removed.")
    if audit.loss:
        text += _loss(audit, audit.loss, calculator)
    if audit.summaries:
        text.append(
            "Indicators of patient blood management followed NICE QS138, MAPBM and MPOG. Proportions are "
            "given with Wilson 95% confidence intervals, and records with missing data were left out of "
            "the denominator."
        )
    text += _trial(audit, audit.trial) if audit.trial else []
    text += _groups(audit) if audit.by and not (audit.trial and len(audit.trial.sizes) == 2) else []
    text += _time(audit)
    if audit.loss and audit.loss.formulas.accuracy:
        text.append(
            "Agreement with the measured loss was assessed by Bland and Altman's limits of agreement."
        )
    return " ".join([*text, f"Analyses used xlcalc {__version__} ({audit.model})."])


def sample_time(audit: Audit) -> str:
    if audit.checks.sample_hours:
        low, median, high = audit.checks.sample_hours
        return (
            f"on postoperative day {int(median / 24 + 0.5)} (a median of {median:.0f} hours after surgery, "
            f"interquartile range {low:.0f} to {high:.0f})"
        )
    if audit.checks.sample_day:
        return f"at the postoperative time recorded as “{audit.checks.sample_day}”"
    return "after surgery (taken to be on postoperative day 1; the time of the sample was not recorded)"


def _loss(audit: Audit, loss: Loss, calculator: Calculator) -> Iterator[str]:
    outcome = loss.outcome
    yield f"Haemoglobin (Hb) was measured before surgery and again {sample_time(audit)}."
    volume = f"blood volume, estimated by {calculator.value_of(METHOD)}'s formula"
    if outcome.is_balance:
        author = "Hahn-Klimroth et al. (2021)" if audit.model == Calculator.model else "a local model"
        yield (
            "Blood loss was calculated as the Hb balance: the fall in Hb concentration multiplied by "
            f"{volume}."
        )
        yield (
            "It was converted to whole blood at the mean preoperative Hb. The estimate of "
            f"{author} "
            "is reported beside it."
        )
    else:
        source = f" ({outcome.source})" if outcome.source else ""
        yield (
            f"{outcome.label} was calculated in {outcome.unit} as {outcome.equation}{source}; BV is {volume}."
        )
    if not audit.checks.units_known:
        yield "Donor red cells were not recorded, and none were assumed to have been given."
    else:
        yield (
            f"Red cells given between the samples ({calculator.value_of(UNIT_HB):g} g of Hb a unit, plus "
            "salvaged cells) were allowed for by applying each formula to the Hb expected without them."
        )
    if loss.summary.all_units:
        yield (
            "Where only the total for the stay was known, the analysis was done twice, counting none and "
            "all of those units."
        )
    if audit.flow.analysed < audit.flow.operations:
        yield (
            f"Loss could be calculated for {audit.flow.analysed:,} operations; missing values were not "
            "imputed."
        )


def _adjusted(audit: Audit) -> str:
    terms = [name + " (as a linear spline)" * (how == "amount") for name, how in audit.adjusted_for.items()]
    return f", adjusted for {listed(terms, everything=True)}" if terms else ""


def _trial(audit: Audit, trial: Trial) -> Iterator[str]:
    arms = [f"“{name}” (n = {n:,})" for name, n in trial.sizes.items()]
    yield f"By {audit.by}, we compared {listed(arms[1:], everything=True)} with {arms[0]} as the reference."
    if trial.outcomes:
        yield f"The primary outcome was {in_sentence(trial.outcomes[0].scale.label)}."
    yield (
        "Baseline characteristics are compared by standardised differences. Continuous outcomes are given as "
        "differences in means with Welch's 95% confidence intervals, and binary outcomes as risk differences "
        "(Newcombe) and risk ratios (Katz)."
    )
    if audit.adjusted_for:
        yield (
            "Differences were also estimated by linear regression with robust (HC3) standard "
            f"errors{_adjusted(audit)}."
        )
    yield "The intervals are not corrected for the number of outcomes."


def _groups(audit: Audit) -> Iterator[str]:
    yield (
        f"Each group (by {audit.by}) was compared with the others by linear regression{_adjusted(audit)}. "
        "Funnel limits followed the skewed distribution of the residuals or, for proportions, each case's "
        "risk, and outlying groups were removed from the reference in turn. A group of at least "
        f"{FEWEST_CASES} cases was flagged if it lay outside the outer limits, and outside the 95% limits "
        "whichever other group was left out. The outer limits were set at 99.8% for the first outcome, and "
        "at 99.8% for all other measures together (Bonferroni). They were widened for overdispersion only "
        f"if it was significant among {GROUPS_TO_WIDEN} groups or more."
    )


def _time(audit: Audit) -> Iterator[str]:
    if any(one.previous for one in audit.measures):
        yield (
            f"A change from the previous period ({audit.previous_period}) was called clear if it exceeded "
            f"{CLEAR_Z:g} standard errors and remained significant by linear regression{_adjusted(audit)}."
        )
    if audit.loss and audit.loss.trend and audit.loss.trend.cusums and not audit.trial:
        yield (
            f"Loss over time was modelled by linear regression{_adjusted(audit)}, and monitored by a "
            f"risk-adjusted CUSUM tuned to a rise of {SHIFT_SDS:g} SD, with under {FALSE_ALARMS:.0%} chance "
            "of a false signal."
        )
