import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from validation.audit_cohorts import lognormal
from xlcalc import XlcalcError
from xlcalc.stats import benchmark as notes
from xlcalc.stats.benchmark import benchmark
from xlcalc.stats.case_mix import categories, curve, term
from xlcalc.stats.noise import EventNoise
from xlcalc.stats.two_groups import adjusted, risk_difference, welch

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def cohort(sizes, shifts=0, seed=0):
    random, codes = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    values = lognormal(random, 115, 40, len(codes)) + np.broadcast_to(shifts, len(sizes))[codes]
    return values, codes.astype(str).astype(object), random


def flags(result):
    return {group.group: group.flag for group in result.groups if group.flag != "none"}


def test_difference_is_the_regression_coefficient_with_outliers_set_aside():
    values, labels, random = cohort([40, 50, 60, 70, 30], [90, 0, 0, 0, 0])
    kind = random.integers(0, 3, len(values))
    values += 25 * kind
    found = benchmark(values, labels, [categories("kind", kind.astype(str))])
    assert flags(found) == {"0": "high"}
    for group in found.groups:
        own = {"0": labels == "0", group.group: labels == group.group}
        design = np.column_stack([np.eye(3)[kind], *own.values()])
        assert group.difference.value == approx(np.linalg.lstsq(design, values)[0][-1])


def test_a_large_outlier_does_not_drag_the_centre():
    assert flags(benchmark(*cohort([400, 50, 50, 50], [50, 0, 0, 0])[:2])) == {"0": "high"}


def test_two_outliers_among_a_handful_are_not_taken_for_overdispersion():
    found = benchmark(*cohort([60] * 8, [45, -45, 0, 0, 0, 0, 0, 0])[:2])
    assert flags(found) == {"0": "high", "1": "low"}
    assert found.dispersion.p < 0.001 < found.dispersion_unflagged.p and not found.between_sd


def test_two_small_outliers_among_four_leave_the_large_groups_as_the_reference():
    values, labels, _ = cohort([60, 80, 400, 500], [50, 40, 0, 0])
    found = benchmark(values, labels)
    assert flags(found) == {"0": "high", "1": "high"}
    assert found.groups[2].difference.value == approx(
        values[labels == "2"].mean() - values[labels == "3"].mean()
    )


def test_overdispersion_among_many_widens_the_limits_but_leaves_a_true_outlier():
    shifts = np.r_[80, np.random.default_rng(1).normal(0, 12, 79)]
    found = benchmark(*cohort([150] * 80, shifts)[:2])
    assert found.between_sd == approx(12, rel=0.25) and flags(found) == {"0": "high"}


@pytest.mark.parametrize("third", [None, "", "tiny"])
def test_of_two_groups_neither_is_the_outlier(third):
    values, labels, _ = cohort([200, 200], [40, 0])
    if third is not None:
        labels[[0, 399] if third else slice(None, None, 3)] = third
    assert not flags(benchmark(values, labels))


def test_a_small_group_is_shown_but_never_flagged():
    small = benchmark(*cohort([9, 60, 60, 60], [200, 0, 0, 0])[:2])
    assert not flags(small) and small.groups[0].note == notes.TOO_SMALL and small.groups[0].mean.value > 250
    assert flags(benchmark(*cohort([10, 60, 60, 60], [200, 0, 0, 0])[:2])) == {"0": "high"}


def test_one_major_bleed_flags_nobody():
    values, labels, _ = cohort([10, 12, 15, 100, 200])
    values[0] = 1500
    assert not flags(benchmark(values, labels))


@pytest.mark.parametrize("shared", [0, 1])
def test_a_group_with_its_own_procedure_is_not_judged(shared):
    values, labels, _ = cohort([60] * 4, [100, 0, 0, 0])
    procedure = np.where(np.arange(240) < 60 + shared, "liver", "hip")
    found = benchmark(values, labels, [categories("procedure", procedure)])
    assert not flags(found) and found.groups[0].note == notes.INSEPARABLE
    assert not found.groups[0].difference.known and found.groups[1].difference.known


