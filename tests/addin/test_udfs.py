"""The functions, called as the add-in's VBA calls them."""

import datetime
import re
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.addin import parity
from tests.addin.com_stand_in import ERRORS, MISSING, column, row
from xlcalc.addin import examples
from xlcalc.addin.functions.listing import all_recipes, functions
from xlcalc.addin.offered import addin_functions
from xlcalc.core import catalogue

MAN, WOMAN = ("M", 180.0, 80.0, 150.0, 120.0), ("F", 165.0, 65.0, 135.0, 105.0)
BAD, EMPTY = ["#VALUE!"] * 3, [""] * 3


def near(*values):
    return pytest.approx(list(values) if len(values) > 1 else values[0], abs=0.051)


MAN_LOSS, WOMAN_LOSS = near(134.8, 90.5, 179.0), near(95.5, 43.0, 159.2)


def columns(*cases):
    return [column(*cells) for cells in zip(*cases, strict=True)]


@pytest.mark.parametrize(
    ("name", "plain", "transfused"),
    [
        ("HB_LOSS_VALUE", 95.5, 195.5),
        ("HB_LOSS_LOW", 43.0, 123.0),
        ("HB_LOSS_HIGH", 159.2, 279.2),
        ("HB_BALANCE", 118.0, 218.0),
        ("MEUNIER", 1123.8, 1957.1),
        ("MERCURIALI", 338.6, 625.6),
        ("GROSS", 983.3, 1816.6),
        ("BOURKE", 899.3, 1732.6),
        ("WARD", 988.5, 1821.8),
    ],
)
def test_worked_values(call, name, plain, transfused):
    assert call(f"XC_{name}", *WOMAN, *[MISSING] * 6, column(None, 2.0)) == [[""], [near(transfused)]]
    assert call(f"XC_{name}", *WOMAN) == near(plain)


def test_the_short_functions(call):
    assert call("XC_NADLER", *MAN[:3]) == near(5319.1)
    assert call("XC_ALLOWABLE_LOSS", *MAN[:4], 120.0) == near(1182.0)
    assert call("XC_ALLOWABLE_LOSS", *MAN[:4], None) == "#VALUE!"
    assert call("XC_BSA", 65.0, 70.0, 170.0) == pytest.approx(1.754, abs=5e-4)


def test_arguments_keep_their_places():
    usages = {f.name: ", ".join(a.name for a in f.arguments) for f in addin_functions()}
    for name, start in {
        "HB_LOSS": "sex, height_cm, weight_kg, hb_pre_g_l, hb_post_g_l, units, hct_pre_pct, hct_post_pct, "
        "age, pregnant, hours_post, rbc_units, donor_red_cells_ml, salvaged_ml, visible_loss_ml, drain_ml, "
        "hb_lowest_g_l",
        "NADLER": "sex, height_cm, weight_kg, units",
        "ALLOWABLE_LOSS": "sex, height_cm, weight_kg, hb_pre_g_l, hb_lowest_g_l, units",
        "BYPASS": "weight_kg, hb_pre_g_l, prime_ml, age, units, height_cm, sex, other_fluid_ml, rbc_units, "
        "withdrawn_ml",
        "BSA": "weight_kg, age, height_cm, units",
        "CITRATE": "total_ca, systemic_ica, post_filter_ica, units, calcium_product, hours_on_citrate",
        "TRANSFUSION": "specialty, procedure_group, procedure, approach, anaesthesia, emergency, asa, age, "
        "sex, weight_kg, hb_pre_g_l, platelets_per_nl, albumin_g_l, antibodies, units",
    }.items():
        assert usages[name].startswith(start)


def test_a_citrate_alert_is_carried_to_the_same_patients_later_check(call):
    def advice(patients, times):
        samples = columns((3.0, 1.0, 0.4), (None, 1.1, 0.6))
        names = [argument.name for argument in next(f for f in functions() if f.name == "CITRATE").arguments]
        unused = [MISSING] * (names.index("patient") - 4)
        return call("XC_CITRATE_ADVICE", *samples, "mmol/L", *unused, column(*patients), column(*times))[1]

    morning, noon = (datetime.datetime(2026, 3, 1, hour, tzinfo=datetime.UTC) for hour in (8, 12))
    assert advice("AA", (morning, noon)) == advice((7.0, 7.0), (46_000.25, 46_000.5)) == ["review"]
    assert advice("AB", (morning, noon)) == advice("AA", (noon, morning)) == ["increase if no earlier alert"]


