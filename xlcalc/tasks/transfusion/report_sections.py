"""The sheets of the transfusion report."""

from dataclasses import astuple, replace

import numpy as np

from xlcalc.fitting.export.privacy import enough
from xlcalc.fitting.sections import classification as charts
from xlcalc.fitting.sections.common import CONFIDENCE_NOTE, cohort_table, importance_plot, score_table
from xlcalc.reports.document import Item, Plot, ReportColumn, ReportTable, Section
from xlcalc.stats.discrimination import auroc
from xlcalc.tasks.transfusion.calculator.estimates import HEADS, LARGE_UNITS
from xlcalc.tasks.transfusion.calculator.inputs import SPECIALTY
from xlcalc.tasks.transfusion.calculator.ordering import BY_MODEL, SENSITIVITIES
from xlcalc.tasks.transfusion.calculator.orders import NO_SAMPLE, ORDERS
from xlcalc.tasks.transfusion.fitting import schedule
from xlcalc.tasks.transfusion.fitting.cohort import Account
from xlcalc.tasks.transfusion.fitting.comparing import SCHEDULE
from xlcalc.tasks.transfusion.fitting.developing import FEWEST_EVENTS, RECORDS, run
from xlcalc.tasks.transfusion.fitting.scoring import EVENTS, ORDERED_BY, OrderTrial

_COMPARED = {
    "auroc": "AUROC",
    "cut_off": "Cut-off",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "f1": "F1",
}
_CALIBRATION = {
    "calibration_slope": "Calibration slope",
    "calibration_in_the_large": "In the large",
    "brier": "Brier score",
}
_WORKLOAD = (
    "Cases",
    "Samples (type and screen, or crossmatch)",
    "Patients crossmatched",
    "Units crossmatched",
    "Patients transfused",
    "Transfused with no sample",
    "Transfused with no crossmatch",
)
_POLICIES = {"personalised": "Model alone", "with_safety_rules": "With safety rules", "schedule": "Schedule"}
_SAFETY_RULES = {
    "emergency": "Emergency", "no_emergency": "Emergency not stated", "low_hb": "Low Hb",
    "low_platelets": "Low platelets", "no_platelets": "Platelets missing", "blanks_matter": "Other blanks",
    "major_surgery": "Major surgery", "major_bleeds": "Other procedures with major bleeds",
    "few_cases": "Other procedures with few cases", "site_minimum": "Your minimum orders",
}  # fmt: skip
_SHOWN_SENSITIVITIES = (0.9, 0.92, 0.94, 0.96, 0.98, 0.99)
_MOST_ROWS = 500


def performance(trial: OrderTrial, name: str, subtitle: str) -> Section:
    items: list[Item] = [
        _calibration_table(trial),
        *(_comparison_table(trial, output) for output in trial.events),
    ]
    for output, y in trial.events.items():
        methods, event, label = trial.methods[output], EVENTS[output], trial.plan.design.label
        beside = {method: p for method, p in methods.items() if method in (label, SCHEDULE)}
        items += [
            _schedule_dashed(charts.roc_plot(methods, y, f"ROC curves: {event}")),
            charts.calibration_plot({label: methods[label]}, y, f"Calibration: {event}"),
            charts.decision_plot(beside, y, f"Decision curve: {event}"),
        ]
    return Section(name, subtitle, [*items, _error_table(trial), *_group_table(trial)])


def _schedule_dashed(plot: Plot) -> Plot:
    """There are more methods than colours."""
    return replace(plot, series=[replace(s, kind="dashed") if s.name == SCHEDULE else s for s in plot.series])


def _calibration_table(trial: OrderTrial) -> ReportTable:
    rows = {
        EVENTS[output].capitalize(): {
            "Cases with it": trial.events[output].sum(),
            "Expected": trial.predicted(output).sum(),
            **{header: scores[key] for key, header in _CALIBRATION.items()},
        }
        for output, scores in trial.risk.items()
    }
    decimals = {"Cases with it": 0, "Expected": 0, "Calibration slope": 2, "In the large": 2}
    note = f"Well calibrated risks have a slope of 1, and 0 in the large. {CONFIDENCE_NOTE}"
    return score_table(
        f"{trial.plan.design.label}: calibration", rows, decimals, note=note, first="In theatre"
    )


