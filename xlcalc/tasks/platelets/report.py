"""The study, as results for the report and the JSON file."""

from dataclasses import replace

import numpy as np
import pandas as pd

from xlcalc.fitting.data import Data
from xlcalc.fitting.results import SIMULATED, Results
from xlcalc.fitting.sections import classification
from xlcalc.fitting.sections.common import cohort_table, figure, importance_plot, settings_text
from xlcalc.fitting.study import NO_LATER_PERIOD
from xlcalc.reports.document import Item, Plot, ReportColumn, ReportTable, Section, Series
from xlcalc.tasks.platelets.calculator.quantities import CITATION
from xlcalc.tasks.platelets.fitting import conducting
from xlcalc.tasks.platelets.fitting.conducting import COMPACT, DUMMY, MODEL, RULE, PlateletStudy
from xlcalc.tasks.platelets.fitting.features import LAST_COUNT, theme_of
from xlcalc.tasks.platelets.fitting.scoring import Scores, lead_of, scores_of, scores_table
from xlcalc.tasks.platelets.fitting.search import Search
from xlcalc.tasks.platelets.forecast.reasons import theme_effects
from xlcalc.tasks.platelets.forecast.totals import METHOD, backtest_items, table_of
from xlcalc.tasks.platelets.reader.record import as_dates

LIMITS = (
    "It predicts what this hospital did, not what a patient needs. Fit it again when practice changes.",
    "Planned operations and transplants are not in the data, so their demand counts only as a weekday mean.",
    "The test patients come from the training patients' period. xlcalc forecast tests the days since.",
)
_LATER = "The last fifth of the windows, by a model with the saved one's settings and no later patient."
_FEWEST_IN_SUBGROUP = 5  # transfused patients
_MOST_EXPLAINED = 2000
_MOST_THEMES = 8


def summary_of(study: PlateletStudy) -> Results:
    """What the command prints, and the model file keeps."""
    prepared, events, thresholds = study.prepared, study.prepared.events, study.trained.thresholds
    wanted, span = study.request.sensitivity, prepared.span
    aim = "the best F2" if wanted is None else f"a sensitivity of {wanted:.0%}"
    return Results(
        title="Platelet transfusion in three days",
        simulated=events.simulated,
        findings=_findings(study),
        flow=[
            ("records read", events.read),
            *((f"skipped: {reason}", number) for reason, number in events.skipped.most_common(20)),
            ("windows: nights in hospital with a count in the last 7 days", len(prepared.data)),
            ("of those, with a transfusion on day 3", int(prepared.data.y.sum())),
            ("windows of the test patients", len(study.tested)),
        ],
        about={
            "Data": f"{events.summary}, from {as_dates(span.first)} to {as_dates(span.last)}.",
            "Outcome": "Any platelet transfusion on the third day after a window's last day.",
            "Method": "80% of the patients were used for tuning, calibration (Platt) and the threshold, in "
            "five folds by patient. The saved model was fitted on those, and tested on the other 20%.",
            "Threshold": f"Chosen out of fold for {aim}: a risk of {thresholds[MODEL]:.1%} for the full "
            f"model, and {thresholds[COMPACT]:.1%} for the compact one.",
            "After": CITATION,
        },
        limits=LIMITS,
        figures={
            "patients": len(events.patients),
            "platelet_counts": len(events.counts),
            "platelet_transfusions": len(events.transfusions),
            "transfused_patients": events.transfusions["patient"].nunique(),
            "skipped": events.skipped,
            "windows": len(prepared.data),
            "positive_share": prepared.data.y.mean(),
            "cohort": prepared.flow,
            "family": study.trained.developed.family.name,
            "threshold": thresholds[MODEL],
            "backtest": study.stored.backtest and study.stored.backtest._asdict(),
        },
    )


