"""The bypass calculator on every surface."""

import inspect

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import xlcalc
from tests.bypass.worked import CASES, CHILD, PATIENT, SMALL_WOMAN
from tests.engines import ENGINES, defined_names, recalculate
from validation.bedside import real_bypass
from xlcalc.addin import udfs
from xlcalc.core.evaluate import evaluate_values
from xlcalc.core.inputs import Input
from xlcalc.core.operands import where
from xlcalc.models import Model, formula, ref
from xlcalc.models.as_calculator import calculator_for
from xlcalc.sheets.calculator.workings import FIRST_ROW
from xlcalc.tasks.bypass.calculator import CALCULATOR
from xlcalc.tasks.bypass.example import simulate

ENTERED = [inputs for inputs, _ in CASES] + [CHILD]


def results(calculator=CALCULATOR, **inputs):
    return {name: column[0] for name, column in evaluate_values(calculator, inputs).columns().items()}


def assert_worked(rows):
    """`rows` has the results for ENTERED."""
    *adults, child = rows
    for row, (inputs, outputs) in zip(adults, CASES, strict=True):
        found = {
            name: None if pd.isna(row[name]) or row[name] in ("", "#VALUE!") else row[name]
            for name in outputs
        }
        assert found == pytest.approx(outputs, abs=1e-8), inputs
    assert "adults only" in child["notes"]


def test_the_declaration():
    assert_worked([results(**inputs) for inputs in ENTERED])


def test_the_command_and_python(command, tmp_path):
    table = pd.DataFrame(ENTERED).rename(columns=lambda name: CALCULATOR.input(name).column)
    assert_worked(xlcalc.calc(table, calculator="bypass").to_dict("records"))
    table.to_csv(source := tmp_path / "cases.csv", index=False)
    assert command("calc", source, "--calculator", "bypass", "-o", tmp_path / "out.csv").status == 0
    assert_worked(pd.read_csv(tmp_path / "out.csv").to_dict("records"))


def test_the_excel_function():
    ranges = [
        [["g/L"]] if argument == "units" else [[row.get(CALCULATOR.input(argument).name)] for row in ENTERED]
        for argument in inspect.signature(udfs.XC_BYPASS_ALL).parameters
    ]
    headers, *rows = udfs.XC_BYPASS_ALL(*ranges)
    assert_worked([dict(zip(headers, row, strict=True)) for row in rows])


def test_the_functions_keep_their_first_arguments():
    assert list(inspect.signature(udfs.XC_BYPASS).parameters)[:10] == [
        "weight_kg", "hb_pre_g_l", "prime_ml", "age", "units",
        "height_cm", "sex", "other_fluid_ml", "rbc_units", "withdrawn_ml",
    ]  # fmt: skip


@pytest.mark.parametrize("engine", ENGINES)
def test_the_workbook(engine, tmp_path):
    path = xlcalc.workbook("bypass", tmp_path / "bypass.xlsx", rows=len(ENTERED))
    names = defined_names(path)
    typed = {
        (names[f"entered_{name}"][0], row, names[f"entered_{name}"][2]): value
        for row, inputs in enumerate(ENTERED, start=FIRST_ROW + 1)
        for name, value in inputs.items()
    }
    read = recalculate(engine, path, typed)
    places = {name.removeprefix("cohort_"): at for name, at in names.items() if name.startswith("cohort_")}
    assert_worked(
        [
            {name: read(sheet, top + row, column) for name, (sheet, top, column) in places.items()}
            for row in range(len(ENTERED))
        ]
    )
    assert read("self_checks_failed") == 0
    assert read("result_hb_cpb_expected_g_l") == pytest.approx(93.01, abs=0.01)


@pytest.mark.parametrize(("header", "value"), [("Hct", 39), ("Pre-op haematocrit (L/L)", 0.39)])
def test_a_file_with_haematocrit_alone(header, value):
    table = pd.DataFrame([{"weight_kg": 65, header: value, "prime_ml": 1200, "age": 70}])
    assert xlcalc.calc(table, calculator="bypass")["hb_cpb_age_g_l"][0] == pytest.approx(130 * 3900 / 5100)
    with pytest.raises(xlcalc.XlcalcError, match="Hb before bypass"):
        xlcalc.calc(table.drop(columns=header), calculator="bypass")


def test_a_model_is_fitted_on_haematocrits_as_on_hb():
    table = simulate(80)
    by_hct = table.assign(
        hct_pre_pct=0.3 * table.pop("hb_pre_g_l"), hct_cpb_pct=0.3 * table.pop("hb_cpb_g_l")
    )
    by_hct = by_hct.drop(columns=["hb_pre_g_l", "hb_cpb_g_l"], errors="ignore")
    first, second = (
        xlcalc.calc(cases, model=xlcalc.fit("bypass", cases, family="correction").model)
        for cases in (simulate(80), by_hct)
    )
    assert second["p_below_target"].tolist() == pytest.approx(first["p_below_target"].tolist(), abs=1e-6)
    assert ((first["low_hb_warning"] == "yes") == (first["p_below_target"] >= 0.2)).all()


