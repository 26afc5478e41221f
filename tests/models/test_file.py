"""Opening model files: whole, damaged and ill-formed."""

import copy
import json
import pickle
from dataclasses import replace
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import xlcalc
from xlcalc import XlcalcError
from xlcalc.core.evaluate import evaluate_values
from xlcalc.core.formula import Printer
from xlcalc.models import Affine, ModelError, Trees, dumps, file, load_model, loads, save_model
from xlcalc.models.as_calculator import calculator_for

# Never regenerate this file: hospitals keep theirs, and every later version must open them.
FORMAT_1 = Path(__file__).with_name("format_1.xlmodel")
TEXT = FORMAT_1.read_text()
CONTENT = {key: value for key, value in json.loads(TEXT).items() if key not in ("xlmodel", "sha256")}


def signed(content):
    return json.dumps({"xlmodel": 1, "sha256": file.checksum(content), **content})


def changed(place, value):
    content = copy.deepcopy(CONTENT)
    reduce(getitem, place[:-1], content)[place[-1]] = value
    return signed(content)


def places(value, place=()):
    inner = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, item in inner:
        yield (*place, key)
        yield from places(item, (*place, key))


def test_a_format_1_file_opens_and_gives_the_values_worked_by_hand():
    calculator = calculator_for(load_model(FORMAT_1))
    cases = {"weight_kg": [90, None, 80, 130, 9], "procedure": ["knee", "tha", "toe", "hip", "hip"]}
    results = evaluate_values(calculator, cases).columns()
    assert results["estimate"][:4] == pytest.approx([129.5, 109.5, 118.5, 127.5])
    assert (results["low"][0], results["high"][0]) == pytest.approx((117.125, 154.25))
    assert results["status"].tolist() == ["ok", "ok", "check", "check", "refused"]
    assert "imputed" in results["notes"][1] and "45 to 120 kg" in results["notes"][3]
    assert "SIMULATED" in calculator.caution and calculator.facts["Made-up figure"] == "1.5"


