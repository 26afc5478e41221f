"""The study as findings, tables and charts."""

import numpy as np
from sklearn.linear_model import LassoCV

from xlcalc.fitting.data import Data
from xlcalc.fitting.folds import folds
from xlcalc.fitting.procedure import FamilyStudy, Validation
from xlcalc.fitting.results import Results
from xlcalc.fitting.sections import classification, common
from xlcalc.fitting.study import NO_LATER_PERIOD
from xlcalc.fitting.tuning import log_loss
from xlcalc.reports.document import Item, Plot, ReportColumn, ReportTable, Section, Series
from xlcalc.stats.intervals import Figure
from xlcalc.stats.scores import mean_with_interval, share_with_interval
from xlcalc.tasks.citrate.calculator.fitted import ASSOCIATION
from xlcalc.tasks.citrate.calculator.published import CITATION
from xlcalc.tasks.citrate.calculator.samples import BANDS
from xlcalc.tasks.citrate.fitting.conducting import FOLDS, RECIPE
from xlcalc.tasks.citrate.fitting.records import WINDOWS, Records

LIMITS = (
    ASSOCIATION,
    "Rates on a ward follow the last result, so a high rate may mark a patient who needed it. "
    "The model can then show more citrate going with a higher calcium.",
    "It does not know the blood flow, the last calcium, or a change of rate within the four hours.",
    "It was fitted and validated at one site, for that site's citrate solution.",
)

_OURS, _NO_SKILL = "Local model", "No skill: the bands' shares"
_TESTS = {"by_patient": "Split by patient", "later_period": "Later period"}
_SCORES = {"log_loss": "Log loss", "accuracy": "Accuracy", "mean_auc": "Mean AUC"}


def results_of(records: Records, study: FamilyStudy) -> Results:
    results = Results(
        title="Post-filter calcium in 4 hours: a local model",
        about={"Pairing": WINDOWS, "Method after": CITATION},
        limits=LIMITS,
    )
    for key, found in zip(_TESTS, (study.tested, study.later), strict=True):
        results = _with_test(results, key, records.data, study, found)
    importance, overdose = lasso_importance(records.data, study.seed), _overdose(records)
    model = [common.comparison_table(study.developed.tuning, "Log loss"), *_importance_items(importance)]
    unused = [f"Not used, as most records lack them: {', '.join(records.unused)}."] if records.unused else []
    return results.adding(
        Section("Model", "How the kind of model was chosen, and what it leans on", model),
        Section("Overdose", "The accumulation alert in each band", _overdose_items(records, overdose)),
        Section("Cohort", "Who the patients are", [common.cohort_table(records.data)]),
        findings=[f"The model: {study.developed.family.label}. {ASSOCIATION}", *unused],
        figures={"records": len(records.data), "lasso_importance": importance, "overdose_rate": overdose},
    )


def validation_of(results: Results) -> dict[str, float]:
    tests = {title: found for key, title in _TESTS.items() if (found := results.figures[key])}
    return {f"{title}: {_SCORES[name]}": found[name] for title, found in tests.items() for name in _SCORES}