def _findings(study: PlateletStudy) -> list[str]:
    score, tested, trained = study.score, study.stored.backtest, study.trained
    own, lead = lead_of(study.scored[MODEL][0], study.scored[RULE][0], study.tested)
    verdict = "beats" if lead.low > 0 else "does NOT clearly beat"
    findings = [
        f"On the test patients the model ({trained.developed.family.label}) {verdict} a rule on the last "
        f"count: AUCPR {own:.2f} against {score(RULE, 'aucpr'):.2f}, a difference of {lead:.2f}. "
        f"A dummy reaches {score(DUMMY, 'aucpr'):.2f}.",
        f"Flagging from a risk of {study.stored.threshold:.1%} finds {score(MODEL, 'sensitivity'):.0%} of "
        f"the transfusions on day 3, and {score(MODEL, 'precision'):.0%} of the flags come true.",
        f"The daily total was off by {tested.error:.1f} units on average, and the same-weekday mean by "
        f"{tested.same_weekday_error:.1f}. Its 90% range held on {tested.coverage:.0%} of {tested.days} days."
        if tested
        else "The data are too short to backtest the daily total. That takes about three months.",
        f"The compact model, for a ward's workbook, has AUCPR {score(COMPACT, 'aucpr'):.2f}.",
    ]
    if (transfused := study.tested.patients_by_class[1]) < conducting.FEWEST_TRANSFUSED:
        findings.append(f"Only {transfused} test patients were transfused, so these figures are rough.")
    if any(one.cut_short for one in trained.searches):
        findings.append("The time budget ended the tuning, so another run may give another model.")
    return findings + [SIMULATED] * study.prepared.events.simulated


def completed(study: PlateletStudy, summary: Results) -> Results:
    """With the paper's recipe beside ours, a later period, and every score's interval."""
    paper, of_paper = conducting.paper_recipe(study)
    scored, searches, curves = study.scored | of_paper, [*study.trained.searches, *paper], [MODEL, RULE]
    scores, in_paper = scores_of(scored, study.tested), study.prepared.in_paper[study.split[1]]
    paper_scores = scores_of(scored, study.tested, in_paper) if _enough(study, in_paper) else {}
    finding = "Too few transfused patients are in the paper's cohort to compare its recipe."
    if paper:
        curves.append(rival := paper[0].arm.label(paper[0].ranked[0].params))
        ours, theirs = (scores[name]["f2"].value for name in (MODEL, rival))
        finding = f"F2 is {ours:.2f}, against {theirs:.2f} by the paper's recipe."
    performance = _performance(study, {name: scored[name][0] for name in curves}, scores, paper_scores)
    later_finding, later_scores = NO_LATER_PERIOD, {}
    if later := conducting.on_later_period(study):
        later_scores = scores_of(*later)
        performance.append(scores_table("On a later period", later_scores, _LATER))
        later_finding = (
            f"Fitted on the earlier patients, it has AUCPR {later_scores[MODEL]['aucpr']:.2f} on the latest."
        )
    trials = {one.arm.name: len(one.trials) for one in searches}
    return summary.adding(
        Section("Cohort", "Who is in the data, and which codes were read", _cohort(study)),
        Section("Performance", "On the test patients", performance),
        Section("Calibration", "Whether the risks hold, and what drives them", _calibration(study)),
        Section("Daily total", "The hospital's units on day 3, backtested", _totals(study)),
        Section("Tuning", "The searches, on the training patients", _tuning(searches)),
        findings=[finding, later_finding],
        figures={
            "scores": scores,
            "scores_in_paper_cohort": paper_scores,
            "later_period": later_scores,
            "trials": trials,
        },
    )


def _enough(study: PlateletStudy, among: np.ndarray) -> bool:
    return study.tested.take(among).patients_by_class[1] >= _FEWEST_IN_SUBGROUP


def _cohort(study: PlateletStudy) -> list[Item]:
    prepared, events = study.prepared, study.prepared.events
    groups, exposed = events.codes.groups, events.exposures.groupby("group")["patient"].nunique()
    windows = prepared.data.only(["male", "age", LAST_COUNT])
    cohorts = {"All windows": windows, "The paper's cohort": windows.take(prepared.in_paper)}
    return [
        ReportTable(
            "The paper's filters",
            [
                ReportColumn("Filter", list(prepared.flow)),
                ReportColumn("Patients left", list(prepared.flow.values()), 0),
            ],
            "The paper's recipe is trained on these. The saved model is trained on all windows, because "
            "nobody knows on the day whether a stay will last.",
        ),
        *(_described(name, data) for name, data in cohorts.items() if len(data)),
        ReportTable(
            "Drugs, conditions and procedures",
            [
                ReportColumn("Group", list(map(theme_of, groups))),
                ReportColumn("Patients", [int(exposed.get(place, 0)) for place in range(len(groups))], 0),
                ReportColumn("Codes", [", ".join(group.patterns)[:300] for group in groups]),
            ],
            "A group with no patients probably needs your own codes, under [platelets] in the site file.",
        ),
    ]


