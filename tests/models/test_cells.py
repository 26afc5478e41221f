"""Workbooks give what the model gives, and hold no patient."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import xlcalc
from tests.engines import ENGINES
from tests.models import checks
from tests.models.families import FAMILIES, fitted
from tests.workbooks import assert_parity, assert_stored_values
from xlcalc.core.inputs import Blank, Input
from xlcalc.core.operands import ln, normal_cdf
from xlcalc.fitting.export.converting import convert
from xlcalc.fitting.export.declaring import declare_inputs
from xlcalc.models import Affine, Curve, LookupPart, Model, dumps, formula, ref
from xlcalc.models.as_calculator import calculator_for

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
exported = cache(checks.exported)
SEARCHED = ["Weight (kg)", "hb"]


def custom(parts, heads, inputs, **fields):
    extras = {"labels": list(heads), "unit": "", "kind": "numbers", "decimals": 2}
    return Model(
        task="custom", family="Test", parts=parts, heads=heads, inputs=inputs, extras=extras, **fields
    )


@pytest.mark.parametrize("engine", ENGINES)
def test_every_family_recalculates_to_the_model_on_training_rows_and_exact_cuts(engine, tmp_path):
    """All in one workbook, which spares an engine run for each. validation/models.py runs each apart."""
    parts, heads, table = [], [], fitted("linear")[1]
    declared = declare_inputs(table)
    alike = ("SVC", "Gaussian process", "kNN")  # their cells are those of SVR, with other numbers
    for number, name in enumerate(name for name in FAMILIES if name not in alike):
        pipeline, _, outcome = fitted(name)
        gives = [
            f"family {number}, {place}"
            for place in range(3 if "3 classes" in name or name == "multinomial" else 1)
        ]
        parts += convert(pipeline, table, list(declared.values), gives, outcome=outcome).parts
        heads += gives
    inputs = [
        replace(wanted, blank=Blank.IMPUTE if wanted.name == "ferritin" else Blank.REFUSE)
        for wanted in declared.inputs
    ]
    model = custom(parts, heads, inputs, ranges=declared.ranges)
    blank = table[table.ferritin.isna()][:2]
    rows = pd.concat(
        [table[:3], blank, table[:1].assign(procedure="new"), checks.on_the_cuts(model, table, 3)]
    )
    evaluation = assert_parity(engine, calculator_for(model), checks.typed(model, rows), tmp_path)
    assert len(evaluation) == 18 and not evaluation.refused.any()


@pytest.mark.parametrize("engine", ENGINES)
def test_lookups_curves_and_extremes_recalculate_to_the_model(engine, tmp_path):
    parts = [
        LookupPart(["x"], ["looked"], [-1, 0.3, 2], [[10], [20], [30]], [99]),
        LookupPart(["x"], ["lone"], [2], [[1]], [0]),
        Curve(["x"], ["curved"], [0, 0.3, 2], [1, 4, 4.5]),
        Curve(["x"], ["flat"], [1], [7]),
        Affine(["x"], ["a", "b"], [[900], [-900]], [0, 0], "softmax"),
        Affine(["x"], ["c"], [[900]], [0], "logistic"),
        formula("chance", normal_cdf(ln(abs(ref("x")) + 1))),
    ]
    heads = [name for part in parts for name in part.gives]
    model = custom(parts, heads, [Input("x", "=1+1", blank=Blank.OPTIONAL)])
    values = {"x": [-5, -1, 0, 0.1 + 0.2, 0.3, 1, 2, 2.0001, 50, None, "abc"]}
    evaluation = assert_parity(engine, calculator_for(model), values, tmp_path)
    assert evaluation.refused.tolist() == [False] * 9 + [True] * 2


@pytest.mark.parametrize("name", FAMILIES)
def test_no_export_holds_a_training_row_or_an_identifier(name, tmp_path):
    model, training = exported(name)
    book = xlcalc.workbook(model, tmp_path / "model.xlsx", rows=1)
    (tmp_path / "model.xlmodel").write_text(text := dumps(model))
    lines = checks.lines_of_workbook(book) + checks.lines_of_file(text)
    assert checks.rows_found(lines, training[SEARCHED]) == 0
    for path in (book, tmp_path / "model.xlmodel"):
        assert checks.identifiers_found(path, training.patient) == 0


def test_the_search_finds_rows_and_identifiers_that_are_there(tmp_path):
    model, training = exported("linear")
    book = xlcalc.workbook(model, tmp_path / "filled.xlsx", cases=training.dropna()[:9])
    assert checks.rows_found(checks.lines_of_workbook(book), training[SEARCHED]) == 9
    assert checks.identifiers_found(book, training.patient) == 9
    vectors = fitted("SVR")[0][-1].support_vectors_[:, :2]
    naive = custom(
        [Affine(["a", "b"], [f"v{n}" for n in range(len(vectors))], vectors, np.zeros(len(vectors)))],
        ["v0"],
        [],
    )
    everyone = fitted("SVR")[1][SEARCHED]
    assert checks.rows_found(checks.lines_of_file(dumps(naive)), everyone) > 150


def test_a_workbook_stores_true_values_checks_itself_and_verifies(tmp_path, command):
    model, _ = exported("AdaBoost")
    book = xlcalc.workbook(model, tmp_path / "model.xlsx", rows=2)
    assert_stored_values("ironcalc", book)
    assert len(calculator_for(model).known_answers) == 3
    verified = command("verify", book)
    assert verified.status == 0 and model.fingerprint in verified.out
