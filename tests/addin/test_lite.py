import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.addin import parity
from xlcalc.addin import examples
from xlcalc.addin.functions.listing import all_recipes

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
    return [[cell] for cell in value] if isinstance(value, list) else value and [[value]]


def test_the_file_is_ascii_and_holds_only_the_settings_that_it_uses(main):
    text = main.read_text("ascii")
    assert "'unit_hb_g': 55" in text and "private" not in text


def test_a_faulty_site_file_writes_nothing(command, tmp_path):
    (tmp_path / "site.toml").write_text("[hb-loss]\nunit_hb_g = 5000")
    done = command("addin", "lite", "-o", tmp_path / "main.py", "--site", tmp_path / "site.toml")
    assert done.status == 2 and "unit_hb_g" in done.err and not (tmp_path / "main.py").exists()