def _described(name: str, windows: Data) -> ReportTable:
    table = cohort_table(windows)
    return replace(table, title=name, note=f"{table.title}. Transfused on day 3: {windows.y.mean():.1%}.")


def _performance(
    study: PlateletStudy, curves: dict[str, np.ndarray], scores: Scores, in_paper: Scores
) -> list[Item]:
    male, age = study.tested.column("male"), study.tested.column("age")
    subgroups = {"Women": male == 0, "Men": male == 1, "Under 65": age < 65, "65 and over": age >= 65}
    by_subgroup = {
        name: scores_of({MODEL: study.scored[MODEL]}, study.tested, rows)[MODEL]
        for name, rows in subgroups.items()
        if _enough(study, rows)
    }
    note = (
        f"The rule flags a last count of {-study.trained.thresholds[RULE]:g} or less. The paper's recipe has "
        "its features, its cohort and a threshold of 0.5."
    )
    return [
        scores_table("All windows", scores, note),
        classification.precision_recall_plot(curves, study.tested.y),
        classification.roc_plot(curves, study.tested.y),
        *([scores_table("Windows in the paper's cohort", in_paper)] if in_paper else []),
        *([scores_table("The model, by subgroup", by_subgroup, first="Patients")] if by_subgroup else []),
    ]


def _calibration(study: PlateletStudy) -> list[Item]:
    risks, y = {name: study.scored[name][0] for name in (MODEL, COMPACT)}, study.tested.y
    flagged = study.prepared.features.take(study.split[1][study.scored[MODEL][1]][:_MOST_EXPLAINED])
    effects = theme_effects(study.trained.developed.form.parts, flagged, study.stored.typical)
    sizes = effects.abs().mean().fillna(0).nlargest(_MOST_THEMES)
    axis = "Mean change in log-odds from typical values"
    return [
        classification.discrimination_table(risks, y, study.tested.patients),
        classification.calibration_plot(risks, y),
        classification.decision_plot(risks, y),
        importance_plot(list(sizes.index), sizes.to_numpy(), axis, "What drives the flags"),
    ]


def _totals(study: PlateletStudy) -> list[Item]:
    both = study.tested_days["expected"].to_numpy(), study.tested_days["units"].to_numpy()
    ends = (0, float(np.max(both, initial=0)))
    points = [Series("", *both, "points"), Series("", ends, ends, "dashed")]
    return [
        f"{METHOD} Here each risk comes from a model that never saw that patient.",
        *backtest_items({"On unseen patients": study.stored.backtest}, study.tested_days),
        *([Plot("Given against expected", "Expected units", "Units given", points)] if ends[1] else []),
    ]


def _tuning(searches: list[Search]) -> list[Item]:
    def short(value: object) -> object:
        return figure(value) if isinstance(value, float) else value

    rows = {
        one.arm.label(trial.params): {
            "F2, five folds": trial.value,
            "Trials of its search": len(one.trials),
            "Pruned": len(one.trials) - len(one.ranked),
            "From an earlier run": one.resumed,
            "Settings": settings_text({name: short(value) for name, value in trial.params.items()}),
        }
        for one in searches
        for trial in one.best_by_upsampling
    }
    note = (
        "The first was chosen, by Optuna's TPE sampler with median pruning. The paper's recipe is scored at "
        "0.5 on its cohort, and xlcalc's at its best threshold, so compare them on the Performance sheet."
    )
    best = pd.DataFrame(rows.values(), list(rows)).reset_index(names="Recipe")
    return [table_of("The best trial of each recipe", best, note, decimals=3)]
