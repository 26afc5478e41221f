"""The study, as results for the report and the JSON file."""

import numpy as np

from xlcalc.fitting.results import Results
from xlcalc.fitting.sections import classification
from xlcalc.fitting.sections.common import figure, importance_plot, median_with_quartiles, settings_text
from xlcalc.reports.document import Column, Item, Plot, Section, Series, Table
from xlcalc.tasks.platelets.calculator.quantities import CITATION, DAYS_AHEAD
from xlcalc.tasks.platelets.fitting import demand
from xlcalc.tasks.platelets.fitting.conducting import COMPACT, DUMMY, FEWEST_TRANSFUSED, MODEL, RULE, Study
from xlcalc.tasks.platelets.fitting.features import LAST_COUNT, theme_of
from xlcalc.tasks.platelets.fitting.scoring import Scores, aucpr_lead_over, scores_of, scores_table
from xlcalc.tasks.platelets.forecast.reasons import theme_effects
from xlcalc.tasks.platelets.reader.record import Events, as_dates

LIMITS = (
    "It predicts what this hospital did, not what a patient needs. Fit it again when practice changes.",
    "Planned operations and transplants are not in the data, so their demand is known only as a "
    "weekday mean.",
    "The test patients come from the same period as the training patients. "
    "xlcalc forecast backtests the days since the fit.",
)
_FEWEST_IN_SUBGROUP = 5  # transfused patients
_MOST_EXPLAINED = 2000
_MOST_THEMES = 8
_CHART_DAYS = 56


def results_of(study: Study, sensitivity: float | None) -> Results:
    prepared, events = study.prepared, study.prepared.events
    scores = {name: scores_of(study, name) for name in study.scored}
    in_paper = prepared.in_paper[study.test]
    enough = _transfused(study, in_paper) >= _FEWEST_IN_SUBGROUP
    paper_scores = {name: scores_of(study, name, in_paper) for name in study.scored} if enough else {}
    return Results(
        title="Platelet transfusion in three days",
        simulated=events.simulated,
        findings=_findings(study, scores),
        flow=[
            ("records read", events.read),
            *((f"skipped: {reason}", number) for reason, number in events.skipped.most_common(20)),
            ("windows: nights in hospital with a count in the last 7 days", len(prepared.data)),
            ("of those, with a transfusion on day 3", int(prepared.data.y.sum())),
            ("windows of the test patients", len(study.test)),
        ],
        about=_about(study, sensitivity),
        sections=[
            Section("Cohort", "Who is in the data, and which codes were read", _cohort(study)),
            Section("Performance", "On the test patients", _performance(study, scores, paper_scores)),
            Section("Calibration", "Whether the risks hold, and what drives them", _calibration(study)),
            Section("Daily total", "The hospital's units on day 3, backtested", _totals(study)),
            Section("Tuning", "The searches, on the training patients", _tuning(study)),
        ],
        limits=LIMITS,
        figures={
            **_counts_of(events),
            "windows": len(prepared.data),
            "positive_share": prepared.data.y.mean(),
            "cohort": prepared.flow,
            "family": study.chosen.arm.family.name,
            "threshold": study.stored.threshold,
            "scores": scores,
            "scores_in_paper_cohort": paper_scores,
            "backtest": study.stored.backtest,
            "trials": {one.arm.name: len(one.trials) for one in study.searches},
        },
    )


def _counts_of(events: Events) -> dict[str, object]:
    return {
        "patients": len(events.patients),
        "platelet_counts": len(events.counts),
        "platelet_transfusions": len(events.transfusions),
        "transfused_patients": events.transfusions["patient"].nunique(),
        "skipped": events.skipped,
    }


def _about(study: Study, sensitivity: float | None) -> dict[str, str]:
    span = study.prepared.span
    aim = "the best F2" if sensitivity is None else f"a sensitivity of {sensitivity:.0%}"
    return {
        "Data": f"{study.prepared.events.summary}, from {as_dates(span.first)} to {as_dates(span.last)}.",
        "Outcome": "Any platelet transfusion on the third day after a window's last day.",
        "Method": "80% of the patients were used for tuning, calibration (Platt) and the threshold, in five "
        "folds by patient. The saved model was fitted on those, and tested on the other 20%.",
        "Threshold": f"Chosen out of fold for {aim}: "
        f"a risk of {study.stored.threshold:.1%} for the full model, "
        f"and {study.compact_threshold:.1%} for the compact one.",
        "After": CITATION,
    }


