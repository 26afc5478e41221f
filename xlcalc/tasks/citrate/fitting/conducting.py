"""Cross-validation by patient on the earlier records, a test on the later ones, then a fit on all."""

from dataclasses import dataclass, replace

import numpy as np

from xlcalc.fitting.data import Data
from xlcalc.fitting.export import feature_ranges
from xlcalc.fitting.families import classification
from xlcalc.fitting.family import Family, every, pick
from xlcalc.fitting.folds import folds, later_period
from xlcalc.fitting.preparing import Recipe
from xlcalc.fitting.procedure import Developed, Validation, develop_and_validate
from xlcalc.fitting.sections.common import model_text
from xlcalc.fitting.tuning import log_loss
from xlcalc.models import Model
from xlcalc.stats.discrimination import auroc
from xlcalc.tasks.citrate.calculator.fitted import ASSOCIATION, HEADS
from xlcalc.tasks.citrate.fitting.records import FEWEST_IN_BAND, WINDOWS, Records, patients_by_band

FOLDS, INNER_FOLDS = 5, 3
RECIPE = Recipe(impute="mean", scale="range")
LIMITS = (
    ASSOCIATION,
    "Rates on a ward follow the last result, so a high rate may mark a patient who needed it. "
    "The model can then show more citrate going with a higher calcium.",
    "It does not know the blood flow, the last calcium, or a change of rate within the four hours.",
    "It was fitted and validated at one site, for that site's citrate solution.",
)

_LATER_SHARE = 431 / (1503 + 431)  # as in the paper


@dataclass(frozen=True, eq=False)
class Tested:
    """Predictions for records of patients whom the procedure had not seen."""

    title: str
    data: Data  # in the order of the predictions
    validation: Validation


@dataclass(frozen=True, eq=False)
class Study:
    records: Records
    seed: int
    families: list[Family]
    developed: Developed
    by_patient: Tested
    later: Tested | None = None


def all_families() -> list[Family]:
    """The paper's four, after a plain regression that they must beat."""
    return [
        classification.logistic(RECIPE, every(C=(1, 30))),
        classification.adaboost(RECIPE, every(n_estimators=(30,))),
        classification.xgboost(RECIPE, every(max_depth=(2, 3), n_estimators=(40,), learning_rate=(0.2,))),
        classification.svm(RECIPE, every(C=(1, 10), gamma=(0.5,))),
        replace(
            classification.network(
                RECIPE, every(hidden_layer_sizes=((36, 24),), alpha=(0.03,), learning_rate_init=(0.01,))
            ),
            label="36/24 network",
        ),
    ]


def conduct(records: Records, family: str | None, seed: int) -> Study:
    data, families = records.data, pick(all_families(), family)
    split, earlier, later = later_period(data, _LATER_SHARE), np.arange(len(data)), {}
    if split and min(patients_by_band(data.take(split[0]))) >= FEWEST_IN_BAND:
        earlier, later = split[0], {"Later period": [split]}
    by_patient = [(earlier[train], earlier[test]) for train, test in folds(data.take(earlier), FOLDS, seed)]
    designs = {"Split by patient": by_patient, **later}
    developed, found = develop_and_validate(
        families, data, log_loss, seed, list(designs.values()), count=INNER_FOLDS
    )
    tests = (Tested(title, data.take(one.rows), one) for title, one in zip(designs, found, strict=True))
    return Study(records, seed, families, developed, *tests)


def overall(y: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
    areas = [
        auroc(y == level, p) for level, p in enumerate(probabilities.T) if 0 < (y == level).sum() < len(y)
    ]
    return {
        "log_loss": float(log_loss(y, probabilities).mean()),
        "accuracy": float((probabilities.argmax(1) == y).mean()),
        "mean_auc": float(np.mean(areas)) if areas else np.nan,
    }


def provenance(study: Study) -> dict[str, str]:
    data, developed, folded = study.records.data, study.developed, study.by_patient.data
    later = "None: too few earlier patients in one of the bands, or a single day."
    if study.later:
        last = study.later.data
        later = (
            f"The latest {len(last):,} records of {last.patient_count:,} patients, "
            "by a model of the earlier patients alone."
        )
    return {
        "Fitted on": f"{len(data):,} records of {data.patient_count:,} patients",
        "Model": model_text(developed),
        "Pairing": WINDOWS,
        "Validation": f"Nested cross-validation on {len(folded):,} records, "
        f"{INNER_FOLDS} folds within {FOLDS}, "
        "split by patient. Mean imputation, min-max scaling, "
        "tuning and calibration happened inside the folds.",
        "Later period": later,
        "Seed": str(study.seed),
    }


def as_model(study: Study) -> Model:
    data, words = study.records.data, {"log_loss": "log loss", "accuracy": "accuracy", "mean_auc": "mean AUC"}
    return Model(
        task="citrate",
        family=study.developed.family.label,
        parts=study.developed.form.parts,
        heads=HEADS,
        ranges=feature_ranges(data, [feature for feature in data.features if not feature.levels]),
        simulated=study.records.simulated,
        facts=provenance(study),
        validation={
            f"{test.title}: {words[name]}": value
            for test in filter(None, (study.by_patient, study.later))
            for name, value in overall(test.data.y, test.validation.predictions).items()
            if np.isfinite(value)
        },
        limits=LIMITS,
    )
