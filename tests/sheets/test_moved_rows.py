"""Whatever is done to a cohort's rows in LibreOffice, each shows its own result or none."""

import pytest

import xlcalc
from tests.engines import defined_names, recalculate
from tests.manipulating import CASES, ROWS, assert_own_results, manipulate, manipulations
from xlcalc.sheets.calculator.workings import Workings
from xlcalc.sheets.sheet import same_row

NUMBER = {"hb-loss": "weight", "transfusion": "weight", "bypass": "weight", "citrate": "systemic_ica"}


def filled(name, folder):
    cases = xlcalc.example(name, folder / "cases.csv", rows=CASES)
    return xlcalc.workbook(name, folder / "book.xlsx", cases=cases, rows=ROWS)


@pytest.mark.parametrize("name", NUMBER)
def test_each_row_shows_its_own_result_or_none(name, tmp_path):
    assert_own_results(filled(name, tmp_path), NUMBER[name])


def test_a_direct_reference_to_the_workings_would_be_caught(tmp_path, monkeypatch):
    by_position = Workings.cell

    def direct(workings, item, row="ROW()"):
        own_row = workings.sheet.prefix + same_row(workings._place(item))
        return own_row if row == "ROW()" else by_position(workings, item, row)

    monkeypatch.setattr(Workings, "cell", direct)
    monkeypatch.setattr(
        "tests.manipulating.manipulations", lambda *_: ({"sort whole rows": [("sort", "A7:BZ14", "C")]}, {})
    )
    with pytest.raises(AssertionError, match="sort whole rows"):
        assert_own_results(filled("hb-loss", tmp_path), "weight")


def test_what_else_follows_a_moved_row(tmp_path):
    book, saved = filled("hb-loss", tmp_path), tmp_path / "sorted.xlsx"
    whole, flagged = manipulations(book, "weight")
    _, height, _ = defined_names(book)["patient_height"]
    scenarios = {
        "sorted": [*whole["sort whole rows"], ("save", str(saved))],
        "pressed": [("press_sort", "J9")],
        "with the units": [("sort", "G6:AE14", "G")],
        "longer": whole["insert a copied row on top"],
        "below": flagged["paste far below"],
        "patient": [
            ("go_to", "Patient"),
            ("insert", f"{height}:{height}", "ROWS"),
            ("type", f"B{height}", 150),
        ],
    }
    shown = manipulate(book, scenarios, read=["Summary", "Patient", "Cohort"])
    for scenario in ("pressed", "with the units"):
        assert not any(row[0] for row in shown[scenario]["Cohort"][6:18])
        assert "Undo that" in shown[scenario]["Cohort"][2][0]
    assert xlcalc.verify(saved).intact
    assert sorted(xlcalc.calc(saved).hb_loss_g) == pytest.approx(sorted(xlcalc.calc(book).hb_loss_g))
    assert sum(row[1] for row in shown["longer"]["Summary"][4:7]) == CASES + 1
    assert "NO RESULT" in shown["below"]["Summary"][2][0]
    assert shown["patient"]["Patient"][4][0] == pytest.approx(134.8, abs=0.05)


def test_the_reason_for_a_refusal_stands_beside_the_status(tmp_path):
    book = filled("hb-loss", tmp_path)
    names = defined_names(book)
    changes = {
        ("Cohort", 7, names[f"entered_{name}"][2]): value
        for name, value in (("age", "n/a"), ("drain", "some"))
    }
    read = recalculate("ironcalc", book, changes)
    assert [read("Cohort", 7, column) for column in (1, 2, 3)] == [
        "refused",
        "Loss into drains is text, not a number.",
        None,
    ]
    assert read("Cohort", 8, 2) is None