patients = st.fixed_dictionaries(
    {
        "weight": st.integers(35, 150),
        "hb_pre": st.integers(60, 170),
        "prime": st.integers(600, 2500),
        "age": st.integers(18, 95),
        "other_fluid": st.integers(0, 1500),
        "withdrawn": st.integers(0, 200),
        "rbc_units": st.integers(0, 3),
        "cardioplegia": st.integers(0, 2000),
        "ultrafiltration": st.integers(0, 4000),
    }
)
AIMS = [("max_prime_ml", "units_to_target", 0.5), ("cautious_prime_ml", "cautious_units", 0.1)]


@given(patients, st.sampled_from(AIMS))
def test_the_largest_prime_is_a_possible_one_and_gives_the_chance_aimed_at(patient, aim):
    largest = results(**patient)[aim[0]]
    assert largest == 0 or 200 <= largest <= 4000
    chance = results(**{**patient, "prime": largest or 200})["p_below_target"]
    assert chance > aim[2] if largest == 0 else chance <= aim[2] + 1e-9
    assert chance == pytest.approx(aim[2]) or largest in (0, 4000)


@given(patients, st.sampled_from(AIMS))
def test_the_units_are_the_fewest_that_give_the_chance_aimed_at(patient, aim):
    def chance_with(further):
        return results(**{**patient, "rbc_units": patient["rbc_units"] + further})["p_below_target"]

    units = results(**patient)[aim[1]]
    assert chance_with(units) <= aim[2] + 1e-9
    assert units == 0 or chance_with(units - 1) > aim[2]


def test_the_chart_agrees_with_the_results_at_each_prime():
    chart, patient = CALCULATOR.chart, {**PATIENT, "withdrawn": 150, "rbc_units": 1, "ultrafiltration": 700}
    direct = evaluate_values(CALCULATOR, {**patient, "prime": chart.x}).values
    for line, output in (("Expected", "hb_cpb_expected_g_l"), ("Low limit", "hb_cpb_low_g_l")):
        names = [step.name for step in chart.lines[line]]
        drawn = evaluate_values(CALCULATOR, patient, steps=names).values
        assert [drawn[name][0] for name in names] == pytest.approx(direct[output])


def test_a_site_sets_the_target_the_warning_and_the_share_to_keep():
    found = results(CALCULATOR.with_settings({"target_hb_g_l": 85}), **PATIENT)
    assert (found["low_hb_warning"], found["max_prime_ml"]) == ("yes", pytest.approx(3900 * (130 / 91.4 - 1)))
    assert results(CALCULATOR.with_settings({"warn_from_pct": 1}), **PATIENT)["status"] == "check"
    assert (
        results(CALCULATOR.with_settings({"keep_above_target": "8 in 10"}), **SMALL_WOMAN)["cautious_units"]
        == 2
    )


def test_units_too_dilute_for_the_target_give_no_count():
    thin = CALCULATOR.with_settings({"unit_hb_g": 20, "unit_volume_ml": 600})
    found = results(thin, **{**PATIENT, "hb_pre": 80})
    assert np.isnan(found["units_to_target"])
    assert "too dilute" in found["notes"]


def test_the_warning_has_few_false_alarms_on_the_example():
    found = xlcalc.calc(simulate(120), calculator="bypass")
    warned, fell = found["low_hb_warning"] == "yes", found["hb_cpb_g_l"] < 70
    assert (warned & ~fell).sum() < 86 / 2  # a warning on the low limit gives 86 false alarms
    assert warned[fell].mean() > 0.75
    assert not fell[found["low_hb_risk"] == "unlikely"].any()


@pytest.mark.parametrize("name", ["cardioplegia", "cardioplegia_ml"])
def test_an_older_model_that_learnt_cardioplegia_counts_it_once(name):
    estimate = ref("hb_cpb_age_g_l") - where(ref(name) > 0, 9, 0)
    heads = {"estimate": estimate, "low": estimate - 10, "high": estimate + 10}
    model = Model(
        task="bypass",
        family="made up",
        parts=[formula(*head) for head in heads.items()],
        heads=tuple(heads),
        inputs=[Input(name, name)],
    )
    table = pd.DataFrame([{"weight_kg": 65, "hb_pre_g_l": 130, "prime_ml": 1200, "age": 70, name: 1000}])
    assert xlcalc.calc(table, model=model)["hb_cpb_expected_g_l"][0] == pytest.approx(130 * 3900 / 5100 - 9)
    assert len({wanted.name for wanted in calculator_for(model).inputs}) == len(CALCULATOR.inputs) + 1


def test_the_real_cases(data):
    found = real_bypass(data / "mimic-iv-demo")
    warned, fell = found["status"] == "check", found["second_gas_hb_g_dl"].astype(float) < 7
    assert (len(found), warned.sum(), fell.sum(), (warned & fell).sum()) == (18, 2, 2, 1)
    assert warned.tolist() == (found["low_hb_warning"] == "yes").tolist()
    assert "unlikely" not in set(found["low_hb_risk"][fell])