def _findings(study: Study, scores: Scores) -> list[str]:
    ours, tested = scores[MODEL], study.stored.backtest
    lead = aucpr_lead_over(study, RULE)
    verdict = "beats" if lead.low > 0 else "does NOT clearly beat"
    findings = [
        f"On the test patients the model ({study.chosen.arm.family.label}) {verdict} a rule on the "
        "last count: "
        f"AUCPR {ours['aucpr']:.2f} against {scores[RULE]['aucpr'].value:.2f}, a difference of {lead:.2f}. "
        f"A dummy reaches {scores[DUMMY]['aucpr'].value:.2f}.",
        f"Flagging from a risk of {study.stored.threshold:.1%} finds {ours['sensitivity'].value:.0%} of the "
        f"transfusions on day 3, and {ours['precision'].value:.0%} of the flags come true.",
        f"F2 is {ours['f2'].value:.2f}, against {scores[study.paper_choice]['f2'].value:.2f} by the "
        "paper's recipe."
        if study.paper_choice
        else "Too few transfused patients are in the paper's cohort to compare its recipe.",
        f"The daily total was off by {tested.error:.1f} units on average, and the same-weekday mean by "
        f"{tested.same_weekday_error:.1f}. Its 90% range held on {tested.coverage:.0%} of "
        f"{tested.days:.0f} days."
        if tested
        else "The data are too short to backtest the daily total. That takes about three months.",
        f"The compact model, for a ward's workbook, has AUCPR {scores[COMPACT]['aucpr'].value:.2f}.",
    ]
    if (transfused := _transfused(study, slice(None))) < FEWEST_TRANSFUSED:
        findings.append(f"Only {transfused} test patients were transfused, so these figures are rough.")
    if any(len(one.trials) < study.budget.trials for one in study.searches):
        findings.append("The time budget ended the tuning, so another run may give another model.")
    if study.prepared.events.simulated:
        findings.append("The data are simulated, so none of this is evidence about patients.")
    return findings


def _transfused(study: Study, among: np.ndarray | slice) -> int:
    data, rows = study.prepared.data, study.test[among]
    return len(np.unique(data.patients[rows][data.y[rows] == 1]))


def _cohort(study: Study) -> list[Item]:
    prepared, events = study.prepared, study.prepared.events
    groups, exposed = events.codes.groups, events.exposures.groupby("group")["patient"].nunique()
    populations = {"All windows": np.ones(len(prepared.data), bool), "The paper's cohort": prepared.in_paper}
    summaries = {
        "Windows": lambda rows: f"{rows.sum():,}",
        "Patients": lambda rows: f"{len(np.unique(prepared.data.patients[rows])):,}",
        "Transfused on day 3": lambda rows: _mean(prepared.data.y[rows]),
        "Male": lambda rows: _mean(prepared.features["male"][rows]),
        "Age, median (quartiles)": lambda rows: _quartiles(prepared.features["age"][rows]),
        "Last count, median (quartiles)": lambda rows: _quartiles(prepared.features[LAST_COUNT][rows]),
    }
    return [
        Table(
            "The paper's filters",
            [Column("Filter", list(prepared.flow)), Column("Patients left", list(prepared.flow.values()), 0)],
            "The paper's recipe is trained on these. "
            "The saved model is trained on all windows, because nobody "
            "knows on the day whether a stay will last.",
        ),
        Table(
            "The windows",
            [
                Column("", list(summaries)),
                *(
                    Column(name, [of(rows) for of in summaries.values()])
                    for name, rows in populations.items()
                ),
            ],
        ),
        Table(
            "Drugs, conditions and procedures",
            [
                Column("Group", list(map(theme_of, groups))),
                Column("Patients", [int(exposed.get(place, 0)) for place in range(len(groups))], 0),
                Column("Codes", [", ".join(group.patterns)[:300] for group in groups]),
            ],
            "A group with no patients probably needs the hospital's own codes, under [platelets] in "
            "the site file.",
        ),
    ]


def _mean(values: np.ndarray) -> str:
    return f"{np.nanmean(values):.1%}" if np.isfinite(values).any() else "unknown"


def _quartiles(values: np.ndarray) -> str:
    return median_with_quartiles(values) if np.isfinite(values).any() else "unknown"


