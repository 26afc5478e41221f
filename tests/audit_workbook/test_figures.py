"""What the audit workbook shows, against pandas, SciPy and statsmodels."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

import xlcalc
from tests.audit_workbook.hospital import hospital
from tests.engines import recalculate
from validation.audit_workbook import flags
from xlcalc.core.site import parse_site


class Shown:
    def __init__(self, table, folder, **options):
        self.path = xlcalc.workbook("audit", folder / "audit.xlsx", cases=table, rows=len(table), **options)
        self.book = openpyxl.load_workbook(self.path, data_only=True, read_only=True)

    def __getitem__(self, name):
        """The rows of a named range that show anything."""
        ((sheet, cells),) = self.book.defined_names[name].destinations
        rows = self.book[sheet][
            cells.replace("$", "") if ":" in cells else f"{cells}:{cells}".replace("$", "")
        ]
        return [[cell.value for cell in row] for row in rows if row[0].value is not None]

    def text(self, sheet):
        return " ".join(str(cell) for row in self.book[sheet].values for cell in row if cell)


@pytest.fixture(scope="module")
def table():
    table = hospital(480)
    metres, male = table.height_cm / 100, table.sex == "male"
    volume = np.where(
        male,
        0.3669 * metres**3 + 0.03219 * table.weight_kg + 0.6041,
        0.3561 * metres**3 + 0.03308 * table.weight_kg + 0.1833,
    )
    return table, volume * (
        table.hb_pre_g_l - table.hb_post_g_l
    ) + 50 * table.rbc_units + table.salvaged_ml * 0.55 / 2.87


@pytest.fixture(scope="module")
def shown(table, tmp_path_factory):
    site = parse_site('name = "Here"\n[audit]\ntarget_txa = 90\ntarget_transfused = 20\nlow_hb_g_l = 125')
    return Shown(table[0], tmp_path_factory.mktemp("audit"), site=site)


def test_the_indicators(table, shown):
    cases = table[0]
    anaemic = cases.hb_pre_g_l < np.where(cases.sex == "male", 130, 120)
    shares = {
        "anaemia": anaemic,
        "hb_under_130": cases.hb_pre_g_l < 125,
        "iron_studies": cases.ferritin_ug_l[anaemic].notna(),
        "iron_treated": cases.iron_given[anaemic & (cases.ferritin_ug_l < 30)] == "yes",
        "txa": cases.txa == "yes",
        "salvage": cases.salvaged_ml > 0,
        "transfused": cases.rbc_units_stay > 0,
        "major_bleeding": (cases.rbc_units_stay > 0) | (cases.hb_post_g_l < 70),
    }
    for key, events in shares.items():
        limits = proportion_confint(events.sum(), len(events), method="wilson")
        assert shown[f"indicator_{key}"][0][:5] == pytest.approx(
            [events.sum(), len(events), events.mean(), *limits]
        )
    assert shown["indicator_units_per_100"][0][2] == pytest.approx(100 * cases.rbc_units_stay.mean())
    assert shown["indicator_crossmatch_ratio"][0][:2] == [
        cases.crossmatched_units.sum(),
        cases.rbc_units_stay.sum(),
    ]
    assert shown["indicator_txa"][0][6:] == [0.9, "not met"]
    assert shown["indicator_transfused"][0][6:] == [0.2, "met"]


def test_observed_against_expected(table, shown):
    cases, balance = table
    expected = balance.groupby([cases.procedure, cases.sex]).transform("mean")
    rows = shown["groups_table"]
    assert shown["mean_hb_balance_g"] == [[pytest.approx(balance.mean())]]
    assert [row[4] for row in rows] == pytest.approx(balance.groupby(cases.surgeon).mean().tolist())
    assert [row[5] for row in rows] == pytest.approx(expected.groupby(cases.surgeon).mean().tolist())
    assert {row[1]: row[7] for row in rows if row[7]} == {"Surgeon 103": "high"}
    assert {row[1]: row[15] for row in rows if row[15]} == {"Surgeon 102": "high"}


def test_two_groups(table, shown):
    cases, balance = table
    first, second = (cases.surgeon == name for name in ("Surgeon 101", "Surgeon 102"))
    welch, difference = (
        stats.ttest_ind(balance[first], balance[second], equal_var=False),
        balance[first].mean() - balance[second].mean(),
    )
    margin = stats.t.ppf(0.975, int(welch.df)) * difference / welch.statistic
    assert shown["compared_loss"][0][4:] == pytest.approx(
        [difference, difference - margin, difference + margin]
    )
    given = cases.rbc_units_stay > 0
    limits = confint_proportions_2indep(given[first].sum(), 80, given[second].sum(), 80, method="newcomb")
    assert shown["compared_rate"][0][5:] == pytest.approx(limits)
    pair = cases.assign(balance=balance, first=first * 1.0)[first | second]
    fitted = smf.ols("balance ~ first + C(procedure):C(sex)", pair).fit()
    assert shown["compared_like"][0][4] == pytest.approx(fitted.params["first"])


def test_codes_hide_every_name_on_the_sheets_that_are_shown(shown):
    read = recalculate("ironcalc", shown.path, {"chosen_names": "codes"})
    for sheet in ("Dashboard", "Groups", "Rates", "Compare", "Checks"):
        cells = [str(read(sheet, row, column)) for row in range(1, 70) for column in range(1, 20)]
        assert not any("Surgeon 1" in cell for cell in cells)
        assert ("Group 3" in cells) == ("Surgeon 103" in shown.text(sheet)) == (sheet != "Dashboard")


def test_a_file_pasted_twice_counts_once_and_odd_names_are_shown(tmp_path):
    cases = hospital(30, groups=2).replace({"Surgeon 101": "Mr Ash", "Surgeon 102": "Ms Birch"})
    cases.loc[[2, 4, 5], "surgeon"] = ["MR. ASH ", "Ash", None]
    shown = Shown(pd.concat([cases, cases], ignore_index=True), tmp_path)
    assert "Operations counted: 30. Repeats left out: 30." in shown.text("Dashboard")
    assert "With no surgeon: 1." in shown.text("Dashboard")
    assert shown["checked_repeats"][:2] == [[37, 7], [38, 8]]
    notes = {row[1]: row[3] for row in shown["checked_groups"]}
    assert list(notes) == ["Mr Ash", "Ms Birch", "Ash"]
    assert "counted here: 2" in notes["Mr Ash"]
    assert "Looks like another" in notes["Ash"]
    assert not notes["Ms Birch"]


def test_unnamed_rows_with_few_values_are_no_repeats(tmp_path):
    cases = pd.DataFrame({"case": None, "surgeon": ["A"] * 12, "rbc_units_stay": [0, 0, 1] * 4})
    assert Shown(cases, tmp_path)["indicator_transfused"][0][:2] == [4, 12]


def test_nobody_is_flagged_on_doubtful_grounds(tmp_path):
    cases = hospital(480)
    bleeder = cases.surgeon == "Surgeon 103"
    spoiled = cases.assign(height_cm=cases.height_cm.mask(bleeder & (cases.index < 150)))
    row = Shown(spoiled, tmp_path)["groups_table"][2]
    assert (row[2], row[3], row[7]) == (80, 55, None)
    assert "missing: 25" in row[10]
    # With only the stay's total, heavy transfusion alone could be the cause of a high loss.
    untimed = cases.drop(columns="rbc_units").assign(rbc_units_stay=6 * (cases.surgeon == "Surgeon 101"))
    assert Shown(untimed, tmp_path)["groups_table"][0][7] is None


def test_past_forty_names_there_is_a_banner(tmp_path):
    shown = Shown(hospital(90, groups=45), tmp_path)
    assert "MORE THAN 40 GROUPS" in shown.text("Groups")
    assert len(shown["groups_table"]) == 40
    assert shown["indicator_txa"][0][1] == 90


def test_alike_groups_are_seldom_flagged():
    random = np.random.default_rng(4)
    assert np.mean([flags(random, (50,) * 40).any(axis=0) for _ in range(15)]) <= 0.004


@pytest.mark.parametrize(("rows", "message"), [(10_001, "up to 10,000"), (5, "at least 8")])
def test_a_wrong_size_is_refused(rows, message, tmp_path):
    with pytest.raises(xlcalc.XlcalcError, match=message):
        xlcalc.workbook("audit", tmp_path / "audit.xlsx", cases=hospital(8), rows=rows)


def test_moving_the_cases_to_a_new_workbook_keeps_its_thresholds_and_targets(table, shown, tmp_path):
    moved = xlcalc.workbook("audit", tmp_path / "moved.xlsx", cases=shown.path, rows=480)
    read = recalculate("ironcalc", moved)
    assert (read("low_hb_g_l"), read("target_txa")) == (125, 90)
    assert read("indicator_hb_under_130") == (table[0].hb_pre_g_l < 125).sum()