def test_no_function_gives_a_number_for_a_child_on_bypass(call):
    assert call("XC_BSA", 65.0, 17.0, 170.0) == "#VALUE!"
    assert call("XC_MAX_PRIME", 65.0, 130.0, 1200.0, 17.0) == "#VALUE!"
    assert "adults only" in call("XC_BYPASS_NOTES", 65.0, 130.0, 1200.0, 17.0)


@pytest.mark.parametrize("calculator", catalogue.calculators(), ids=lambda calculator: calculator.name)
def test_every_known_answer_of_every_calculator(call, calculator):
    recipe = next(r for r in all_recipes() if r.calculator is calculator and r.name.endswith("_ALL"))
    units = ",".join(f"{w.name}={w.unit.symbol}" for w in recipe.inputs if w.unit_must_be_stated)
    for answer in calculator.known_answers:
        values = {calculator.input(name): value for name, value in answer.inputs.items()}
        arguments = [
            units if a.name == "units" else values.get(recipe.by_argument[a.name], MISSING)
            for a in recipe.arguments
        ]
        result = dict(zip(*call(f"XC_{recipe.name}", *arguments), strict=True))
        assert {name: result[name] for name in answer.outputs} == pytest.approx(
            answer.outputs, abs=answer.tolerance * 1.02
        )


def test_compare_puts_the_formulas_on_one_scale(call):
    headers, values = call("XC_COMPARE", *MAN)
    compared = dict(zip(headers, values, strict=True))
    assert compared["Hahn-Klimroth (g)"] == near(134.8)
    assert compared["Meunier (g)"] == near(1329.8 * 0.150)


@pytest.mark.parametrize(
    "cell",
    [
        None,
        "",
        "n/a",
        "abc",
        True,
        False,
        datetime.datetime(1900, 3, 20, tzinfo=datetime.UTC),
        0.0,
        8000.0,
        *ERRORS.values(),
    ],
    ids=repr,
)
def test_a_bad_cell_spoils_its_own_row_alone(call, cell):
    cases = columns(MAN, ("M", 180.0, cell, 150.0, 120.0), (None,) * 5, WOMAN)
    assert call("XC_HB_LOSS", *cases) == [MAN_LOSS, BAD, EMPTY, WOMAN_LOSS]
    notes = call("XC_NOTES", *cases)
    assert notes[1][0].startswith("refused: weight_kg") and notes[::2] == [["ok"], [""]]


@pytest.mark.parametrize("error", ["#N/A", "#SPILL!", "#CALC!"])
def test_an_error_never_counts_as_no_transfusion(call, error):
    arguments = (*MAN, *[MISSING] * 6, ERRORS[error])
    assert call("XC_HB_LOSS", *arguments) == BAD
    assert f"“{error}” is an error value" in call("XC_NOTES", *arguments)


@pytest.mark.parametrize("cell", ["80", " 80,0 ", Decimal("80.0000"), 80])
def test_numbers_stored_in_other_ways(call, cell):
    assert call("XC_HB_LOSS", "male", 180.0, cell, 150.0, 120.0) == MAN_LOSS


def test_a_boolean_answers_a_yes_or_no_question(call):
    assert "Pregnant" in call("XC_NOTES", *WOMAN, None, None, None, None, True)


def test_rows_give_rows_and_single_values_serve_all(call):
    result = call("XC_HB_LOSS", "M", 180.0, 80.0, 150.0, row(120.0, None, 150.0))
    assert [list(case) for case in zip(*result, strict=True)] == [MAN_LOSS, EMPTY, near(61.8, 0, 106.0)]


