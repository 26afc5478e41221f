"""The weight-space fit against scikit-learn's exact one, and the selection in front of it."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.linear_model import LogisticRegression

from xlcalc.fitting.data import Data, Feature
from xlcalc.fitting.gaussian_process import fit_posterior
from xlcalc.tasks.transfusion.fitting.hybrid import ANY, HYBRID, fit_hybrid
from xlcalc.tasks.transfusion.fitting.selection import select


def data_of(x, units):
    features = tuple(Feature(f"x{number}") for number in range(x.shape[1]))
    return Data(x, features, units.astype(float), np.arange(len(x)))


def test_regression_matches_the_exact_mean_and_uncertainty():
    random = np.random.default_rng(0)
    x, grid = random.uniform(-3, 3, (150, 1)), np.linspace(-2.8, 2.8, 30)[:, None]
    y = np.sin(2 * x[:, 0]) + random.normal(0, 0.2, len(x))
    exact = GaussianProcessRegressor(1.0 * RBF(0.8, "fixed") + WhiteKernel()).fit(x, y)
    mean, sd = exact.predict(grid, return_std=True)
    frequencies, phases = random.normal(0, 1 / 0.8, 400), random.uniform(0, 2 * np.pi, 400)
    posterior = fit_posterior(np.cos(x * frequencies + phases), y, np.zeros(400, int), [0.005], binary=False)
    design = np.column_stack([np.ones(len(grid)), np.cos(grid * frequencies + phases)])
    noise = exact.kernel_.k2.noise_level
    assert design @ posterior.weights == pytest.approx(mean, abs=0.04)
    assert posterior.noise_variance == pytest.approx(noise, rel=0.25)
    own = np.square(design @ posterior.deviations(2000, random).T).sum(axis=1)
    assert own == pytest.approx(sd**2 - noise, rel=0.35)


def test_classification_finds_the_logistic_fit_and_shrinks_a_useless_group():
    random = np.random.default_rng(1)
    x = random.normal(size=(4000, 23))
    y = (random.random(len(x)) < expit(x[:, :3] @ [1, -0.7, 0.5] - 2)).astype(float)
    weights = fit_posterior(x, y, (np.arange(23) > 2).astype(int), [0.05, 0.005], binary=True).weights
    free = LogisticRegression(C=1e6).fit(x, y).coef_[0]
    assert weights[1:4] == pytest.approx(free[:3], abs=0.03)
    assert np.linalg.norm(weights[4:]) < 0.6 * np.linalg.norm(free[3:])


def test_the_hybrid_learns_a_curve_and_an_interaction_that_no_line_can():
    random = np.random.default_rng(2)
    x = random.normal(size=(4000, 3))
    log_odds = x[:, 0] ** 2 + x[:, 1] * x[:, 2] - 2.5
    data = data_of(x, (random.random(len(x)) < expit(log_odds)) * random.integers(1, 6, len(x)))
    form = fit_hybrid(data.take(np.arange(3000)), dict.fromkeys(data.places, 1.0), HYBRID, 0)
    assert np.corrcoef(form.values(x[3000:], [ANY])[0], log_odds[3000:])[0, 1] > 0.9


def test_selection_finds_the_few_features_of_a_wide_table():
    random = np.random.default_rng(3)
    x = random.normal(size=(1200, 600))
    x[random.random(x.shape) < 0.05] = np.nan
    units = 2 * (random.random(len(x)) < expit(1.2 * np.nansum(x[:, [5, 200, 599]], axis=1) - 1))
    chosen = list(select(data_of(x, units), 0, always=["x7"]))
    assert set(chosen[:3]) == {"x5", "x200", "x599"}
    assert "x7" in chosen
    assert len(chosen) < 50
