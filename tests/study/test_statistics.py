"""Against scikit-learn and statsmodels, and against what must hold by construction."""

from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import QuantileRegressor
from statsmodels.stats.proportion import proportion_confint

from xlcalc.fitting.sections.classification import flag_scores
from xlcalc.fitting.sections.diagnostics import Diagnostics
from xlcalc.fitting.sections.regression import error_scores
from xlcalc.fitting.size import cases_for_classification, cases_for_regression
from xlcalc.stats import discrimination, scores
from xlcalc.stats.calibration import calibration, calibration_bins
from xlcalc.stats.least_squares import eliminate, least_squares, with_intercept
from xlcalc.stats.quantile import quantile_regression
from xlcalc.stats.robust import mm_regression

seeds = st.integers(0, 10_000)


def line(seed=0, rows=200):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 3)) * [1, 10, 1e5] + [0, 50, 250_000]
    return x, 3 + 2 * x[:, 0] + 1e-5 * x[:, 2] + random.normal(size=rows) * np.exp(x[:, 0] / 3)


def risks(seed, rows=80):
    random = np.random.default_rng(seed)
    p = random.random(rows).round(1)
    return np.append([0, 1], random.random(rows - 2) < p[2:]).astype(float), p


def test_diagnostics_follow_their_definitions():
    x, y = line()
    fit, design = least_squares(x, y), with_intercept(x)
    found = Diagnostics(fit, "abc", np.arange(len(y))).figures
    basis = np.linalg.qr(design)[0]
    leverage, residuals = np.square(basis).sum(1), y - basis @ (basis.T @ y)
    hc3 = np.linalg.norm(np.linalg.pinv(design) * residuals / (1 - leverage), axis=1)
    assert_allclose(fit.pvalues, 2 * stats.t.sf(np.abs(fit.params / hc3), len(y) - 4), rtol=1e-6)
    cooks = (residuals / (1 - leverage)) ** 2 * leverage / (4 * residuals.var(ddof=4))
    assert found["largest_cooks_distance"] == pytest.approx(cooks.max())
    assert found["high_leverage_cases"] == (leverage > 12 / len(y)).sum()
    assert found["breusch_pagan"] == pytest.approx(
        len(y) * metrics.r2_score(residuals**2, basis @ (basis.T @ residuals**2))
    )
    assert_allclose([found["jarque_bera"], found["jarque_bera_p"]], stats.jarque_bera(residuals))
    eigenvalues = np.linalg.eigvalsh(np.corrcoef(x.T))
    assert found["condition_number"] == pytest.approx((eigenvalues[-1] / eigenvalues[0]) ** 0.5)


def test_repeating_a_patient_adds_no_certainty():
    x, y = line()
    patients = np.tile(np.arange(len(y)), 3)
    thrice = least_squares(np.tile(x, (3, 1)), np.tile(y, 3), patients)
    assert_allclose(thrice.bse, least_squares(x, y).HC0_se, rtol=0.01)
    assert scores.standard_error(np.tile(y, 3), patients) == pytest.approx(y.std(ddof=1) / len(y) ** 0.5)


@pytest.mark.parametrize("rows_each", [1, 3])
def test_confidence_intervals_are_as_wide_as_the_scores_vary(rows_each):
    def scored(seed):
        random, patients = np.random.default_rng(seed), np.repeat(np.arange(400), rows_each)
        p, chance, noise = random.beta(1, 3, 400)[patients], *random.random((2, 400))[:, patients]
        y, fit = (chance < p).astype(float), calibration(chance < p, p, patients)
        return [
            discrimination.auroc_with_interval(y, p, patients),
            fit.line[1],
            fit.in_the_large,
            *flag_scores(y == 1, p > 0.3, patients).values(),
            *error_scores(p + noise / 2, p + 0.2, patients).values(),
        ]

    value, low, high = np.array([[astuple(figure) for figure in scored(seed)] for seed in range(300)]).T
    assert_allclose((high - low).mean(1), 2 * 1.96 * value.std(1), rtol=0.16)


@given(seeds, st.sampled_from([1e-12, 1e-6, 0.01]))
def test_a_logistic_fit_ends_on_separated_or_saturated_risks(seed, smallest):
    y, _ = risks(seed, 30)
    found = calibration(y, np.where(y == 1, 1 - smallest, smallest))
    assert np.isnan(found.slope) and not abs(found.in_the_large.value) > 25


def test_elimination_drops_noise_and_repeats_but_not_a_large_scale_predictor():
    x, y = line()
    x = np.column_stack([x, 2 * x[:, 0] + 1, np.ones(len(y))])
    left, dropped = eliminate(x, y, None)
    assert left == [0, 2]
    assert [(column, bool(np.isnan(p))) for column, p in dropped] == [(3, True), (4, True), (1, False)]
    assert eliminate(x, y, None, keep=[1, 3])[0] == [1, 2, 3]


@pytest.mark.parametrize("quantile", [0.05, 0.5, 0.95])
def test_quantile_regression_matches_scikit_learn(quantile):
    x, y = line(rows=201)
    theirs = QuantileRegressor(quantile=quantile, alpha=0).fit(x, y)
    ours = quantile_regression(with_intercept(x), y, quantile)
    assert_allclose(ours, [theirs.intercept_, *theirs.coef_], rtol=1e-6)