@pytest.mark.parametrize(
    ("after", "message"),
    [
        (column(120.0, 120.0, 120.0), "differ in length"),
        (row(120.0, 120.0), "TRANSPOSE"),
        (((120.0, 120.0), (120.0, 120.0)), "block of 2 by 2"),
    ],
)
def test_ranges_that_do_not_match(call, after, message):
    arguments = (*MAN[:3], column(150.0, 150.0), after)
    assert call("XC_HB_LOSS", *arguments) == "#VALUE!"
    assert message in call("XC_NOTES", *arguments)
    assert call("XC_COMPARE", *arguments)[0] == "#VALUE!"


def test_an_array_typed_in_the_formula_and_empty_text_from_one(call):
    assert call("XC_NADLER", "M", 180.0, (80.0, "", 80.0)) == [near(5319.1), "", near(5319.1)]


def test_a_whole_row_ends_at_its_last_entry(call):
    assert call("XC_NADLER", "M", 180.0, row(80.0, None, 80.0, *[None] * 16_381)) == [
        near(5319.1), "", near(5319.1)
    ]  # fmt: skip


def test_a_header_row_gives_headers_and_its_units_count(call):
    cases = columns(("Sex", "Height (m)", "Weight (lb)"), ("M", 1.8, 80 / 0.45359237))
    assert call("XC_NADLER", *cases) == [["nadler_ml"], [near(5319.1)]]
    assert call("XC_NADLER", *cases, "kg") == "#VALUE!"


@pytest.mark.parametrize("first", [("M", "tall", "heavy"), ("?", "n/a", "unknown"), ("x", "x", "x")])
def test_a_bad_first_row_is_no_header(call, first):
    assert call("XC_NADLER", *columns(first, MAN[:3])) == [["#VALUE!"], [near(5319.1)]]


@pytest.mark.parametrize(
    ("case", "units"),
    [
        (("M", 180.0, 80.0, 15.0, 12.0), "g/dL"),
        (("M", 1.8, 80 / 0.45359237, 15.0, 12.0), " G/DL; lb , m"),
        (("M", 180.0, 80.0, 15.0, 120.0), "g/dL, hb_post=g/L"),
        (("M", 180.0, 80.0, 150 / 16.11, 120 / 16.11), "mmol/L"),
        (MAN, None),
    ],
)
def test_units(call, case, units):
    assert call("XC_HB_LOSS", *case, units) == MAN_LOSS


@pytest.mark.parametrize(
    ("units", "message"),
    [
        ("stone", "no unit of these inputs"),
        ("g/dL, g/L", "both g/dL and g/L"),
        ("hb=g/dL", "no hb-loss input"),
        (45.0, "out of place"),
        (column("g/L", "g/L"), "not a range"),
    ],
)
def test_units_that_cannot_be_used(call, units, message):
    assert call("XC_HB_LOSS", *MAN, units) == "#VALUE!"
    assert message in call("XC_NOTES", *MAN, units)


def test_calcium_units_are_stated_and_each_output_needs_only_its_own_inputs(call):
    assert "State the unit" in call("XC_CITRATE_NOTES", 2.2, 1.1)
    assert call("XC_CALCIUM_RATIO", 2.2 / 0.2495, 1.1, MISSING, "mmol/L, total_ca=mg/dL") == near(2.0)
    ratios = call("XC_CALCIUM_RATIO", column(None, ERRORS["#REF!"]), column(1.1, 1.1), MISSING, "mmol/L")
    assert ratios == [[""], ["#N/A"]]
    assert call("XC_POST_FILTER_BAND", MISSING, MISSING, 0.35, "mmol/L") == "0.25-0.35"


def test_the_sites_constants_apply_as_soon_as_they_change(call, write_site):
    transfused = (*WOMAN, *[MISSING] * 6, 2.0)
    write_site('name = "St Example"\n[hb-loss]\nunit_hb_g = 60')
    assert call("XC_HB_LOSS_VALUE", *transfused) == near(95.5 + 120)
    assert call("XC_HELP", MISSING)[1] == ["Settings of St Example", "hb-loss: unit_hb_g = 60.0"]
    write_site("[hb-loss]\nunit_hb_g = 6000")
    assert call("XC_HB_LOSS_VALUE", *transfused) == "#VALUE!"
    assert "unit_hb_g is 6000" in call("XC_NOTES", *transfused)


