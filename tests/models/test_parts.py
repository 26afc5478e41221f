"""Each primitive against NumPy and SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax

from xlcalc.models import Affine, Curve, Impute, LookupPart, ModelError, Scale, Trees, formula, predict, ref

EXPECTED = {
    "identity": lambda sums: sums,
    "relu": lambda sums: sums.clip(0),
    "tanh": np.tanh,
    "logistic": expit,
    "cos": np.cos,
    "exp": np.exp,
    "softmax": lambda sums: softmax(sums, axis=0),
}


def given_by(part, **values):
    return np.array(list(predict([part], values, part.gives).values()))


@pytest.mark.parametrize("activation", EXPECTED)
@pytest.mark.parametrize("size", [3, 15], ids=["labelled", "table"])
def test_affine(activation, size):
    random = np.random.default_rng(size)
    weights, bias, x = (
        random.normal(size=(size, size)),
        random.normal(size=size),
        random.normal(size=(size, 9)),
    )
    x[1, 4] = np.nan
    reads, gives = ([f"{letter}{number}" for number in range(size)] for letter in "xy")
    ours = given_by(Affine(reads, gives, weights, bias, activation), **dict(zip(reads, x, strict=True)))
    np.testing.assert_allclose(ours, EXPECTED[activation](weights @ x + bias[:, None]), rtol=1e-10)
    assert np.isnan(ours[:, 4]).all()


@pytest.mark.parametrize("size", [2, 20], ids=["labelled", "table"])
def test_impute_then_scale(size):
    raw, filled, scaled = ([f"{letter}{number}" for number in range(size)] for letter in "xyz")
    parts = [Impute(raw, filled, np.arange(size)), Scale(filled, scaled, np.full(size, 2), np.arange(size))]
    results = predict(parts, dict.fromkeys(raw, np.array([np.nan, 5])), scaled)
    assert [result.tolist() for result in results.values()] == [[3 * n, 10 + n] for n in range(size)]


def test_lookup():
    ours = given_by(
        LookupPart(["x"], ["y"], [1, 2, 5], [[10], [20], [50]], [-1]), x=[0, 1, 2, 3, 5, 9, np.nan]
    )
    np.testing.assert_array_equal(ours[0], [-1, 10, 20, -1, 50, -1, np.nan])


@given(st.lists(st.integers(-50, 50), min_size=1, max_size=8, unique=True), st.floats(-9, 9))
def test_curve(tenths, value):
    x = np.sort(tenths) / 10
    ours = given_by(Curve(["x"], ["y"], x, np.sin(x)), x=[value, *x, np.nan])[0]
    np.testing.assert_allclose(ours[:-1], np.interp([value, *x], x, np.sin(x)), atol=1e-8)
    assert np.isnan(ours[-1])


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(1, 9)), min_size=1, max_size=20))
def test_weighted_median_of_trees(votes):
    values, weights = np.array(votes).T
    none = np.full(len(votes), -1)
    trees = Trees(["x"], ["y"], none, 0 * none, none, none, values[:, None], [0], weights)
    repeated = np.sort(np.repeat(values, weights))
    assert given_by(trees, x=[0.0]).item() == repeated[(len(repeated) - 1) // 2]


def test_a_tree_takes_its_cut_left_and_gives_nothing_for_a_blank():
    stump = Trees(["x"], ["y"], [0, -1, -1], [0.3, 0, 0], [1, -1, -1], [2, -1, -1], [[0], [1], [2]], [10])
    np.testing.assert_array_equal(given_by(stump, x=[0.3, 0.30000000001, np.nan])[0], [11, 12, np.nan])


def test_only_the_features_of_what_is_wanted_are_needed():
    parts = [formula("double", 2 * ref("a")), formula("half", ref("b") / 2), formula("one", 1)]
    assert predict(parts, {"a": [1, 2]}, ["double"])["double"].tolist() == [2, 4]
    assert predict(parts, {"a": [1, 2]}, ["one"])["one"].tolist() == [1, 1]
    with pytest.raises(ModelError, match="needs values for b"):
        predict(parts, {"a": [1, 2]}, ["half"])
