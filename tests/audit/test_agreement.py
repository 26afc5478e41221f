import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import xlcalc
from xlcalc.stats.agreement import agreement
from xlcalc.stats.intervals import median_interval, share_interval
from xlcalc.stats.overdispersion import ratio_funnel


@pytest.fixture(scope="module")
def reference(data):
    folder = data / "reference"
    expected = json.loads((folder / "expected.json").read_text())
    return lambda name, file: (pd.read_csv(folder / file), expected[name])


def test_pefr(reference):
    table, expected = reference("pefr_1986", "pefr_1986.csv")
    exact = expected["recomputed"]
    found = xlcalc.agree(table, "wright1", "mini1")
    assert (found.bias, found.sd) == approx((exact["bias"], exact["sd"]))
    assert [found.lower, found.upper] == approx(exact["limits_196"])
    assert found.bias_ci == approx(exact["bias_ci95"])
    assert found.upper_ci == approx(exact["upper_limit_ci95_noncentral_t"])
    as_printed = agreement(table.wright1, table.mini1, sds=2)
    assert as_printed.lower_ci_1986 == approx(exact["lower_limit_ci95_1986"])
    assert as_printed.upper_ci_1986 == approx(exact["upper_limit_ci95_1986"])
    for meter in ("mini", "wright"):
        repeats = agreement(table[f"{meter}1"], table[f"{meter}2"], sds=2)
        assert repeats.repeatability == approx(exact[f"repeatability_{meter}"])


def test_milk_fat(reference):
    table, expected = reference("milk_fat_1999", "milk_fat_1999.csv")
    found = xlcalc.agree(table, "trig", "gerber")
    line = found.trend
    figures = {"intercept": line.intercept, "slope": line.slope.value, "residual_sd": line.residual_sd}
    assert {"n": found.n, **figures} == approx(expected["recomputed"])
    assert any("regression-based" in finding for finding in found.findings)


def test_medpar(reference):
    table, expected = reference("medpar_funnel", "medpar_by_provider.csv")
    shmi, found = expected["recomputed"]["shmi"], ratio_funnel(table.observed, table.expected)
    assert tuple(vars(found.dispersion).values()) == approx((shmi["n_used"], shmi["phi"], shmi["tau2"]))
    assert list(table.provider[found.outside].astype(str)) == shmi["outliers_998_unadjusted"]
    assert list(table.provider[found.outside_widened].astype(str)) == shmi["outliers_998_adjusted"]


def test_intervals_cover_the_truth():
    random, covered = np.random.default_rng(0), np.zeros(3)
    for _ in range(400):
        truth = random.normal(0, 2, 40)
        found = agreement(truth + random.normal(1, 1, 40), truth + random.normal(0, 1, 40))
        median = median_interval(random.lognormal(0, 1, 25))
        covered += [
            found.concordance.low < 8 / 11 < found.concordance.high,
            found.upper_ci[0] < 1 + 1.96 * 2**0.5 < found.upper_ci[1],
            median.low < 1 < median.high,
        ]
    assert covered / 400 == approx([0.95] * 3, abs=0.03)


def test_the_result_in_python():
    result = xlcalc.agree(pd.DataFrame({"a": [1, 2, 4, 8, 9], "b": [2, 2, 3, 6, 7]}), "a", "b")
    assert len(repr(result)) < 700 and "<table" in result._repr_html_()
    assert result.tables["a minus b"]["Value"][0] == approx(0.8)


def test_wilson_interval_as_newcombe_prints_it():
    assert tuple(vars(share_interval(81, 263)).values()) == approx((0.308, 0.2553, 0.3662), abs=1e-4)


def test_regression_limits_widen_with_the_scatter():
    random = np.random.default_rng(0)
    size = random.uniform(10, 100, 4000)
    noise = random.normal(0, 0.05 * size)
    lower, upper = agreement(size + noise, size - noise).regression_limits(np.array([20.0, 90.0]))
    assert (upper - lower) / 2 == approx(1.96 * 0.1 * np.array([20, 90]), rel=0.1)


@given(st.lists(st.tuples(st.integers(1, 999), st.integers(1, 999)), min_size=3, max_size=30), st.booleans())
def test_swapping_the_columns_mirrors_the_limits(pairs, log):
    a, b = zip(*pairs, strict=True)
    one, other = agreement(a, b, log=log), agreement(b, a, log=log)
    assert (one.bias, one.lower, *one.lower_ci) == approx(
        (-other.bias, -other.upper, *-np.array(other.upper_ci[::-1]))
    )


@pytest.fixture
def pairs(tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_text("=a,b,zero\n2,1,0\n8,2,1\n32,4,1\nn/a,5,1\n")
    return path


def test_command_with_logs(command, pairs, tmp_path):
    done = command(
        "agree", pairs, "=a", "b", "--log", "-o", tmp_path / "a.xlsx", "--json", tmp_path / "a.json"
    )
    found = json.loads((tmp_path / "a.json").read_text())
    assert done.status == 0 and "4.000" in done.out and "1 row" in done.out
    assert (found["n"], found["sd"], found["ratios"]["bias"]["value"]) == approx((3, np.log(2), 4))
    assert "differences" not in found
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert not [cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]
    assert len(book["Agreement"]._charts) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(("b", "B"), "two different"), (("b", "zero", "--log"), "above 0"), (("b", "c"), "no column")],
)
def test_refusals(command, pairs, tmp_path, arguments, message):
    done = command("agree", pairs, *arguments, "-o", tmp_path / "a.xlsx")
    assert done.status == 2 and message in done.err and not (tmp_path / "a.xlsx").exists()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("b", [[1, 2, 3, 4], [5, 5, 5, 5], [2, 3, 4, 5], [4, 3, 2, 1]])
def test_degenerate_columns_still_give_a_report(tmp_path, b):
    found = xlcalc.agree(pd.DataFrame({"a": [1, 2, 3, 4], "b": b}), "a", "b", tmp_path / "a.xlsx")
    assert found.bias == approx(2.5 - np.mean(b)) and "nan" not in " ".join(found.findings)
