"""What a model of Hb loss may learn from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xlcalc.core.cells import Floats
from xlcalc.core.errors import XlcalcError
from xlcalc.core.inputs import Blank, Input
from xlcalc.core.quantities import AGE, RBC_UNITS
from xlcalc.fitting.data import Data, Feature
from xlcalc.fitting.further import feature_of, further_features, refuse_if_outcome
from xlcalc.fitting.measured import LEAST_RECORDED, MeasuredCohort
from xlcalc.fitting.preparing import Preparation
from xlcalc.fitting.task import Request
from xlcalc.intake.cases import Cases
from xlcalc.intake.columns.finding import find_column
from xlcalc.tasks.hb_loss.calculator import case
from xlcalc.tasks.hb_loss.calculator import published as hb_loss
from xlcalc.tasks.hb_loss.calculator.fitted import FEATURES, HEADS, feature_values
from xlcalc.tasks.hb_loss.calculator.formulas import gross

NADLER_X_FALL = Feature("nadler_x_fall_g", "Nadler volume × fall in Hb, g", required=True)
MALE = Feature("male", "Male", required=True)
PUBLISHED = Feature("published_loss_g", "Published formula, g", required=True)

_ALWAYS = (
    NADLER_X_FALL,
    MALE,
    Feature("hb_fall_g_l", "Fall in Hb, g/L", required=True),
    Feature("hb_pre_g_l", "Hb before, g/L", required=True),
    Feature("height_cm", "Height, cm", required=True),
    Feature("weight_kg", "Weight, kg", required=True),
    Feature("bmi", "BMI, kg/m²", required=True),
)
# Haematocrit nearly repeats Hb, so only what Hb does not account for is offered.
_WHERE_RECORDED = {
    Feature("age", "Age, years"): AGE,
    Feature("hct_pre_excess_pct", "Hct before, beyond Hb, %"): case.HCT_PRE,
    Feature("hct_fall_excess_pct", "Fall in Hct, beyond Hb, %"): case.HCT_POST,
}
_LOGGED = ("weight_kg", "bmi", "age")
_ADDED_BACK = "red cells given are added to every estimate already"
_BARRED = {
    case.MEASURED_LOSS: "it is the outcome",
    case.MEASURED_HB_LOSS: "it is the outcome",
    RBC_UNITS: _ADDED_BACK,
    case.DONOR_RED_CELLS: _ADDED_BACK,
    case.SALVAGED: _ADDED_BACK,
    gross.HB_LOWEST: "it is a target, not a finding",
}


@dataclass(frozen=True)
class Offered:
    """The features that compete for a place in the model."""

    values: dict[Feature, Floats]
    further: tuple[str, ...]  # the names of those that the user added
    inputs: tuple[Input, ...]  # those among them that the calculator does not know
    published: Floats
    unusable: tuple[str, ...]  # added by the user, but the same or unique in nearly all cases

    @property
    def recipe(self) -> Preparation:
        columns = tuple(feature.name for feature in self.values)
        return Preparation(log=_LOGGED, log_if_skewed=self.further, columns=columns)


def offer(cases: Cases, cohort: MeasuredCohort, request: Request) -> Offered:
    """The paper's features and those of `--features`. A list that names every required column is complete."""
    rows, patients, loss = cohort.rows, cohort.data.patients, cohort.measured
    own, headers = _sorted_out(cases, request.features)
    complete = all(wanted in own for wanted in hb_loss.INPUTS if wanted.blank is Blank.REFUSE)
    derived = {name: values[rows] for name, values in feature_values(cases.cells).items()}
    values = {feature: derived[feature.name] for feature in _ALWAYS}
    for feature, wanted in _WHERE_RECORDED.items():
        if wanted in own or (not complete and np.isfinite(derived[feature.name]).mean() >= LEAST_RECORDED):
            values[feature] = derived[feature.name]
    further = {
        feature_of(wanted): cohort.entered[wanted]
        for wanted in own
        if wanted.blank is not Blank.REFUSE and wanted not in _WHERE_RECORDED.values()
    }
    for feature, column in further.items():
        refuse_if_outcome(feature, column, loss)
    taken = {*FEATURES, *HEADS, *hb_loss.CALCULATOR.steps, *(wanted.name for wanted in hb_loss.INPUTS)}
    inputs, declared = further_features(
        cases.table[headers].iloc[rows], patients, loss, taken, request.reading
    )
    further |= declared
    labels = {wanted.label for wanted in inputs}
    unusable = (
        *(header for header in headers if header not in labels),
        *(feature.title for feature, column in further.items() if not _varies(feature, column, patients)),
    )
    return Offered(
        values | further,
        tuple(feature.name for feature in further),
        inputs,
        derived[PUBLISHED.name],
        unusable,
    )


def _sorted_out(cases: Cases, named: Sequence[str]) -> tuple[list[Input], list[str]]:
    """The calculator's own inputs among the named columns, and the headers of the rest."""
    read = [wanted for wanted in hb_loss.INPUTS if wanted.name in cases.cells]
    by_header = {cases.cells[wanted.name].origin: wanted for wanted in read}
    by_name = {name: wanted for wanted in read for name in (wanted.name, wanted.column)}
    own, headers = [], []
    for name in named:
        header = name if name in by_name else find_column(cases.table, name)
        wanted = by_header.get(header, by_name.get(header))
        if wanted is None:
            headers.append(header)
        elif wanted in _BARRED:
            raise XlcalcError(f"{name} cannot be a feature: {_BARRED[wanted]}. Leave it out of --features.")
        else:
            own.append(wanted)
    return own, list(dict.fromkeys(headers))


def _varies(feature: Feature, column: Floats, patients: np.ndarray) -> bool:
    return bool(Preparation().terms(Data(column[:, None], (feature,), column, patients)))
