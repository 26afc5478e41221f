"""The paper's three kinds of model, with and without PCA, and a correction to the dilution formula."""

from dataclasses import replace

from xlcalc.fitting.data import Data
from xlcalc.fitting.families.linear import LinearFit
from xlcalc.fitting.families.regression import linear, network, ridge, svr
from xlcalc.fitting.family import Family, Fitted, Settings, every
from xlcalc.fitting.preparing import ModelTerm, Preparation
from xlcalc.tasks.bypass.calculator.dilution import HB_AGE, TBV_AGE
from xlcalc.tasks.bypass.calculator.fitted import FEATURES

PCA_SHARE = 0.9

_NOT_THE_PAPERS = ("hb_pre_g_l", TBV_AGE.name, HB_AGE.name)
# Nothing that the prime changes: its effect stays the formula's, even where every case had the same prime.
_CORRECTING = ("hb_pre_g_l", "weight_kg", "age_years", "male", "height_cm", TBV_AGE.name)
# The paper's C and epsilon in g/L, and its gamma of 16.81 read as a kernel scale, among others.
_SVR = every(C=(8, 23, 70), epsilon=(5.9,), gamma=(0.0035, 0.02))
_MLP = every(hidden_layer_sizes=((4,), (8,)), alpha=(3, 15))


def papers_recipe(data: Data) -> Preparation:
    return Preparation(
        impute="mean", columns=tuple(name for name in data.places if name not in _NOT_THE_PAPERS)
    )


def families(data: Data) -> list[Family]:
    """Simplest first."""
    whole = papers_recipe(data)
    kinds = {
        "glm": lambda recipe: linear(recipe, level=1),
        "svr": lambda recipe: svr(recipe, _SVR),
        "mlp": lambda recipe: network(recipe, _MLP),
    }
    found = [correction(data)]
    for name, make in kinds.items():
        label = name.upper()
        found.append(replace(make(whole), name=name, label=label))
        found.append(
            replace(make(replace(whole, pca=PCA_SHARE)), name=f"{name}-pca", label=f"{label} with PCA")
        )
    return found


def correction(data: Data) -> Family:
    """The age formula, plus a ridge regression of its errors, which few cases shrink to their mean."""
    own = tuple(name for name in _CORRECTING if name in data.places)
    further = tuple(name for name in data.places if name not in FEATURES)
    columns = {"standard": own, **({"all": own + further} if further else {})}
    formula = ModelTerm(data.features[data.places[HB_AGE.name]], data.places[HB_AGE.name])

    def fit(cases: Data, settings: Settings, seed: int) -> Fitted:
        errors = replace(cases, y=cases.y - formula.values(cases.x))
        line = ridge(Preparation(impute="mean", columns=columns[settings["features"]])).fit(
            errors, settings, seed
        )
        assert isinstance(line, LinearFit)
        return replace(line, slopes={formula: 1, **line.slopes})

    grid = every(features=tuple(columns), alpha=(3, 10, 30, 100))
    return Family("correction", "Corrected dilution formula", fit, grid)
