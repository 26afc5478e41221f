import numpy as np
import pandas as pd
import pytest

from xlcalc.tasks.platelets.fitting import demand


def series(units, listed=0.0):
    return pd.DataFrame({"listed": listed, "units": units, "others": units - listed}, dtype=float)


def test_others_are_the_mean_of_eight_same_weekdays():
    units = np.arange(100.0) + 2
    last = demand.project(series(units, listed=2)).iloc[-1]
    others = np.mean([92, 85, 78, 71, 64, 57, 50, 43])
    assert (last["others_expected"], last["expected"], last["same_weekday"]) == (
        others,
        others + 2,
        others + 2,
    )


def test_a_forecast_uses_no_day_that_was_not_yet_over():
    units = np.random.default_rng(0).poisson(20, 120).astype(float)
    changed = np.where(np.arange(120) > 100 - 3, 500, units)
    one, other = (
        demand.project(series(values)).loc[:100, ["expected", "low", "high"]] for values in (units, changed)
    )
    assert one.loc[100].notna().all()
    pd.testing.assert_frame_equal(one, other)


@pytest.mark.parametrize(("mean", "spread"), [(4, 0.05), (30, 0.3)])
def test_the_range_holds_nine_days_in_ten(mean, spread):
    random = np.random.default_rng(1)
    units = random.poisson(mean * random.lognormal(0, spread, 4000))
    assert 0.87 <= demand.backtest(demand.project(series(units)).dropna()).coverage <= 0.93


def test_the_range_holds_on_a_real_hospitals_daily_use(data):
    units = pd.read_csv(data / "stanford-platelets/day3_data.csv")["plt.used"].to_numpy()
    tested = demand.backtest(demand.project(series(units)).dropna())
    assert tested.days > 800 and 0.85 <= tested.coverage <= 0.95
