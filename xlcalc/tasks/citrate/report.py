"""The study as findings, tables and charts."""

import numpy as np
from sklearn.linear_model import LassoCV

from xlcalc.fitting.data import Data
from xlcalc.fitting.flow import left_out_findings
from xlcalc.fitting.folds import folds
from xlcalc.fitting.results import SIMULATED, Results
from xlcalc.fitting.sections import classification, common
from xlcalc.fitting.tuning import log_loss
from xlcalc.reports.document import Column, Item, Plot, Section, Series, Table
from xlcalc.stats.intervals import Figure
from xlcalc.stats.scores import mean_with_interval, share_with_interval
from xlcalc.tasks.citrate.calculator.published import CITATION
from xlcalc.tasks.citrate.calculator.samples import BANDS
from xlcalc.tasks.citrate.fitting.conducting import FOLDS, LIMITS, RECIPE, Study, Tested, overall, provenance
from xlcalc.tasks.citrate.fitting.records import Records

_OURS, _NO_SKILL = "Local model", "No skill: the bands' shares"


def results_of(study: Study) -> Results:
    records, data = study.records, study.records.data
    tests = [test for test in (study.by_patient, study.later) if test]
    importance, overdose = lasso_importance(data, study.seed), _overdose(records)
    tables = {test.title: _band_tables(study, test) for test in tests}
    return Results(
        title="Post-filter calcium in 4 hours: a local model",
        simulated=records.simulated,
        findings=_findings(study),
        flow=records.flow,
        about=provenance(study) | {"Method after": CITATION},
        sections=[
            *(
                Section(
                    test.title,
                    "On patients whom the procedure had not seen",
                    _accuracy(study, test, tables[test.title]),
                )
                for test in tests
            ),
            Section(
                "Model",
                "How the kind of model was chosen, and what it leans on",
                [
                    common.comparison_table(study.developed.comparison, "Log loss"),
                    *_importance_items(importance),
                ],
            ),
            Section("Overdose", "The accumulation alert in each band", _overdose_items(records, overdose)),
            Section("Cohort", "Who the patients are", [common.cohort_table(data)]),
        ],
        limits=LIMITS,
        figures={
            "task": "citrate",
            "seed": study.seed,
            "records": len(data),
            "patients": data.patient_count,
            "family": study.developed.family.name,
            "settings": study.developed.settings,
            "by_patient": _figures(study.by_patient, tables),
            "later_period": study.later and _figures(study.later, tables),
            "lasso_importance": importance,
            "overdose_rate": overdose,
        },
    )


def _figures(test: Tested, tables: dict[str, list[Table]]) -> dict[str, object]:
    y, found = test.data.y, test.validation
    scores = tables[test.title][0].columns[1:]
    return {
        **overall(y, found.predictions),
        "bands": {
            band: {column.header.lower(): column.values[level] for column in scores}
            for level, band in enumerate(BANDS)
        },
        "families": {name: overall(y, p) for name, p in found.by_family.items()},
    }


def _shares(y: np.ndarray) -> np.ndarray:
    return np.tile(np.bincount(y.astype(int), minlength=len(BANDS)) / len(y), (len(y), 1))


def _findings(study: Study) -> list[str]:
    records = study.records
    lines = [SIMULATED] * records.simulated
    for test in filter(None, (study.by_patient, study.later)):
        y, p = test.data.y, test.validation.predictions
        found, gain = (
            overall(y, p),
            mean_with_interval(log_loss(y, _shares(y)) - log_loss(y, p), test.data.patients),
        )
        lines.append(
            f"{test.title}: the likeliest band was right in {found['accuracy']:.0%} of {len(y):,} records, "
            "against "
            f"{_shares(y).max():.0%} for always naming the commonest. "
            f"The mean AUC is {found['mean_auc']:.2f}."
            + ("" if gain.low > 0 else " The model shows no skill here: do not use it.")
        )
    if study.later is None:
        lines.append("There were too few earlier patients to test the model on a later period.")
    lines.append(f"The model: {study.developed.family.label}. {LIMITS[0]}")
    if records.unused:
        lines.append(f"Not used, as most records lack them: {', '.join(records.unused)}.")
    return lines + left_out_findings(records.flow[1:], "samples")


