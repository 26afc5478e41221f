from io import StringIO

import pandas as pd
import pytest

import xlcalc
from tests.hb_loss.worked import CASES, OUTPUTS
from xlcalc.tasks.hb_loss.example import simulate


def test_worked_cases_through_the_command(command, tmp_path):
    pd.DataFrame([inputs for inputs, _, _ in CASES]).to_csv(tmp_path / "cases.csv", index=False)
    results = pd.read_csv(StringIO(command("calc", tmp_path / "cases.csv").out))
    for (_, row), (_, status, expected) in zip(results.iterrows(), CASES, strict=True):
        assert list(row[list(OUTPUTS)]) == pytest.approx(expected, abs=0.05)
        assert row.status == status


def test_zurich_cohort(command, data):
    results = pd.read_csv(StringIO(command("calc", data / "zurich-postpartum" / "cases.csv").out))
    error = results.hb_loss_g - results.measured_loss_ml * results.hb_pre_g_l / 1000
    assert error.count() == 1301
    assert (error.abs().mean(), error.mean()) == pytest.approx((24.1, 6.2), abs=0.05)


def test_cardiac_cases_in_g_dl_with_salvage(data):
    results = xlcalc.calc(data / "mimic-iv-demo" / "cardiac_cases.csv")
    assert results.hb_loss_g.count() == 18
    first = 61.767 + (0.165 * 1.6**3 + 0.015 * 60.3 + 0.272) * (143 - 77) + 600 * 0.55 / 2.87
    assert results.hb_loss_g[0] == pytest.approx(first)


def test_the_simulated_cohort_has_the_papers_summary_figures():
    cohort = simulate(20_000)
    quartiles = cohort.select_dtypes("number").quantile([0.25, 0.5, 0.75])
    assert list(quartiles.height_cm) == pytest.approx([170, 178, 184], abs=1)
    assert list(quartiles.weight_kg) == pytest.approx([67, 79, 89], abs=2)
    assert list(quartiles.age) == pytest.approx([24, 28, 40], abs=2)
    assert list(quartiles.measured_hb_loss_g) == pytest.approx([88, 113, 141], abs=3)
    assert cohort.measured_hb_loss_g.between(29, 233).all()
    assert (cohort.sex == "M").mean() == pytest.approx(2 / 3, abs=0.01)
    error = xlcalc.calc(cohort).hb_loss_g - cohort.measured_hb_loss_g
    assert error.abs().mean() == pytest.approx(19.6, abs=1)
    assert 1 - error.var() / cohort.measured_hb_loss_g.var() == pytest.approx(0.532, abs=0.02)


def test_demo_writes_files_labelled_as_simulated(command, tmp_path):
    done = command("demo", tmp_path / "new")
    assert done.status == 0, done.err
    kinds = (
        "audit.xlsx",
        "cases.csv",
        "hospital-labs.csv",
        "hospital-transfusions.csv",
        "hospital.csv",
        "results.xlsx",
        "workbook.xlsx",
    )
    assert sorted(path.name for path in (tmp_path / "new").iterdir()) == [
        f"simulated-{kind}" for kind in kinds
    ]
    patient = pd.read_excel(tmp_path / "new" / "simulated-workbook.xlsx", engine="calamine", header=None)
    assert "simulated" in patient[0][2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["workbook", "hb-los", "-o", "a.xlsx"], "Choose from: hb-loss"),
        (["workbook", "-o", "a.csv"], "must end in .xlsx"),
        (["workbook", "-o", "absent/a.xlsx"], "does not exist"),
        (["workbook", "-o", "a.xlsx", "--rows", "0"], "at least 1"),
        (["workbook", "-o", "a.xlsx", "--rows", "900000"], "can hold"),
        (["example", "-o", "a.csv", "--rows", "many"], "--rows"),
        (["example", "hips", "-o", "a.csv"], "Choose from"),
        (["verify", "absent.xlsx"], "absent.xlsx"),
        (["bleed"], "bleed"),
    ],
)
def test_an_unusable_request_gives_one_message_and_no_file(
    command, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    done = command(*arguments)
    assert (done.status, list(tmp_path.iterdir())) == (2, [])
    assert message in done.err