def _comparison_table(trial: OrderTrial, output: str) -> ReportTable:
    rows = {
        method: {header: scores[key] for key, header in _COMPARED.items()}
        for method, scores in trial.comparison[output].items()
    }
    note = (
        "The cut-off is the paper's: where sensitivity equals specificity, found on these same cases. "
        "The other methods have the same selected features, and usual settings, or the better of two."
    )
    shares = ("Cut-off", "Sensitivity", "Specificity")
    return score_table(f"Methods compared: {EVENTS[output]}", rows, {"F1": 2}, shares, note, "Method")


def _error_table(trial: OrderTrial) -> ReportTable:
    units = trial.cohort.data.y
    stated, actual = (
        np.sqrt(np.square(spread[units < LARGE_UNITS]).mean())
        for spread in (trial.predicted("units_below_4_sd"), trial.predicted("units_below_4") - units)
    )
    note = (
        "The groups are those of the true outcome, which nobody knows beforehand: judge by the overall "
        f"error. Mean units were {units.mean():.3f} given and "
        f"{trial.predicted('expected_units').mean():.3f} expected. Below {LARGE_UNITS} units, the "
        f"regression stated a standard deviation of {stated:.2f} and its error was {actual:.2f}."
    )
    return score_table("Root mean squared error, in units", trial.rmse, 2, note=note, first="Method")


def _group_table(trial: OrderTrial) -> list[ReportTable]:
    """By specialty, and by each category of two levels, such as sex."""
    data, y, p = trial.cohort.data, trial.events["p_any"], trial.predicted("p_any")
    sampled = trial.predicted("order") > NO_SAMPLE
    pairs = [feature for feature in data.features if len(feature.levels) == 2][:4]
    rows = {}
    for feature in dict.fromkeys([*(f for f in data.features if f.name == SPECIALTY.name), *pairs]):
        for code, level in enumerate(feature.levels, start=1):
            inside = data.column(feature.name) == code
            if enough(data.patients[inside]):
                scored = y[inside].sum() >= FEWEST_EVENTS
                rows[f"{feature.title}: {level}"] = {
                    "Cases": inside.sum(),
                    "Transfused": y[inside].mean(),
                    "Predicted": p[inside].mean(),
                    "AUROC": auroc(y[inside], p[inside]) if scored else np.nan,
                    "Sensitivity of the order": sampled[inside & (y == 1)].mean() if scored else np.nan,
                }
    note = f"Blank with fewer than {FEWEST_EVENTS} transfused. Sensitivity is set overall, not by group."
    shares = ("Transfused", "Predicted", "Sensitivity of the order")
    return [score_table("Any red cells, by group", rows, {"Cases": 0}, shares, note, "Group")] if rows else []


def _workload_table(trial: OrderTrial, title: str) -> ReportTable:
    found = {_POLICIES[name]: workload for name, workload in trial.workloads.items()}
    columns = [ReportColumn(name, astuple(workload)[: len(_WORKLOAD)], 0) for name, workload in found.items()]
    ratios = "; ".join(f"{name.lower()} {workload.crossmatch_ratio:.2f}" for name, workload in found.items())
    note = f"Each order was made without the case itself. Units crossmatched over units transfused: {ratios}."
    return ReportTable(title, [ReportColumn("Count", _WORKLOAD), *columns], note)


def orders(trial: OrderTrial, later: OrderTrial | None) -> Section:
    items: list[Item] = [_workload_table(trial, "Orders, out of fold")]
    if later:
        items.append(_workload_table(later, "Orders in the later period"))
    calculator, cleared = trial.developed.calculator, trial.predicted(BY_MODEL) == NO_SAMPLE
    added = {
        reason: {
            "Samples": (raised := cleared & trial.predicted(check)).sum(),
            "Transfused": trial.events["p_any"][raised].sum(),
        }
        for check, reason in _SAFETY_RULES.items()
        if check in trial.for_whole
    }
    note = "Among those whom the model alone would not sample. A patient may count under several rules."
    items.append(score_table("What each safety rule adds", added, 0, note=note, first="Rule"))
    thresholds = trial.developed.model.numbers("thresholds")[
        np.searchsorted(SENSITIVITIES, _SHOWN_SENSITIVITIES)
    ]
    steps = {name: trial.for_whole[name] for name in (*HEADS, *RECORDS)}
    rows = {}
    for sensitivity, threshold in zip(_SHOWN_SENSITIVITIES, thresholds, strict=True):
        found = run(calculator, trial.whole, {**steps, "threshold": threshold})
        sampled = {
            _POLICIES[policy]: (found[order] > NO_SAMPLE).mean() for policy, order in ORDERED_BY.items()
        }
        rows[f"{sensitivity:.0%}"] = {"Type and screen from": threshold, **sampled}
    note = "The shares sampled. Set `sensitivity` under [transfusion] in the site file, or in the workbook."
    shares = ("Type and screen from", *_POLICIES.values())
    items.append(score_table("What another sensitivity would cost", rows, 0, shares, note, "Sensitivity"))
    return Section("Orders", "What the personalised order saves, and whom it misses", items)


