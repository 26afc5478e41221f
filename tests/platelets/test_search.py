from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from optuna.distributions import FloatDistribution

from xlcalc import XlcalcError
from xlcalc.fitting.data import Data, Feature
from xlcalc.fitting.family import Family
from xlcalc.tasks.platelets.fitting.recipes import Arm, arms
from xlcalc.tasks.platelets.fitting.search import Budget, search
from xlcalc.tasks.platelets.fitting.upsampling import upsampled


@pytest.fixture
def windows():
    random = np.random.default_rng(0)
    x = random.random((600, 3))
    x[::7, 2] = np.nan
    features = tuple(map(Feature, "abc"))
    return Data(x, features, (x[:, 0] > 0.85).astype(float), np.arange(600) // 4, classes=2)


def _cut(data, settings, seed):
    return SimpleNamespace(predict=lambda x: (x[:, 0] > settings["cut"]).astype(float))


CUT = Arm(Family("cut", "Cut", _cut), True, {"cut": FloatDistribution(0, 1)}, ({"cut": 0.5},))


def tried(data, trials, store=None, seconds=None):
    return search({CUT: data}, Budget.of(trials, seconds), 0, store)[0]


def test_the_search_finds_the_cut_and_prunes_poor_trials(windows):
    found = tried(windows, 30)
    assert found.ranked[0].params["cut"] == pytest.approx(0.85, abs=0.04)
    assert len(found.trials) == 30 > len(found.ranked)


def test_a_resumed_search_equals_an_unbroken_one(windows, tmp_path):
    store = tmp_path / "tuning 100%.db"
    tried(windows, 4, store)
    resumed = tried(windows, 7, store)
    assert resumed.resumed == 4 and [path.name for path in tmp_path.iterdir()] == [store.name]
    assert [trial.params for trial in resumed.trials] == [trial.params for trial in tried(windows, 7).trials]
    assert tried(replace(windows, y=1 - windows.y), 1, store).resumed == 0


def test_another_file_is_not_taken_for_a_store(windows, tmp_path):
    (other := tmp_path / "cases.csv").write_text("a,b\n1,2\n" * 50)
    with pytest.raises(XlcalcError, match="--resume"):
        tried(windows, 1, other)
    assert other.read_text() == "a,b\n1,2\n" * 50


def test_with_no_time_one_trial_still_ends(windows):
    assert len(tried(windows, None, seconds=1e-9).ranked) == 1


@pytest.mark.parametrize("method", ["noise", "smote"])
def test_upsampling_balances_with_windows_like_the_transfused(windows, method):
    balanced = upsampled(windows, method, seed=0)
    added = balanced.x[len(windows) :]
    assert balanced.y.mean() == pytest.approx(0.5, abs=0.01)
    np.testing.assert_array_equal(balanced.x[: len(windows)], windows.x)
    assert added[:, 0].min() > 0.82 and len(np.unique(added[:, 0])) > 0.9 * len(added)


def test_made_up_windows_keep_a_flag_exactly(windows):
    x = np.column_stack([windows.x, windows.x[:, 0] > 0.3, windows.x[:, 0] < 0.3]).astype(np.float32)
    added = upsampled(replace(windows, x=x), "smote", seed=0).x[len(windows) :]
    assert np.abs(added[:, 3:] - [1, 0]).max() < 1e-12


def test_made_up_windows_do_not_count_as_patients_on_export(windows):
    forest = arms("forest")[0]
    fitted = forest.family.fit(windows, {**forest.first_tries[1], "n_estimators": 5}, 0)
    assert fitted.data is windows
    assert fitted.export().predict(np.array([[0.95, 0.5, np.nan], [0.1, 0.5, 0.5]])).round().tolist() == [
        1,
        0,
    ]
