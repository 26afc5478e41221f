"""Model files and their primitives."""

from xlcalc.models.file import SUFFIX, dumps, load_model, loads, save_model
from xlcalc.models.formulas import FormulaPart, coefficient, formula, ref
from xlcalc.models.model import Model, Range
from xlcalc.models.parts import Affine, Curve, Impute, LookupPart, Part, Scale
from xlcalc.models.running import features_of, needed, predict
from xlcalc.models.trees import Trees
from xlcalc.models.validity import ModelError
from xlcalc.models.wiring import Wired, refused_without, wire

__all__ = [
    "SUFFIX", "Affine", "Curve", "FormulaPart", "Impute", "LookupPart", "Model", "ModelError", "Part",
    "Range", "Scale", "Trees", "Wired", "coefficient", "dumps", "features_of", "formula", "load_model",
    "loads", "needed", "predict", "ref", "refused_without", "save_model", "wire",
]  # fmt: skip