def test_limits_hold_for_very_skewed_small_groups():
    random, labels = np.random.default_rng(0), np.repeat(np.arange(300), 10).astype(str)
    found = [benchmark(lognormal(random, 100, 100, 3000), labels) for _ in range(12)]
    # Normal limits would flag about 40 of these 3,600 groups.
    assert sum(len(flags(one)) for one in found) <= 14
    low, high = found[0].groups[0].limits
    assert high > -1.5 * low


@pytest.mark.parametrize(
    ("n", "risk"), [(10, 0.01), (10, 0.2), (30, 0.05), (50, 0.5), (400, 0.02), (20, 0.9)]
)
def test_event_limits_against_the_exact_binomial(n, risk):
    from scipy.special import bdtr

    noise = EventNoise(np.array([risk]))
    moments = np.sqrt(noise.variance / n), noise.third / n**2, np.array([1 / n])
    low, high = (n * (risk + noise.limit(chance, *moments)[0]) for chance in (0.001, 0.999))
    counts = np.arange(n + 1)
    chances = np.diff(bdtr(counts, n, risk), prepend=0)
    assert max(chances[counts < low].sum(), chances[counts > high].sum()) <= 0.001
    assert chances[(counts < low + 2) | (counts > high - 2)].sum() > 0.001


@settings(max_examples=25)
@given(st.lists(st.integers(1, 40), min_size=1, max_size=7), st.integers(0, 99), st.booleans())
def test_flags_agree_with_the_chart_and_ignore_row_order(sizes, seed, events):
    values, labels, random = cohort(sizes, np.resize([70, 0, 0], len(sizes)), seed)
    values, age = (values > 150).astype(float) if events else values, random.normal(60, 9, len(values))
    found = benchmark(values, labels, [curve("age", age)], events=events)
    assert flags(found) == flags(
        benchmark(values[::-1], labels[::-1], [curve("age", age[::-1])], events=events)
    )
    for group in found.groups:
        if group.flag != "none":
            limit = np.interp(group.position, found.curves[0], found.curves[4 if group.flag == "high" else 1])
            assert group.n >= 10 and group.difference.value / limit > 0.99


def test_identical_values_flag_nobody():
    found = benchmark(np.full(90, 100.1), np.repeat(list("abc"), 30))
    assert {group.note for group in found.groups} == {notes.NO_VARIATION}


def test_an_identifier_is_no_group():
    with pytest.raises(XlcalcError, match="identifier"):
        benchmark(np.ones(1001), np.arange(1001).astype(str))


@pytest.mark.parametrize(("name", "is_amount"), [("OPS code", False), ("procedure", False), ("bmi", True)])
def test_numbers_may_be_codes(name, is_amount):
    numbers = np.arange(200.0) % 50
    assert (term(name, numbers.astype(str), numbers).codes is None) == is_amount


def test_two_groups_against_statsmodels():
    from statsmodels.regression.linear_model import OLS
    from statsmodels.stats.proportion import confint_proportions_2indep
    from statsmodels.stats.weightstats import CompareMeans

    values, labels, random = cohort([30, 55], [20, 0])
    first, kind = labels == "0", random.integers(0, 3, 85)
    plain = welch(values, first).estimate
    theirs = CompareMeans.from_data(values[first], values[~first]).tconfint_diff(usevar="unequal")
    assert (plain.low, plain.high) == approx(theirs)
    ours = adjusted(values, first, [categories("kind", kind.astype(str))])
    fit = OLS(values, np.column_stack([first, np.eye(3)[kind]])).fit(cov_type="HC3", use_t=True)
    assert (ours.estimate.low, ours.estimate.high, ours.p) == approx((*fit.conf_int()[0], fit.pvalues[0]))
    events = (values > 130).astype(float)
    risk = risk_difference(events, first)
    theirs = confint_proportions_2indep(events[first].sum(), 30, events[~first].sum(), 55, method="newcomb")
    assert (risk.low, risk.high) == approx(theirs)