def _with_test(
    results: Results, key: str, data: Data, study: FamilyStudy, found: Validation | None
) -> Results:
    if found is None:
        return results.adding(findings=[NO_LATER_PERIOD], figures={key: None})
    y, patients, p = data.y[found.rows], data.patients[found.rows], found.predictions
    models = {_OURS: p} | {family.label: found.by_family[family.name] for family in study.families}
    tables = [
        classification.class_table(BANDS, y, chances, patients, f"{name}, by band (mmol/L)")
        for name, chances in models.items()
    ]
    shares = np.tile(np.bincount(y.astype(int), minlength=len(BANDS)) / len(y), (len(y), 1))
    areas = [np.nanmean([area.value for area in table.columns[-1].values]) for table in tables]
    scores = {name: _overall(y, models[name], area) for name, area in zip(models, areas, strict=True)}
    scores[_NO_SKILL] = _overall(y, shares, 0.5)
    skill = mean_with_interval(log_loss(y, shares) - log_loss(y, p), patients).low > 0
    finding = (
        f"{_TESTS[key]}: the likeliest band was right in {scores[_OURS]['accuracy']:.0%} of {len(y):,} "
        f"records, against {shares.max():.0%} for always naming the commonest. The mean AUC is "
        f"{scores[_OURS]['mean_auc']:.2f}.{'' if skill else ' The model shows no skill here: do not use it.'}"
    )
    figures = {
        **scores[_OURS],
        "bands": {
            band: {column.header.lower(): column.values[level] for column in tables[0].columns[1:]}
            for level, band in enumerate(BANDS)
        },
        "families": {family.name: scores[family.label] for family in study.families},
    }
    items = [*_accuracy(y, p, scores), *tables]
    section = Section(_TESTS[key], "On patients whom the procedure had not seen", items)
    return results.adding(section, findings=[finding], figures={key: figures})


def _overall(y: np.ndarray, probabilities: np.ndarray, mean_auc: float) -> dict[str, float]:
    return {
        "log_loss": float(log_loss(y, probabilities).mean()),
        "accuracy": float((probabilities.argmax(1) == y).mean()),
        "mean_auc": float(mean_auc),
    }


def _accuracy(y: np.ndarray, p: np.ndarray, scores: dict[str, dict[str, float]]) -> list[Item]:
    rows = {name: {_SCORES[key]: value for key, value in found.items()} for name, found in scores.items()}
    note = (
        "The local model is whichever family the procedure chose in that fold. A lower log loss is better. "
        "A family that was dropped early was calibrated on fewer records, which raises its loss a little."
    )
    present = [level for level in range(len(BANDS)) if 0 < (y == level).sum() < len(y)]
    outcomes = {BANDS[level]: (y == level, p[:, level]) for level in present}
    every_band = (y[:, None] == np.arange(len(BANDS))).ravel().astype(float)
    return [
        common.score_table("All four bands", rows, 3, ["Accuracy"], note),
        classification.roc_curves(outcomes, "ROC curve of each band"),
        classification.calibration_plot({_OURS: p.ravel()}, every_band, "Calibration, all bands together"),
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
        ReportTable(
            "LASSO importance", [ReportColumn("Feature", names), ReportColumn("Coefficient", values, 2)], note
        ),
        common.importance_plot(names, values, "Bands across the feature's range", "LASSO importance"),
    ]


def _overdose(records: Records) -> dict[str, Figure]:
    data, known = records.data, np.isfinite(records.overdose)
    among = {band: known & (data.y == level) for level, band in enumerate(BANDS)}
    return {
        band: share_with_interval(records.overdose[rows] == 1, data.patients[rows])
        for band, rows in among.items()
    }


def _overdose_items(records: Records, rates: dict[str, Figure]) -> list[Item]:
    if not np.isfinite(records.overdose).any():
        return ["No record has both a total and a systemic ionised calcium, so there is no ratio."]
    bands = [records.overdose[records.data.y == level] for level in range(len(BANDS))]
    columns = [
        ReportColumn("Post-filter band, mmol/L", BANDS),
        ReportColumn("Records", [len(band) for band in bands], 0),
        ReportColumn("With a ratio", [np.isfinite(band).sum() for band in bands], 0),
        ReportColumn("Alerts", [np.nansum(band) for band in bands], 0),
        ReportColumn("Rate", list(rates.values()), 1, percent=True),
    ]
    note = "In brackets, 95% confidence intervals that allow for a patient's records being alike."
    bars = Series("", BANDS, [100 * rate.value for rate in rates.values()], "bars")
    return [
        ReportTable(f"Total / systemic ionised calcium above {records.alert_ratio:g}", columns, note),
        Plot("Overdose rate", "Post-filter band (mmol/L)", "Records with an alert (%)", [bars]),
    ]