def test_the_sites_units_apply_only_when_asked_for(call, write_site):
    write_site('[units]\nhb_pre = "g/dL"\nhb_post = "g/dL"')
    assert call("XC_HB_LOSS", *MAN) == MAN_LOSS
    assert call("XC_HB_LOSS", *MAN[:3], 15.0, 12.0) == BAD
    assert call("XC_HB_LOSS", *MAN[:3], 15.0, 12.0, "site") == MAN_LOSS


def test_a_site_unit_that_could_pass_for_the_default_must_be_settled(call, write_site):
    write_site('[units]\nweight = "lb"')
    assert "could pass for kg" in call("XC_NOTES", *MAN)
    assert call("XC_HB_LOSS", *MAN, "kg") == MAN_LOSS


def test_long_notes_are_cut_only_inside_arrays(call):
    flagged = ("F", 150.0, 140.0, 100.0, 100.0, None, 60.0, 10.0)
    assert len(call("XC_NOTES", *flagged)) > 255
    (note,), _ = call("XC_NOTES", column("F", "F"), *flagged[1:])
    assert len(note) == 255 and "cut" in note


def test_help_explains_every_function_within_excels_limit(call):
    listed = [name for name, _ in call("XC_HELP", MISSING) if name.startswith("XC_")]
    assert listed == [f"XC_{function.name}" for function in addin_functions()]
    for name in listed:
        assert all(len(cell) <= 255 for cells in call("XC_HELP", name.lower()) for cell in cells)
    assert call("XC_HELP", "nothing")[0] == "#VALUE!"
    assert "Hemihepatectomy" in " ".join(text for _, text in call("XC_HELP", "transfusion"))


def test_the_docs_list_each_function_with_its_routes():
    page = (Path(__file__).parents[2] / "docs" / "excel.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (`.*?) \|.*\| (all|add-in, Lite|add-in) \|$", page, re.MULTILINE)
    listed = {name: routes for names, routes in rows for name in re.findall(r"\w+", names)}
    routes = {"add-in": addin_functions(), "add-in, Lite": functions(), "all": all_recipes()}
    assert listed == {item.name: where for where, items in routes.items() for item in items}


_CELLS = st.none() | st.booleans() | st.floats(0, 300) | st.text(max_size=4) | st.sampled_from(MAN)


@given(st.lists(st.tuples(*(st.just(good) | _CELLS for good in MAN)), min_size=1, max_size=4))
def test_a_row_in_a_range_is_what_it_is_alone(server, cases):
    def call(*arguments):
        return server.CallUDF("xlcalc.addin.udfs", "XC_HB_LOSS", arguments)

    assert call(*columns(WOMAN, *cases))[1:] == [call(*case) for case in cases]


def test_the_first_call_loads_its_own_calculator_alone():
    code = (
        "import sys; from xlcalc.addin import udfs; udfs.XC_HB_LOSS;"
        "print({name.split('.')[2] for name in sys.modules if '.calculator.' in name})"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "{'hb_loss'}\n"


def test_the_first_call_loads_no_heavy_library():
    code = (
        "import sys; from xlcalc.addin.offered import addin_functions; list(addin_functions());"
        "sys.exit(', '.join({'pandas', 'scipy', 'xlsxwriter'} & set(sys.modules)) or 0)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr == ""


@pytest.mark.parametrize("recipe", list(all_recipes()), ids=lambda recipe: recipe.name)
def test_each_function_matches_python(call, write_site, recipe):
    write_site(parity.SITE_TEXT)
    cases = parity.cases(recipe, 60)
    ranges = {name: column(*(ERRORS.get(cell, cell) for cell in cells)) for name, cells in cases.items()}
    found = call(f"XC_{recipe.name}", *examples.arguments(recipe, ranges, parity.SITE))
    parity.assert_matches_python(recipe, cases, found)
