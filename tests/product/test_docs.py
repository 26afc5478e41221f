"""The manual's commands and examples run as typed, each page in an empty folder."""

import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(
        r"^```(sh|python)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_the_examples_run(page, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    variables = {}
    for language, code in blocks(page):
        if language == "python":
            exec(code, variables)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            words = shlex.split(line.removeprefix("uv run "), comments=True)
            if words and words != ["pytest"]:
                assert words[0] == "xlcalc", f"this test cannot run: {line}"
                done = command(*words[1:])
                assert done.status == 0, f"{line}\n{done.err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], (
                anchor
            )


def test_the_guide_adds_a_formula_to_every_surface(tmp_path):
    package = shutil.copytree(ROOT / "xlcalc", tmp_path / "xlcalc") / "tasks/hb_loss/calculator/formulas"
    guide = (ROOT / "docs" / "developing.md").read_text(encoding="utf-8")
    formula = textwrap.dedent(re.search(r"   ```python\n(.*?)   ```", guide, re.DOTALL)[1])
    (package / "example.py").write_text(formula, encoding="utf-8")
    with (package / "__init__.py").open("a") as listing:
        listing.write('FORMULAS += ("example",)\n')
    script = """
import openpyxl, xlcalc
from xlcalc.addin.offered import addin_functions
assert round(xlcalc.hb_loss("M", 180, 80, 150, 120).example_ml) == round(5319.1 * 30 / 150)
assert "EXAMPLE" in [function.name for function in addin_functions()]
xlcalc.workbook("hb-loss", "book.xlsx", rows=1)
xlcalc.audit(xlcalc.example("hb-loss", "cases.csv", rows=40), "audit.xlsx")
for path in ("book.xlsx", "audit.xlsx"):
    assert any("Example" in row for sheet in openpyxl.load_workbook(path) for row in sheet.values), path
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
