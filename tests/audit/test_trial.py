import zipfile

import numpy as np
import pytest
from pytest import approx

import xlcalc
from validation.audit_cohorts import alike_surgeons

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture
def trial():
    random = np.random.default_rng(7)
    cases = alike_surgeons(random, [90, 100, 80], [0, -30, -10])
    arms = cases.pop("surgeon").map(
        {"Surgeon 1": "Saline", "Surgeon 2": "High dose", "Surgeon 3": "Low dose"}
    )
    return cases.assign(
        arm=arms,
        pain=random.integers(0, 11, 270),
        dvt=random.choice(["Yes", "no", "N", None], 270),
        hours_post=72,
    )


def test_each_arm_against_the_reference(trial, tmp_path):
    from statsmodels.stats.contingency_tables import Table2x2
    from statsmodels.stats.weightstats import CompareMeans

    result = xlcalc.audit(trial, tmp_path / "r.xlsx", by="arm", reference="saline", outcome="pain,dvt")
    pain, dvt, *losses = result.trial.outcomes
    assert [one.scale.key for one in losses] == ["hb_balance_g", "hb_balance_ml", "hb_loss_g"]
    control = trial[trial["arm"] == "Saline"]
    for name in ("High dose", "Low dose"):
        arm = trial[trial["arm"] == name]
        found = pain.effects[name].unadjusted.estimate
        theirs = CompareMeans.from_data(arm["pain"], control["pain"]).tconfint_diff(usevar="unequal")
        assert (found.low, found.high) == approx(theirs)
        table = Table2x2(
            [[(own["dvt"] == "Yes").sum(), own["dvt"].isin(["no", "N"]).sum()] for own in (arm, control)]
        )
        ratio = dvt.effects[name].ratio
        assert (ratio.value, ratio.low, ratio.high) == approx((table.riskratio, *table.riskratio_confint()))
        weight = next(row for row in result.trial.baseline if row.label == "Weight, kg")
        one, other = arm["weight_kg"], control["weight_kg"]
        assert weight.standardised[name] == approx(
            (one.mean() - other.mean()) / np.sqrt((one.var() + other.var()) / 2)
        )
    assert [group["mean"] for group in result.groups] == approx(trial.groupby("arm")["pain"].mean().tolist())
    assert "postoperative day 3" in result.methods and "“Saline” (n = 90) as the reference" in result.methods
    with zipfile.ZipFile(tmp_path / "r.xlsx") as package:
        assert b"<c:errBars>" in package.read("xl/charts/chart2.xml")


@pytest.mark.parametrize("names", [("before", "after"), ("Placebo", "Active"), ("no", "yes"), ("0", "1")])
def test_of_two_groups_the_control_is_the_reference(trial, names):
    from statsmodels.formula.api import ols

    two = trial[:190].assign(arm=np.repeat(names, [90, 100]))
    result = xlcalc.audit(two, by="arm", adjust="procedure")
    assert result.trial.reference == names[0]
    table = xlcalc.calc(two).assign(treated=two["arm"] == names[1])
    fit = ols("hb_balance_g ~ treated + procedure + sex", table).fit(cov_type="HC3", use_t=True)
    found = result.trial.outcomes[0].effects[names[1]].adjusted.estimate
    assert [found.low, found.high] == approx(fit.conf_int().loc["treated[T.True]"].tolist())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reference": "Saline"}, "needs `by`"),
        ({"by": "arm", "reference": "Placebo"}, "Choose from: High dose"),
        ({"outcome": "procedure"}, "neither numbers nor yes and no"),
        ({"outcome": "single_unit"}, "needs a lab list"),
        ({"start": "01/07/2025"}, "year first"),
        ({"start": "2031-01-01"}, "the file covers"),
        ({"start": "2031-01-01", "end": "2031-02-01"}, "no operation from"),
    ],
)
def test_what_cannot_be_compared(trial, options, message):
    with pytest.raises(xlcalc.XlcalcError, match=message):
        xlcalc.audit(trial, **options)
