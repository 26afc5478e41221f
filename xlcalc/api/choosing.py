"""Which calculator a call means."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from xlcalc.core import catalogue
from xlcalc.core.calculator import Calculator
from xlcalc.core.errors import XlcalcError
from xlcalc.core.files import PathLike
from xlcalc.core.site import Site, load_site
from xlcalc.tasks.registry import DEFAULT

if TYPE_CHECKING:
    from xlcalc.models import Model


def choose_calculator(
    name: str | None = None, model: Model | PathLike | None = None, site: Site | PathLike | None = None
) -> Calculator:
    """The named calculator (hb-loss by default) or the model's, with the site's settings."""
    calculator = catalogue.calculator(name or DEFAULT) if model is None else _fitted(name, model_of(model))
    return load_site(site).applied_to(calculator)


def model_of(given: Model | PathLike) -> Model:
    """From a model, its file, or what `xlcalc.fit` returned."""
    from xlcalc.models import Model, load_model

    model = load_model(given) if isinstance(given, str | os.PathLike) else getattr(given, "model", given)
    if not isinstance(model, Model):
        raise XlcalcError(
            f"The model must be a model file's path or an xlcalc model, not a {type(model).__name__}. "
            "xlcalc.export makes one from a scikit-learn pipeline."
        )
    return model


def _fitted(name: str | None, model: Model) -> Calculator:
    from xlcalc.models.as_calculator import calculator_for

    if name and name != model.task:
        raise XlcalcError(
            f"The model is for {model.task}, not {name}. Give the model or the calculator alone."
        )
    return calculator_for(model)
