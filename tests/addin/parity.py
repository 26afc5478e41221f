"""Seeded cases for any calculator, and what the Python core gives for them. Every route must match."""

import numpy as np
import pytest

from xlcalc.addin import examples
from xlcalc.addin.functions.generated import Kind
from xlcalc.core.evaluate import evaluate_values
from xlcalc.core.site import parse_site

SITE_TEXT = """
name = "Hôpital \\"Example\\""
[hb-loss]
unit_hb_g = 55
blood_volume_method = "Lemmens"
[bypass]
target_hb_g_l = 80
[citrate]
alert_ratio = 2.3
"""
SITE = parse_site(SITE_TEXT)
_BAD_CELLS = ("n/a", "abc", "#DIV/0!", True, -1e16, "?", "*")


def cases(recipe, rows):
    """By input name: the known answers, then variations of them, every fourth with a bad cell."""
    random = np.random.default_rng(len(recipe.name))
    known = [examples.inputs_of(recipe, answer) for answer in recipe.calculator.known_answers]
    made = known[: rows // 2]
    while len(made) < rows:
        case = dict(known[len(made) % len(known)])
        for wanted in recipe.inputs:
            if wanted.choices and random.random() < 0.5:
                case[wanted.name] = str(random.choice(list(wanted.codes)))
            elif wanted.name in case and not wanted.choices:
                case[wanted.name] *= random.uniform(0.85, 1.15)
            elif wanted.limits and random.random() < 0.4:
                case[wanted.name] = wanted.limits[0] + np.ptp(wanted.limits).item() * random.random() ** 4
        if len(made) % 4 == 0:
            case[recipe.inputs[random.integers(len(recipe.inputs))].name] = _BAD_CELLS[random.integers(7)]
        made.append(case)
    return {wanted.name: [case.get(wanted.name) for case in made] for wanted in recipe.inputs}


def assert_matches_python(recipe, columns, found):
    """`found` has a row for each case, under any headers. An empty cell is "" or None."""
    calculator = SITE.applied_to(recipe.calculator)
    # A function that takes fewer inputs must agree with the calculator, whatever the others are.
    others = examples.inputs_of(recipe, calculator.known_answers[0])
    python = evaluate_values(calculator, others | columns, steps=[step.name for step in recipe.steps])
    if recipe.headed:
        assert list(found[0]) == recipe.headers
    found = found[recipe.headed :]
    assert len(found) == len(python) and not python.refused.all()
    for row, cells in enumerate(found):
        lacking = any(np.isnan(python.cells[wanted.name].values[row]) for wanted in recipe.indispensable)
        for step, cell in zip(recipe.steps, cells, strict=False):
            value = python.values[step.name][row]
            if python.refused[row] or lacking:
                assert cell == "#VALUE!", (recipe.name, row)
            elif np.isnan(value):
                assert cell in ("", None, "#N/A"), (recipe.name, row, step.name)
            elif getattr(step, "choices", ()):
                assert cell == step.choices[int(value) - 1], (recipe.name, row, step.name)
            else:
                assert cell == pytest.approx(value, abs=1e-9, rel=0), (recipe.name, row, step.name)
        if recipe.kind in (Kind.ALL, Kind.NOTES):
            assert cells[len(recipe.steps)].partition(":")[0] == python.status[row], (recipe.name, row)
            assert all(
                check.note[:40] in cells[-1] or "cut" in cells[-1]
                for check in calculator.checks
                if python.raised[check.name][row]
            )
