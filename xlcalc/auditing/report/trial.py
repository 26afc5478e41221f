"""The sheet for a trial, or a before-and-after study."""

import math
from collections.abc import Iterator

import numpy as np

from xlcalc.auditing.audit import AS_BLOOD, Audit
from xlcalc.auditing.report.funnels import LIGHT_BLUE, axis_of
from xlcalc.auditing.text.phrases import adjustment
from xlcalc.auditing.trial import Effect, InArm, Trial, TrialOutcome
from xlcalc.reports.document import Item, Plot, ReportColumn, ReportTable, Section, Series
from xlcalc.reports.figures import WITHHELD
from xlcalc.reports.words import amount, p_value, span
from xlcalc.stats.intervals import Figure


def trial_section(audit: Audit, trial: Trial) -> Section:
    items: list[Item] = [_outcomes(audit, trial, arm) for arm in list(trial.sizes)[1:] if trial.outcomes]
    items += [
        *_baseline(trial),
        *(plot for one in trial.outcomes if one.scale.key != AS_BLOOD for plot in _bars(one)),
    ]
    return Section("Trial", f"By {audit.by}, with {trial.reference} as the reference.", items, landscape=True)


def _cell(arm: InArm, is_share: bool, decimals: int = 1) -> str:
    if arm.n is None or not arm.figure.known:
        return WITHHELD if arm.n is None else "–"
    if is_share:
        return f"{arm.events:,} of {arm.n:,} ({arm.figure.value:.1%})"
    sd = f" ({arm.sd:,.{decimals}f})" if math.isfinite(arm.sd) else ""
    return amount(arm.figure.value, "", decimals) + sd


def _estimate(figure: Figure, decimals: int, signed: bool = True, unit: str = "") -> str:
    interval = span(figure.low, figure.high, unit=unit, decimals=decimals)
    return (
        amount(figure.value, unit, decimals, signed) + f" ({interval})" * bool(interval)
        if figure.known
        else ""
    )


def _effects(outcome: TrialOutcome, effect: Effect | None) -> tuple[str, ...]:
    if effect is None:
        return ("",) * 5
    is_share, decimals = outcome.scale.kind == "share", outcome.scale.decimals
    plain, adjusted = (
        _estimate(one.estimate.times(100 if is_share else 1), decimals) if one else ""
        for one in (effect.unadjusted, effect.adjusted)
    )
    ratio, p = effect.ratio, effect.unadjusted.p
    change = Figure(ratio.value - 1, ratio.low - 1, ratio.high - 1)
    relative = ("", _estimate(ratio, 2, signed=False)) if is_share else (_estimate(change, 0, unit="%"), "")
    return plain, *relative, adjusted, p_value(p) if math.isfinite(p) else ""


def _outcomes(audit: Audit, trial: Trial, arm: str) -> ReportTable:
    rows = trial.outcomes
    labels = [one.scale.label + f", {one.scale.unit}" * bool(one.scale.unit) for one in rows]
    columns = [ReportColumn("Outcome", labels)]
    for name in (trial.reference, arm):
        cells = [_cell(one.arms[name], one.scale.kind == "share", one.scale.decimals) for one in rows]
        columns.append(ReportColumn(f"{name} (n = {trial.sizes[name]:,})", cells))
    analysed = [
        " and ".join(f"{n:,}" for name in (trial.reference, arm) if (n := one.arms[name].n) is not None)
        for one in rows
    ]
    headers = (
        "Difference (95% CI)",
        "In per cent (95% CI)",
        "Risk ratio (95% CI)",
        "Adjusted difference (95% CI)",
        "p",
    )
    effects = zip(*(_effects(one, one.effects.get(arm)) for one in rows), strict=True)
    columns += [
        ReportColumn(header, cells) for header, cells in zip(headers, effects, strict=True) if any(cells)
    ]
    note = (
        "Amounts are mean (SD). Differences in shares are in percentage points. p is for the unadjusted "
        f"difference. The adjusted difference is {adjustment(audit)}. The Methods sheet has a paragraph for "
        "a paper."
    )
    return ReportTable(
        f"Outcomes: {arm} against {trial.reference}", [*columns, ReportColumn("Analysed", analysed)], note
    )


def _baseline(trial: Trial) -> Iterator[ReportTable]:
    rows, (_, *others) = trial.baseline, trial.sizes
    columns = [
        ReportColumn("Characteristic", [row.label for row in rows]),
        *(
            ReportColumn(f"{name} (n = {n:,})", [_cell(row.arms[name], row.is_share) for row in rows])
            for name, n in trial.sizes.items()
        ),
        *(
            ReportColumn(
                "Standardised difference" + f": {name}" * (len(others) > 1),
                [row.standardised.get(name) for row in rows],
                2,
                signed=True,
            )
            for name in others
        ),
    ]
    if rows:
        yield ReportTable(
            "Baseline",
            columns,
            "A standardised difference beyond 0.1 either way is often taken as imbalance.",
        )


def _bars(outcome: TrialOutcome) -> Iterator[Plot]:
    shown = {name: arm.figure for name, arm in outcome.arms.items() if arm.figure.known}
    if len(shown) > 1:
        values, low, high = np.array([(one.value, one.low, one.high) for one in shown.values()]).T
        axis, number_format = axis_of(outcome.scale)
        series = Series("", list(shown), values, "bars", LIGHT_BLUE, errors=(low, high))
        yield Plot(outcome.scale.label, "", f"{axis}, with 95% CI", [series], y_format=number_format)
