"""Scaling, imputation, selection and other numeric transformers."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from operator import mul
from typing import Any

import numpy as np
import pandas as pd

from xlcalc.core.operands import MISSING, Operand, exp, ln, maximum, minimum, sqrt, where
from xlcalc.fitting.export.translation import Columns, Traced, Translation, Unsupported
from xlcalc.models import Impute, formula, ref

# Outside its domain a function gives a blank, where a sheet would show an error.
_FUNCTIONS: dict[Any, Callable[[Operand], Operand]] = {
    np.log: lambda x: where(~x.exactly_at_most(0), ln(x), MISSING),
    np.log1p: lambda x: where(~x.exactly_at_most(-1), ln(1 + x), MISSING),
    np.sqrt: lambda x: where((-x).exactly_at_most(0), sqrt(x), MISSING),
    np.exp: lambda x: exp(minimum(x, 700)),
    np.expm1: lambda x: exp(minimum(x, 700)) - 1,
    np.square: lambda x: x * x,
}


def scaling(step: Any) -> tuple[Any, Any]:
    """A scaler's factors and offsets."""
    if hasattr(step, "min_"):
        return step.scale_, step.min_
    ones = np.ones(step.n_features_in_)
    factors = ones if step.scale_ is None else 1 / step.scale_.astype(float)
    centres = step.mean_ if getattr(step, "with_mean", False) else getattr(step, "center_", None)
    return factors, 0 * ones if centres is None else -centres * factors


def scaler(translation: Translation, step: Any, columns: Columns) -> Columns:
    scaled = [column.scaled(*pair) for column, *pair in zip(columns, *scaling(step), strict=True)]
    if not getattr(step, "clip", False):
        return scaled
    low, high = getattr(step, "feature_range", (-1, 1))
    return _each(translation, scaled, "clipped", lambda x: minimum(maximum(x, low), high))


def function(translation: Translation, step: Any, columns: Columns) -> Columns:
    if step.func is None:
        return columns
    return _each(translation, columns, getattr(step.func, "__name__", ""), known_function(step, step.func))


def known_function(step: Any, func: Any) -> Callable[[Operand], Operand]:
    if func not in _FUNCTIONS or step.kw_args or step.inv_kw_args:
        known = ", ".join(known.__name__ for known in _FUNCTIONS)
        raise Unsupported(step, f"its function {getattr(func, '__name__', '')} is not one of NumPy's {known}")
    return _FUNCTIONS[func]


def _each(
    translation: Translation, columns: Columns, what: str, apply: Callable[[Operand], Operand]
) -> Columns:
    return [
        translation.add(formula(translation.fresh(f"{c.label}, {what}"), apply(ref(translation.named(c)))))[0]
        for c in columns
    ]


def imputer(translation: Translation, step: Any, columns: Columns) -> Columns:
    if not pd.isna(step.missing_values):
        raise Unsupported(step, "its missing_values must be NaN")
    kept = [
        _to_fill(translation, column, fill)
        for column, fill in zip(columns, step.statistics_, strict=True)
        if not pd.isna(fill)
    ]
    fills = {column.name: fill for column, fill in kept if column.name}
    names = {name: translation.fresh(f"{name}, imputed") for name in fills}
    if fills:
        translation.add(Impute(list(fills), list(names.values()), list(fills.values())))
    filled = [replace(column, name=names.get(column.name or "")) for column, _ in kept]
    marked = [columns[place] for place in step.indicator_.features_] if step.indicator_ else []
    numeric = [replace(column, levels=None) for column in marked]
    return [*filled, *_each(translation, numeric, "blank", lambda x: where(x.given, 0, 1))]


def _to_fill(translation: Translation, column: Traced, fill: Any) -> tuple[Traced, float]:
    """The column, and the fill before any scaling or as a level's code."""
    if column.levels is None:
        (column,) = translation.looked_up([column])
        return column, (float(fill) - column.offset) / column.factor
    levels = column.levels if fill in column.levels else (*column.levels, fill)
    return replace(column, levels=levels), levels.index(fill) + 1


def selector(translation: Translation, step: Any, columns: Columns) -> Columns:
    return [columns[place] for place in step.get_support(indices=True)]


def sampler(translation: Translation, step: Any, columns: Columns) -> Columns:
    """Resampling happens only in fitting."""
    return columns


def principal_components(translation: Translation, step: Any, columns: Columns) -> Columns:
    weights = step.components_.astype(float)
    if getattr(step, "whiten", False):
        weights = weights / np.sqrt(step.explained_variance_)[:, None]
    bias = -weights @ getattr(step, "mean_", np.zeros(len(columns)))
    return translation.affine(columns, weights, bias, translation.numbered("component", len(weights)))


def fourier_features(translation: Translation, step: Any, columns: Columns) -> Columns:
    names = translation.numbered("wave", step.n_components)
    waves = translation.affine(columns, step.random_weights_.T, step.random_offset_, names, "cos")
    return [wave.scaled(np.sqrt(2 / step.n_components), 0) for wave in waves]


def polynomial(translation: Translation, step: Any, columns: Columns) -> Columns:
    names = [translation.named(column) for column in columns]
    terms: list[Traced] = []
    for powers in step.powers_:
        places = np.repeat(np.arange(len(columns)), powers).tolist()
        if len(places) < 2:
            terms.append(columns[places[0]] if len(places) else Traced(None, "1", offset=1))
        else:
            name = translation.fresh(" × ".join(columns[place].label for place in places))
            terms += translation.add(formula(name, reduce(mul, (ref(names[place]) for place in places))))
    return terms