def schedule_section(trial: OrderTrial) -> Section:
    cohort, developed = trial.cohort, trial.developed
    table = schedule.schedule(cohort, developed.calculator, np.arange(len(cohort.data)))
    if not enough(cohort.data.patients[cohort.procedure_codes == 0]):
        table = table[table.index > 0]
    names = np.array(["All blank or rare procedures", *cohort.procedures], object)
    table = table.assign(name=names[table.index], pooled=table.index == 0)
    table = table.sort_values(["pooled", "name"], key=lambda column: column.astype(str).str.casefold())
    columns = [
        ReportColumn("Procedure", table["name"].tolist()),
        ReportColumn("Order", [ORDERS[int(code) - 1] for code in table["order"]]),
        ReportColumn("Cases", table["cases"].to_numpy(), 0),
        ReportColumn("Transfused", table["share"].to_numpy(), 1, percent=True),
        ReportColumn("Transfusion index", table["index"].to_numpy(), 2),
    ]
    for header, key, decimals in (
        ("Median loss, mL", "median_loss_ml", 0),
        ("C:T as ordered", "crossmatch_ratio", 2),
        ("C:T by this schedule", "scheduled_ratio", 2),
    ):
        if table[key].notna().any():
            columns.append(ReportColumn(header, table[key].to_numpy(), decimals))
    rule = (
        f"No sample: at least {schedule.FEWEST_CASES} cases (Dexter), under {schedule.FRANK_SHARE:.0%} "
        f"transfused, a transfusion index (units per patient) under {schedule.FRANK_INDEX} and a median loss "
        f"of at most {schedule.FRANK_LOSS_ML} mL (Frank 2013; requiring all three is xlcalc's choice). Where "
        "no loss is recorded, the other limits decide. Crossmatch: the index rounded up, by the same "
        "settings as the personalised order. C:T is units crossmatched over units transfused, and should "
        "stay under 2. This schedule follows the history alone, without the personalised order's safety "
        "rules."
    )
    return Section(
        "Schedule", "A blood-order schedule from these cases", [rule, ReportTable("By procedure", columns)]
    )


def features(trial: OrderTrial) -> Section:
    cohort, developed = trial.cohort, trial.developed
    names = list(developed.relevance)
    titles, shares = [cohort.inputs[name].label for name in names], np.array([*developed.relevance.values()])
    steady = [sum(name in chosen for chosen in developed.fold_features) for name in names]
    table = ReportTable(
        f"The {len(names):,} features selected from {len(cohort.inputs):,}",
        [
            ReportColumn("Feature", titles),
            ReportColumn("Importance", shares, 1, percent=True),
            ReportColumn(f"Selected in how many of {len(developed.splits)} folds", steady, 0),
        ],
        "Importance is the share of a random forest's gain. It favours numbers over yes-or-no features.",
    )
    plot = importance_plot(titles, 100 * shares, "Share of the forest's gain (%)")
    return Section("Features", "What the model uses", [plot, table, cohort_table(cohort.data.only(names))])


def left_out(account: Account) -> Section:
    pairs = [(header, why) for why, headers in account.by_reason.items() for header in headers]
    items: list[Item] = []
    for title, headers, rows in (
        ("Columns that are no features", ("Column", "Why"), pairs),
        ("Rows left out", ("Data row", "Why"), [(str(row), why) for row, why in account.refused]),
    ):
        if rows:
            columns = list(map(ReportColumn, headers, zip(*rows[:_MOST_ROWS], strict=True)))
            note = f"The first {_MOST_ROWS} of {len(rows):,}." if len(rows) > _MOST_ROWS else ""
            items.append(ReportTable(title, columns, note))
    return Section("Left out", "Columns and rows that were not used", items or ["Nothing was left out."])