def _performance(study: Study, scores: Scores, paper_scores: Scores) -> list[Item]:
    features, y = study.prepared.features, study.prepared.data.y[study.test]
    male, age = features["male"][study.test], features["age"][study.test]
    subgroups = {"Women": male == 0, "Men": male == 1, "Under 65": age < 65, "65 and over": age >= 65}
    by_subgroup = {
        name: scores_of(study, MODEL, rows)
        for name, rows in subgroups.items()
        if _transfused(study, rows) >= _FEWEST_IN_SUBGROUP
    }
    curves = {name: study.scored[name].risk for name in (MODEL, RULE, study.paper_choice) if name}
    note = (
        f"The rule flags a last count of {study.rule_count:g} or less. The paper's recipe has its features, "
        "its cohort and a threshold of 0.5."
    )
    return [
        scores_table("All windows", scores, note),
        classification.precision_recall_plot(curves, y),
        classification.roc_plot(curves, y),
        *([scores_table("Windows in the paper's cohort", paper_scores)] if paper_scores else []),
        *([scores_table("The model, by subgroup", by_subgroup, first="Patients")] if by_subgroup else []),
    ]


def _calibration(study: Study) -> list[Item]:
    data, features = study.prepared.data, study.prepared.features
    risks = {name: study.scored[name].risk for name in (MODEL, COMPACT)}
    flagged = study.test[study.scored[MODEL].flagged][:_MOST_EXPLAINED]
    effects = theme_effects(study.developed.form.parts, features.take(flagged), study.stored.typical)
    sizes = effects.abs().mean().fillna(0).nlargest(_MOST_THEMES)
    return [
        classification.discrimination_table(risks, data.y[study.test], data.patients[study.test]),
        classification.calibration_plot(risks, data.y[study.test]),
        classification.decision_plot(risks, data.y[study.test]),
        importance_plot(
            list(sizes.index),
            sizes.to_numpy(),
            "Mean change in log-odds from typical values",
            "What drives the flags",
        ),
    ]


def _totals(study: Study) -> list[Item]:
    tested, days = study.stored.backtest, study.tested_days.tail(_CHART_DAYS)
    method = (
        f"The total is the listed patients' risks × {study.stored.units_each:.2f} units, plus the "
        "mean that other "
        f"patients got on that weekday in the last {demand.WEEKS} weeks. Others are those not yet admitted, "
        "outpatients, and those with no recent count. "
        "In this backtest each risk comes from a model that never saw "
        "that patient, and each weekday mean and range comes from earlier days."
    )
    if not tested:
        return [method, "The data are too short for a backtest."]
    x = days.index.to_numpy() - days.index[-1]
    series = [
        Series("Given", x, days["units"].to_numpy(), "points"),
        Series("Expected", x, days["expected"].to_numpy()),
        Series("90% range", x, days["low"].to_numpy(), "dashed"),
        Series("", x, days["high"].to_numpy(), "dashed"),
    ]
    both = days["expected"].to_numpy(), days["units"].to_numpy()
    ends = (0, float(np.max(both)))
    last = as_dates(days.index[-1] + DAYS_AHEAD)
    return [
        method,
        Table(
            f"Backtest on {tested.days:.0f} days",
            [
                Column("Forecast", ["xlcalc", f"Same-weekday mean of {demand.WEEKS} weeks"]),
                Column("Mean error, units", [tested.error, tested.same_weekday_error], 2),
                Column("Days within the range", [tested.coverage, None], 1, percent=True),
            ],
            f"{tested.mean_expected:.1f} units a day were expected, and {tested.mean_units:.1f} given.",
        ),
        Plot("The last eight weeks", f"Days from {last}", "Platelet units", series),
        Plot(
            "Given against expected",
            "Expected units",
            "Units given",
            [Series("", *both, "points"), Series("", ends, ends, "dashed")],
        ),
    ]


def _tuning(study: Study) -> list[Item]:
    best = [(one.arm, trial) for one in study.searches for trial in one.best_by_upsampling]
    rounded = [
        {name: figure(value) if isinstance(value, float) else value for name, value in trial.params.items()}
        for _, trial in best
    ]
    return [
        Table(
            "The best trial of each recipe",
            [
                Column("Recipe", [arm.label(trial.params) for arm, trial in best]),
                Column("F2, five folds", [trial.value for _, trial in best], 3),
                Column("Chosen", ["chosen" if trial is study.chosen.ranked[0] else "" for _, trial in best]),
                Column("Settings", list(map(settings_text, rounded))),
            ],
            "The paper's recipe is scored at 0.5 on its cohort, and xlcalc's at its best threshold "
            "on all windows. "
            "These figures guided the choice, so compare the recipes on the Performance sheet.",
        ),
        Table(
            "Trials",
            [
                Column("Search", [one.arm.name for one in study.searches]),
                Column("Trials", [len(one.trials) for one in study.searches], 0),
                Column("Pruned", [len(one.trials) - len(one.ranked) for one in study.searches], 0),
                Column("From an earlier run", [one.resumed for one in study.searches], 0),
            ],
            "Optuna's TPE sampler, with median pruning after each fold from the second.",
        ),
    ]
