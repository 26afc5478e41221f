"""The guide's own code, in a copy of the package."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tests.workbooks import assert_parity
from xlcalc.core.calculator import Calculator, Interval
from xlcalc.core.evaluate import evaluate_values
from xlcalc.core.inputs import Blank, Input
from xlcalc.core.quantities import HB_PRE, SEX
from xlcalc.core.steps import Check, Output
from xlcalc.fitting.task import Request
from xlcalc.fitting.usual_study import usual_study
from xlcalc.models.refitting import refitting

ROOT = Path(__file__).parents[2]
SCRIPT = """
import sys
from pathlib import Path
from scripts.reference import write_reference
from xlcalc.addin.offered import addin_functions
from xlcalc.cli.main import main
from xlcalc.core.site import Site

for command in (
    "calc cases.csv --calculator haematocrit -o published.csv",
    "workbook haematocrit -o published.xlsx --rows 2",
    "fit haematocrit cases.csv -o ours.xlmodel --report report.xlsx",
    "calc cases.csv --model ours.xlmodel -o local.csv",
    "workbook ours.xlmodel -o local.xlsx --rows 2",
):
    sys.argv[1:] = command.split()
    try:
        main()
    except SystemExit as done:
        assert not done.code, command
write_reference(Path("reference.md"))
functions = {function.name: function for function in addin_functions()}
print(functions["HAEMATOCRIT_VALUE"].call([[[140.0]]], Site))
"""


def test_one_folder_and_one_line_reach_every_surface(tmp_path):
    guide = (ROOT / "docs" / "adding-a-task.md").read_text(encoding="utf-8")
    steps = re.findall(
        r"^\d\. [^\n]*?`(xlcalc/tasks/\S+)`.*?```python\n(.*?)   ```", guide, re.DOTALL | re.MULTILINE
    )
    for package in ("xlcalc", "scripts"):
        shutil.copytree(ROOT / package, tmp_path / package)
    *files, (registry, line) = ((tmp_path / name, textwrap.dedent(code)) for name, code in steps)
    (folder,) = {path.parent for path, _ in files}
    folder.mkdir()
    for path, code in files:
        path.write_text(code, encoding="utf-8")
    assert line.count("\n") == 1
    registry.write_text(registry.read_text().replace("\n}", f"\n{line}}}"))
    random = np.random.default_rng(0)
    hb = random.uniform(80, 160, 120).round()
    cases = pd.DataFrame({"hb_pre_g_l": hb, "spun_hct_pct": 4 + 0.3 * hb + random.normal(0, 0.5, 120)})
    cases.to_csv(tmp_path / "cases.csv", index=False)

    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "42" in done.stdout and "beats the published formula" in done.stderr
    published, local = (
        pd.read_csv(tmp_path / f"{name}.csv").expected_hct_pct for name in ("published", "local")
    )
    assert published.to_numpy() == pytest.approx(0.3 * hb)
    assert local.to_numpy() == pytest.approx(4 + 0.3 * hb, abs=0.3)
    for name, title in (("published", "Haematocrit from Hb"), ("local", "Haematocrit from Hb: local model")):
        assert any(
            title in row for row in openpyxl.load_workbook(tmp_path / f"{name}.xlsx")["Patient"].values
        )
    reference = (tmp_path / "reference.md").read_text(encoding="utf-8")
    assert "## haematocrit" in reference and "XC_HAEMATOCRIT" in reference


def test_other_results_and_checks_follow_the_local_estimate(tmp_path):
    measured = Input("seen", "Seen", limits=(0, 70), blank=Blank.OPTIONAL, cohort_only=True)
    half = Output("half", HB_PRE / 2, "Half")
    low, high, twice = Output("least", half - 9), Output("most", half + 9), Output("twice", 2 * half, "Twice")
    calculator = Calculator(
        name="halving",
        title="Halving",
        purpose="",
        inputs=(HB_PRE, SEX, measured),
        outputs=(half, low, high, twice),
        headline=(half,),
        interval=Interval(low, high),
        checks=(Check("small", twice < 70, "Small."),),
    )
    hb = np.linspace(60, 200, 80)
    cases = pd.DataFrame({"hb_pre_g_l": hb, "sex": "F", "seen": hb / 3})
    model = usual_study(calculator, measured)(Request(source=cases, family="recalibrated")).model
    local = refitting(calculator, measured)(model)
    typed = {"hb_pre": [90, 150, 240, 150], "sex": ["F", "F", "F", "M"]}
    found = assert_parity("ironcalc", replace(local, known_answers=()), typed, tmp_path)
    assert found.values["twice"] == pytest.approx([60, 100, 140, 100])
    assert list(found.status) == ["check", "ok", "check", "check"]
    assert found.notes[0] == "Small." and "Sex was female in all" in found.notes[3]
    assert evaluate_values(calculator, typed).status[0] == "ok"
