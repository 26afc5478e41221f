"""Published results, and those of R, on public data."""

import json

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from xlcalc.stats.calibration import calibration
from xlcalc.stats.discrimination import auroc
from xlcalc.stats.least_squares import least_squares
from xlcalc.stats.robust import mm_regression


@pytest.fixture
def reference(data):
    def load(name):
        expected = json.loads((data / "reference" / "expected.json").read_text())[name]
        return pd.read_csv(data / "reference" / expected["data"]).to_numpy(float), expected

    return load


def test_longley(reference):
    table, expected = reference("longley")
    fit, nist = least_squares(table[:, 1:], table[:, 0]), expected["published"]
    assert_allclose(fit.params, nist["coef"], rtol=1e-10)
    assert_allclose(fit.model.fit().bse, nist["se"], rtol=1e-10)
    assert_allclose([fit.scale**0.5, fit.rsquared], [nist["residual_sd"], nist["r_squared"]], rtol=1e-10)


def test_stackloss_least_squares(reference):
    table, expected = reference("stackloss_ols")
    fit, r = least_squares(table[:, :3], table[:, 3]), expected["recomputed"]
    assert_allclose(fit.params, list(r["coef"].values()), rtol=1e-10)
    assert_allclose(fit.scale**0.5, r["sigma"], rtol=1e-10)
    assert_allclose(fit.bse, list(r["se_hc3"].values()), rtol=1e-10)
    assert_allclose(fit.HC0_se, list(r["se_hc0"].values()), rtol=1e-10)
    limits = [(row["lwr"], row["upr"]) for row in r["prediction_90_rows_1_to_3"]]
    assert_allclose(fit.model.fit().get_prediction().conf_int(obs=True, alpha=0.1)[:3], limits, rtol=1e-10)


@pytest.mark.parametrize("seed", range(4))
def test_stackloss_mm_matches_lmrob(reference, seed):
    table, expected = reference("stackloss_mm")
    fit, lmrob = mm_regression(table[:, :3], table[:, 3], seed), expected["recomputed"]
    assert_allclose(fit.coefficients, list(lmrob["coef"].values()), rtol=1e-5)
    assert_allclose(fit.s_coefficients, list(lmrob["s_coef"].values()), rtol=1e-5)
    assert_allclose(fit.scale, lmrob["scale"], rtol=1e-5)
    assert_allclose(fit.weights, lmrob["weights"], atol=1e-5)


def test_pima_calibration(reference):
    table, expected = reference("pima_validation")
    risk, event = table.T
    found = calibration(event, risk)
    ours = {
        "C (ROC)": auroc(event, risk),
        "Brier": found.brier.value,
        "Intercept": found.line[0].value,
        "Slope": found.slope,
        "calibration_in_the_large_offset": found.in_the_large.value,
        "Emax": found.e_max,
        "E90": found.e_90,
        "Eavg": found.e_average,
        "S:z": found.spiegelhalter_z,
    }
    assert ours == pytest.approx({name: expected["recomputed"][name] for name in ours}, abs=1e-8)
