"""The seven features from which the paper predicts the post-filter band."""

from dataclasses import replace

from xlcalc.core import quantities
from xlcalc.core.inputs import Blank, Input
from xlcalc.core.units import Unit, plain_unit

ML_H = Unit("flow", "mL/h", "ml_h", spellings=("mL/hr", "mL/hour", "mL/Std"))
CELSIUS = Unit("temperature", "°C", "c", spellings=("degC", "Cel", "Celsius"))

CITRATE = Input(
    "citrate",
    "Citrate rate",
    ML_H,
    (0, 5000),
    blank=Blank.OPTIONAL,
    help="The citrate pump's rate now. Needed for its new rate, and for a fitted model's forecast, "
    "which holds only for the solution that it was fitted on.",
)
AGE = replace(quantities.AGE, blank=Blank.IMPUTE)
SEX = replace(quantities.SEX, blank=Blank.IMPUTE)
LASTING = (AGE, SEX)  # a charted value holds however long ago it was charted
FEATURES = (
    CITRATE,
    AGE,
    SEX,
    Input("bicarbonate", "5% bicarbonate rate", ML_H, (0, 1000), blank=Blank.IMPUTE),
    Input("replacement", "Replacement fluid rate", ML_H, (0, 12_000), blank=Blank.IMPUTE),
    Input("temperature", "Body temperature", CELSIUS, (25, 45), blank=Blank.IMPUTE),
    Input("replacement_ph", "Replacement fluid pH", plain_unit("pH"), (4, 9), blank=Blank.IMPUTE),
)
