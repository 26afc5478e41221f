"""Which translator serves which estimator. Classes go by name, so that no library need be imported."""

from collections.abc import Callable
from typing import Any

from xlcalc.fitting.export import composites, distilling, encoders, ensembles, linear, preprocessing
from xlcalc.fitting.export.translation import Unsupported

Translator = Callable[..., Any]


def _by_class(table: dict[Translator, str]) -> dict[str, Translator]:
    return {name: translator for translator, names in table.items() for name in names.split()}


TRANSFORMERS = _by_class(
    {
        composites.transforming_pipeline: "Pipeline",
        composites.column_transformer: "ColumnTransformer",
        composites.feature_union: "FeatureUnion",
        preprocessing.scaler: "StandardScaler MinMaxScaler MaxAbsScaler RobustScaler",
        preprocessing.function: "FunctionTransformer",
        preprocessing.imputer: "SimpleImputer",
        preprocessing.selector: "SelectorMixin",
        preprocessing.sampler: "SamplerMixin",
        preprocessing.principal_components: "PCA TruncatedSVD",
        preprocessing.fourier_features: "RBFSampler",
        preprocessing.polynomial: "PolynomialFeatures",
        encoders.encoder: "OneHotEncoder OrdinalEncoder TargetEncoder",
    }
)
PREDICTORS = _by_class(
    {
        composites.pipeline: "Pipeline",
        composites.search: "BaseSearchCV",
        composites.frozen: "FrozenEstimator",
        composites.transformed_target: "TransformedTargetRegressor",
        composites.calibrated: "CalibratedClassifierCV",
        linear.linear_regressor: "LinearModel SGDRegressor",
        linear.generalised_linear: "PoissonRegressor GammaRegressor TweedieRegressor",
        linear.linear_classifier: "LinearClassifierMixin",
        linear.network: "MLPRegressor MLPClassifier",
        ensembles.forest: "BaseDecisionTree ForestRegressor ForestClassifier",
        ensembles.adaboost_classifier: "AdaBoostClassifier",
        ensembles.adaboost_regressor: "AdaBoostRegressor",
        ensembles.gradient_boosting: "BaseGradientBoosting",
        ensembles.histogram_boosting: "BaseHistGradientBoosting",
        ensembles.xgboost: "XGBRegressor XGBClassifier",
        distilling.support_vectors: "SVR NuSVR SVC NuSVC",
        distilling.distilled: "KNeighborsRegressor KNeighborsClassifier KernelRidge "
        "GaussianProcessRegressor GaussianProcessClassifier",
    }
)


def find(step: Any, predictor: bool) -> Translator:
    table = PREDICTORS if predictor else TRANSFORMERS
    for kind in type(step).__mro__:
        if kind.__name__ in table:
            return table[kind.__name__]
    raise Unsupported(step)
