"""Why a risk is what it is: what the model would say if one theme were as in a typical patient."""

import calendar
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from xlcalc.models import predict
from xlcalc.stats.calibration import logit
from xlcalc.tasks.platelets.fitting import features as named
from xlcalc.tasks.platelets.fitting.features import Features
from xlcalc.tasks.platelets.fitting.stored import RISK

_MOST_REASONS = 3
_LEAST_EFFECT = 0.15  # in log-odds
_LEAST_RISK = 0.02
_NOTABLE_FALL = 0.15


def risk_of(parts: Sequence[Any], features: Features) -> np.ndarray:
    return predict(parts, dict(zip(features.names, features.x.T, strict=True)), [RISK])[RISK]


def theme_effects(parts: Sequence[Any], features: Features, typical: np.ndarray) -> pd.DataFrame:
    """For each window and theme, the log-odds that it adds."""
    themes = np.array([column.theme for column in features.columns])
    distinct = list(dict.fromkeys(themes.tolist()))
    variants = [features.x, *(np.where(themes == theme, typical, features.x) for theme in distinct)]
    risks = risk_of(parts, Features(np.concatenate(variants), features.columns))
    actual, *others = logit(risks).reshape(len(variants), len(features.x))
    return pd.DataFrame({theme: actual - other for theme, other in zip(distinct, others, strict=True)})


def reasons(parts: Sequence[Any], features: Features, typical: np.ndarray, risk: np.ndarray) -> list[str]:
    """In words, the strongest first. Empty where the risk is slight."""
    effects = theme_effects(parts, features, typical)
    texts = []
    for row, values in enumerate(features.x.tolist()):
        raising = effects.iloc[row].sort_values(ascending=False, kind="stable")
        themes = raising.index[raising >= _LEAST_EFFECT] if risk[row] >= _LEAST_RISK else []
        known = dict(zip(features.names, values, strict=True))
        phrases = [phrase for theme in themes if (phrase := _phrase(theme, known))]
        texts.append("; ".join(phrases[:_MOST_REASONS]))
    return texts


def _phrase(theme: str, known: dict[str, float]) -> str:
    if theme == named.COUNTS:
        fall = -np.expm1(known["log change in 3 d"])
        trend = f", down {fall:.0%} within 3 days" if fall >= _NOTABLE_FALL else ""
        return f"count {known[named.LAST_COUNT]:.0f}{trend}"
    if theme == named.TRANSFUSIONS:
        units, days = known["units in the week"], known["days since a transfusion"]
        given = f"{units:g} unit{'s' * (units != 1)} in 7 days, last" if units else "transfused"
        return f"{given} {_ago(days)}" if days < named.LONG_AGO else ""
    if theme == named.WEEKDAY:
        return f"day 3 is a {calendar.day_name[int(known['weekday of day 3'])]}"
    if theme == named.STAY:
        days = known["days in hospital"]
        return f"admitted {_ago(days)}" if days < named.LONG_AGO else "a long stay"
    if theme == named.PERSON:
        return theme
    name = theme.rpartition(" (")[0]
    if theme in known:
        return name if known[theme] else ""
    days = known[f"days since {theme}"]
    return f"{name} {_ago(days)}" if days < named.LONG_AGO else ""


def _ago(days: float) -> str:
    return {0: "today", 1: "yesterday"}.get(int(days), f"{days:.0f} days ago")
