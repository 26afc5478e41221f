"""From fitted scikit-learn and XGBoost objects to a model's parts."""

from xlcalc.fitting.export.converting import Conversion, convert
from xlcalc.fitting.export.declaring import Declared, declare_inputs
from xlcalc.fitting.export.privacy import cohort_range, feature_ranges

__all__ = ["Conversion", "Declared", "cohort_range", "convert", "declare_inputs", "feature_ranges"]