def test_saving_pickling_and_reformatting_keep_the_model(tmp_path):
    model = load_model(FORMAT_1)
    save_model(pickle.loads(pickle.dumps(model)), tmp_path / "again.xlmodel")
    assert (tmp_path / "again.xlmodel").read_text() == TEXT
    from_notepad = json.dumps(json.loads(TEXT), indent=4).replace("\n", "\r\n").encode("utf-8-sig")
    assert loads(from_notepad).fingerprint == model.fingerprint == json.loads(TEXT)["sha256"][:12]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (b"", "not a model file"),
        (TEXT[:-40], "cut short"),
        (pickle.dumps({"xlmodel": 1}), "not a model file"),
        ("[" * 100_000, "not a model file"),
        ("{}", "not a model file"),
        (TEXT.replace('"xlmodel": 1', '"xlmodel": 2'), "newer xlcalc"),
        (TEXT.replace("[70.0]", "[71.0]"), "changed after it was made"),
        (TEXT.replace('"simulated": true', '"simulated": false'), "changed after it was made"),
        (changed(("parts", 0, "fill"), [float("nan")]), "in part 1, fill must be 1 finite"),
        (changed(("parts", 0, "fill"), ["70"]), "fill must be"),
        (changed(("parts", 0, "fill"), [10**400]), "fill must be"),
        (changed(("parts", 0, "kind"), "eval"), "kind must be one of"),
        (changed(("parts", 0, "reads"), ["estimate"]), "comes later"),
        (changed(("parts", 1, "gives"), ["effect"]), "two values are called effect"),
        (changed(("parts", 3, "weights"), [[2]]), "1 × 2 finite"),
        (changed(("parts", 4, "left", 0), 0), "must come after it"),
        (changed(("parts", 4, "left", 0), 4), "two parents"),
        (changed(("parts", 4, "feature", 0), 1), "feature must be whole numbers"),
        (changed(("parts", 5, "expression", 0), "WEBSERVICE"), "an operation must be one of"),
        (changed(("parts", 5, "expression"), ["less", "line", "bump"]), "cannot stand where"),
        (
            changed(("parts", 5, "expression"), reduce(lambda x, _: ["abs", x], range(99), "line")),
            "too deeply",
        ),
        (changed(("inputs", 0, "name"), "A1+B1"), "must be named in"),
        (changed(("inputs", 1, "choices"), {"hip": [], "HIP": []}), "each used once"),
        (changed(("name",), "\x1b[2J"), "plain text"),
        (changed(("heads",), ["nothing"]), "each head"),
        (changed(("code",), "print()"), "the entries must be"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_bad_file_gets_its_reason(text, words):
    with pytest.raises(ModelError, match=words):
        loads(text)


def test_limits(tmp_path, monkeypatch):
    model, names = load_model(FORMAT_1), [f"unit {number}" for number in range(16_000)]
    wide = Affine(["z"], names, np.ones((16_000, 1)), np.ones(16_000), "softmax")
    with pytest.raises(ModelError, match="the limit is 100,000"):
        replace(model, parts=[*model.parts, wide, wide, wide])
    splits = np.arange(131) % 2 == 0
    splits[-1] = False
    children = (np.where(splits, np.arange(131) + step, -1) for step in (1, 2))
    with pytest.raises(ModelError, match="more than 64 levels"):
        Trees(["x"], ["y"], splits - 1, np.zeros(131), *children, np.zeros((131, 1)), [0])
    monkeypatch.setattr(file, "LARGEST_FILE_BYTES", 1000)
    for action in (lambda: load_model(FORMAT_1), lambda: dumps(model)):
        with pytest.raises(ModelError, match="limit of 1,000 bytes"):
            action()
    with pytest.raises(ModelError, match="Cannot read"):
        load_model(tmp_path)


WORDS = st.sampled_from(
    ["z", "weight", "estimate", "add", "where", "softmax", "hb-loss", "optional", "", "numbers"]
)
ANYTHING = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-2, 7)
    | st.integers()
    | st.floats()
    | WORDS
    | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=4,
)


def opens_and_runs_or_is_refused(text):
    try:
        calculator = calculator_for(loads(text))
    except XlcalcError:
        return
    printer = Printer(lambda operand: "A1")
    assert all(printer.step(step) for step in calculator.steps.values())
    assert calculator.known_answers


@settings(max_examples=250)
@given(st.sampled_from(list(places(CONTENT))), ANYTHING)
def test_any_value_anywhere_opens_or_is_refused(place, value):
    opens_and_runs_or_is_refused(changed(place, value))


@given(st.integers(0, len(TEXT) - 1), st.binary(max_size=3))
def test_damaged_bytes_never_give_another_model(at, damage):
    try:
        model = loads(TEXT.encode()[:at] + damage + TEXT.encode()[at + 1 :])
    except ModelError:
        return
    assert dumps(model) == TEXT


def test_words_that_look_like_formulas_stay_text_in_a_workbook(tmp_path):
    words = '=SUM(7,"'
    text = json.dumps(CONTENT)
    for name in (
        "Format 1",
        "Weight",
        "Procedure",
        "knee",
        "effect",
        "Share below",
        "Loss",
        "For tests only.",
    ):
        text = text.replace(json.dumps(name), json.dumps(f"{words}{name}"))
    book = openpyxl.load_workbook(
        xlcalc.workbook(loads(signed(json.loads(text))), tmp_path / "book.xlsx", rows=1)
    )
    cells = [cell for sheet in book for row in sheet for cell in row if "SUM(7" in str(cell.value)]
    assert sum(cell.data_type == "s" for cell in cells) > 8
    for formula in (cell.value for cell in cells if cell.data_type == "f"):
        outside_quotes = "".join(formula.split('"')[::2])
        assert "SUM(7" not in outside_quotes