def _by_model(study: Study, test: Tested) -> dict[str, np.ndarray]:
    found = test.validation
    return {_OURS: found.predictions} | {
        family.label: found.by_family[family.name] for family in study.families
    }


def _band_tables(study: Study, test: Tested) -> list[Table]:
    return [
        classification.class_table(BANDS, test.data.y, p, test.data.patients, f"{name}, by band (mmol/L)")
        for name, p in _by_model(study, test).items()
    ]


def _accuracy(study: Study, test: Tested, tables: list[Table]) -> list[Item]:
    y, p = test.data.y, test.validation.predictions
    headers = ("Log loss", "Accuracy", "Mean AUC")
    rows = {
        name: dict(zip(headers, overall(y, found).values(), strict=True))
        for name, found in (_by_model(study, test) | {_NO_SKILL: _shares(y)}).items()
    }
    note = "The local model is whichever family the procedure chose in that fold. A lower log loss is better."
    present = [level for level in range(len(BANDS)) if 0 < (y == level).sum() < len(y)]
    outcomes = {BANDS[level]: (y == level, p[:, level]) for level in present}
    every_band = (y[:, None] == np.arange(len(BANDS))).ravel().astype(float)
    return [
        common.score_table("All four bands", rows, 3, ["Accuracy"], note),
        classification.roc_curves(outcomes, "ROC curve of each band"),
        classification.calibration_plot({_OURS: p.ravel()}, every_band, "Calibration, all bands together"),
        *tables,
    ]


def lasso_importance(data: Data, seed: int) -> dict[str, float]:
    """How many bands the outcome moves across each feature's range. A category's is its largest contrast."""
    prepared = RECIPE.fit(data)
    fitted = LassoCV(alphas=40, cv=folds(data, FOLDS, seed)).fit(prepared.transform(data.x), data.y)
    importance = {}
    for feature in data.features:
        own = fitted.coef_[[term.feature == feature for term in prepared.terms]]
        importance[feature.title] = float(np.ptp([0, *own]) if feature.levels else own.sum())
    return dict(sorted(importance.items(), key=lambda item: -abs(item[1])))


def _importance_items(importance: dict[str, float]) -> list[Item]:
    names, values = list(importance), list(importance.values())
    note = (
        "LASSO of the band's number on the min-max scaled features, "
        "with the penalty tuned on folds of patients. "
        "Negative means a lower calcium, and 0 that the feature was dropped. This is association, not effect."
    )
    return [
        Table("LASSO importance", [Column("Feature", names), Column("Coefficient", values, 2)], note),
        common.importance_plot(names, values, "Bands across the feature's range", "LASSO importance"),
    ]


def _overdose(records: Records) -> dict[str, Figure]:
    data, known = records.data, np.isfinite(records.overdose)
    among = {band: known & (data.y == level) for level, band in enumerate(BANDS)}
    return {
        band: share_with_interval(records.overdose[rows] == 1, data.patients[rows])
        if rows.any()
        else Figure()
        for band, rows in among.items()
    }


def _overdose_items(records: Records, rates: dict[str, Figure]) -> list[Item]:
    if not np.isfinite(records.overdose).any():
        return ["No record has both a total and a systemic ionised calcium, so there is no ratio."]
    bands = [records.overdose[records.data.y == level] for level in range(len(BANDS))]
    columns = [
        Column("Post-filter band, mmol/L", BANDS),
        Column("Records", [len(band) for band in bands], 0),
        Column("With a ratio", [np.isfinite(band).sum() for band in bands], 0),
        Column("Alerts", [np.nansum(band) for band in bands], 0),
        Column("Rate", list(rates.values()), 1, percent=True),
    ]
    note = "In brackets, 95% confidence intervals that allow for a patient's records being alike."
    bars = Series("", BANDS, [100 * rate.value for rate in rates.values()], "bars")
    return [
        Table(f"Total / systemic ionised calcium above {records.alert_ratio:g}", columns, note),
        Plot("Overdose rate", "Post-filter band (mmol/L)", "Records with an alert (%)", [bars]),
    ]
