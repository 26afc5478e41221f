import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.addin import parity
from xlcalc.addin import examples
from xlcalc.addin.functions.listing import all_recipes, functions
from xlcalc.addin.lite import TOO_OLD
from xlcalc.core.site import NO_SITE

HERE = Path(__file__).parent


@pytest.fixture
def main(command, tmp_path):
    site = tmp_path / "site.toml"
    site.write_text(parity.SITE_TEXT + '[columns]\nhb_pre = "private"', encoding="utf-8")
    assert command("addin", "lite", "-o", tmp_path / "main.py", "--site", site).status == 0
    return tmp_path / "main.py"


def in_pyodide(folder):
    pyodide = os.environ.get("XLCALC_PYODIDE")
    if not (pyodide and shutil.which("node")):
        pytest.skip("needs Node, and XLCALC_PYODIDE naming a folder with npm's pyodide and its NumPy wheel")
    files = [HERE / "lite_stand_in.py", folder / "main.py", folder / "calls.json"]
    return ["node", HERE / "in_pyodide.mjs", Path(pyodide).resolve(), *files]


def in_python(_folder):
    return [sys.executable, HERE / "lite_stand_in.py"]


@pytest.mark.parametrize(("runner", "platform"), [(in_pyodide, "emscripten"), (in_python, sys.platform)])
def test_every_function_matches_python(main, runner, platform):
    recipes = list(all_recipes())
    cases = [parity.cases(recipe, 40) for recipe in recipes]
    calls = [
        (f"XC_{recipe.name}", [as_grid(value) for value in examples.arguments(recipe, columns, parity.SITE)])
        for recipe, columns in zip(recipes, cases, strict=True)
    ]
    calls += [("XC_HELP", []), ("XC_NADLER", [None, None, None])]
    (main.parent / "calls.json").write_text(json.dumps(calls))
    done = subprocess.run(runner(main.parent), cwd=main.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    output = json.loads(done.stdout)
    assert output["platform"] == platform and not Path(output["source"]).is_relative_to(HERE.parents[1])
    *results, overview, blank_row = output["results"]
    for recipe, columns, found in zip(recipes, cases, results, strict=True):
        parity.assert_matches_python(recipe, columns, found)
    assert overview[1][0] == 'Settings of Hôpital "Example"'
    assert blank_row == [[""]]


def as_grid(value):
    return (
        [[str(cell) if cell == 0 else cell] for cell in value]
        if isinstance(value, list)
        else value and [[value]]
    )


def results_of(main, *calls):
    (main.parent / "calls.json").write_text(json.dumps(calls))
    done = subprocess.run(in_python(main.parent), cwd=main.parent, capture_output=True, check=True)
    return json.loads(done.stdout)["results"]


def test_an_excel_that_cannot_show_real_errors_gets_no_numbers(main):
    case = [[["M"]], [[180]], [[80], ["heavy"]]]
    new, old = results_of(main, ("XC_NADLER", case, "1.4"), ("XC_NADLER", case, "1.3"))
    assert isinstance(new[0][0], float) and new[1] == ["#VALUE!"]
    assert old == [[TOO_OLD]]


def in_lite(name, **arguments):
    function = next(f for f in functions(zeros_in_doubt=True) if f.name == name)
    return examples.result(function, [arguments.get(a.name) for a in function.arguments], NO_SITE)


MAN = {"sex": "M", "height_cm": 180, "weight_kg": 80, "hb_pre_g_l": 150, "hb_post_g_l": 120}


def test_a_zero_that_may_be_a_blank_visible_loss_is_refused():
    headers, *rows = in_lite("HB_LOSS_ALL", **MAN, visible_loss_ml=[0, "0", None, 400], units=0)
    hidden = [row[headers.index("hidden_loss_ml")] for row in rows]
    assert hidden == ["#VALUE!", pytest.approx(1182, abs=0.1), "", pytest.approx(782, abs=0.1)]
    assert rows[0][-2] == "refused" and "visible_loss_ml: “0” may be a blank cell" in rows[0][-1]


def test_a_zero_that_means_what_a_blank_would_is_used():
    (loss,) = in_lite("HB_LOSS_VALUE", **MAN, rbc_units=0, salvaged_ml=0.0, drain_ml=0)
    assert loss == [pytest.approx(134.8, abs=0.05)]


def test_a_blank_emergency_never_becomes_no():
    notes = in_lite("TRANSFUSION_NOTES", specialty="Urology", age=60, emergency=[0, "no", False])
    assert ["may be a blank cell" in note for (note,) in notes] == [True, False, False]


@pytest.mark.parametrize(
    "recipe", [r for r in all_recipes() if r.name.endswith("_ALL")], ids=lambda r: r.name
)
def test_blanks_sent_as_zeros_give_the_right_results_or_none(recipe):
    columns = {name: [*cells, None] for name, cells in parity.cases(recipe, 60).items()}
    right = examples.result(recipe.function, examples.arguments(recipe, columns, NO_SITE), NO_SITE)
    lite, agreed = next(f for f in functions(zeros_in_doubt=True) if f.name == recipe.name), 0
    for chosen in (*([name] for name in columns), list(columns)):
        sent = columns | {name: [0 if cell is None else cell for cell in columns[name]] for name in chosen}
        found = examples.result(lite, examples.arguments(recipe, sent, NO_SITE), NO_SITE)
        assert all(row == other or row[-2] == "refused" for row, other in zip(found, right, strict=True))
        assert set(found[-1]) == {""}
        agreed += sum(row[-2] in ("ok", "check") for row in found)
    assert agreed > 60


def test_the_file_is_ascii_and_holds_only_the_settings_that_it_uses(main):
    text = main.read_text("ascii")
    assert "'unit_hb_g': 55" in text and "private" not in text


def test_a_faulty_site_file_writes_nothing(command, tmp_path):
    (tmp_path / "site.toml").write_text("[hb-loss]\nunit_hb_g = 5000")
    done = command("addin", "lite", "-o", tmp_path / "main.py", "--site", tmp_path / "site.toml")
    assert done.status == 2 and "unit_hb_g" in done.err and not (tmp_path / "main.py").exists()