def test_mm_regression_withstands_a_third_of_outliers_beside_a_yes_no_column():
    random = np.random.default_rng(1)
    x = np.column_stack([random.normal(size=300), random.random(300) < 0.3])
    y = 1 + x @ [2, 5] + random.normal(0, 0.1, 300)
    x[:100, 0], y[:100] = random.normal(8, 1, 100), -40
    fit = mm_regression(x, y)
    assert_allclose(fit.coefficients, [1, 2, 5], atol=0.05)
    assert not fit.weights[:100].any()


def test_mm_regression_of_an_exact_line():
    x = np.arange(40.0)[:, None]
    assert_allclose(mm_regression(x, 3 + 2 * x[:, 0]).coefficients, [3, 2])


@given(seeds)
def test_classifier_scores_match_scikit_learn_with_ties(seed):
    y, p = risks(seed)
    flagged = p >= 0.5
    counts = discrimination.confusion(y, flagged)
    assert discrimination.auroc(y, p) == pytest.approx(metrics.roc_auc_score(y, p))
    assert discrimination.aucpr(y, p) == pytest.approx(metrics.average_precision_score(y, p))
    assert flag_scores(y == 1, flagged, np.arange(len(y)))["F1"].value == pytest.approx(
        metrics.f1_score(y, flagged)
    )
    assert counts.f2 == pytest.approx(metrics.fbeta_score(y, flagged, beta=2))
    assert counts.mcc == pytest.approx(metrics.matthews_corrcoef(y, flagged))


@given(seeds)
def test_thresholds_are_the_best_of_all(seed):
    y, p = risks(seed)
    everywhere = [discrimination.confusion(y, p >= threshold) for threshold in np.unique(p)]
    for_f2 = discrimination.confusion(y, p >= discrimination.threshold_for_f(y, p))
    balanced = discrimination.confusion(y, p >= discrimination.balanced_threshold(y, p))
    assert for_f2.f2 == pytest.approx(max(counts.f2 for counts in everywhere))
    gaps = [abs(counts.sensitivity - counts.specificity) for counts in (balanced, *everywhere)]
    assert gaps[0] == pytest.approx(min(gaps))


def test_a_threshold_keeps_its_sensitivity_on_new_events():
    # For uniform risks, the share of new events flagged is 1 − threshold.
    draws = np.random.default_rng(0).random((3000, 49))
    thresholds = [discrimination.threshold_for_sensitivity(np.ones(49), p, 0.96) for p in draws]
    assert 1 - np.mean(thresholds) == pytest.approx(0.96, abs=0.002)


def test_worked_scores():
    y, p = np.array([1.0, 1, 0, 0]), np.array([0.9, 0.1, 0.3, 0.1])
    assert discrimination.net_benefit(y, p, np.array([0.2])) == pytest.approx((1 - 0.25) / 4)
    losses, low, high = np.array([5.0, 12, -1]), np.zeros(3), np.full(3, 10.0)
    assert scores.coverage(losses, low, high) == pytest.approx(1 / 3)
    assert scores.interval_score(losses, low, high) == pytest.approx(10 + 20 * (2 + 1) / 3)
    assert error_scores(y, p)["r_squared"].value == pytest.approx(metrics.r2_score(y, p))
    assert error_scores(y, p)["explained_variance"].value == pytest.approx(
        metrics.explained_variance_score(y, p)
    )
    assert_allclose(calibration_bins(y, p, 2), [[0.1, 0.6], [0.5, 0.5], [2, 2]])


def test_undefined_scores_are_not_numbers():
    assert np.isnan(discrimination.auroc(np.zeros(4), np.arange(4.0)))
    assert np.isnan(calibration([0, 1, 0, 1], [0.3] * 4).slope)
    assert np.isnan(calibration([0, 0, 1, 1], [0.1, 0.2, 0.8, 0.9]).slope)


def test_a_share_has_wilsons_interval():
    share = scores.share_with_interval(np.arange(50) < 45)
    assert_allclose([share.low, share.high], proportion_confint(45, 50, method="wilson"), atol=1e-6)


@pytest.mark.parametrize(("patients", "rows_each"), [(500, 1), (500, 4), (60_000, 1)])
def test_the_bootstrap_resamples_patients(patients, rows_each):
    values = np.repeat(np.random.default_rng(0).normal(size=patients), rows_each)
    found = scores.with_interval(np.mean, values, patients=np.repeat(np.arange(patients), rows_each))
    assert found.high - found.low == pytest.approx(2 * 1.96 / patients**0.5, rel=0.15)


def test_sample_sizes_meet_their_criteria():
    cases, terms, adjusted = cases_for_regression(25, 0.2), 25, 0.2

    def shrinkage(n):
        return 1 + (terms - 2) / (n * np.log((1 - adjusted) * (n - terms - 1) / (n - 1)))

    assert shrinkage(cases - 1) < 0.9 <= shrinkage(cases)
    assert cases_for_regression(1, 0.6) == 235
    assert cases_for_classification(1, 0.5, 0.9) == 385
    assert cases_for_classification(20, 0.05, 0.7) > cases_for_classification(20, 0.05, 0.9) > 385
