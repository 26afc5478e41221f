"""What a pandas user expects."""

import pandas as pd
import pytest

import xlcalc
from xlcalc.api.keywords import with_keywords

CASES = pd.DataFrame(
    {"sex": ["M", "F"], "cm": [180, 165], "kg": [80, 65], "before": [150, 135], "after": [120, 105]},
    index=["a", "b"],
)


def test_series_are_matched_by_their_index_which_the_results_keep():
    result = xlcalc.hb_loss(CASES.sex, CASES.cm, CASES.kg, CASES.before, CASES.after[::-1])
    assert result.hb_loss_g.to_dict() == pytest.approx({"a": 134.8, "b": 95.5}, abs=0.05)
    assert result.to_frame().status.to_dict() == {"a": "ok", "b": "ok"}


@pytest.mark.parametrize(
    ("weight", "after", "message"),
    [
        (CASES.kg, CASES.after.reset_index(drop=True), "same labels"),
        (CASES.kg, CASES.after[:1], "same labels"),
        (CASES.kg, CASES.after[["a", "a"]], "same labels"),
        ([80, 65], CASES.after[::-1], "no index"),
    ],
)
def test_series_that_cannot_be_matched_are_refused(weight, after, message):
    with pytest.raises(xlcalc.XlcalcError, match=message):
        xlcalc.hb_loss(CASES.sex, CASES.cm, weight, CASES.before, after)


def test_many_results_print_briefly():
    result = xlcalc.hb_loss("M", 180, 80, 150, [120] * 500 + [1])
    assert "500 ok, 0 check, 1 refused" in repr(result)
    assert len(repr(result)) < 100
    assert "<table" in result._repr_html_()


def test_an_example_can_be_a_dataframe():
    cases = xlcalc.example("hb-loss", rows=7)
    assert len(xlcalc.calc(cases)) == 7
    assert set(cases.simulated) == {"yes"}


def test_dir_lists_the_functions():
    assert {"audit", "calc", "fit", "hb_loss", "stock", "workbook"} <= set(dir(xlcalc))


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ('Give --column patient="HEADER".', 'Give columns={"patient": "HEADER"}.'),
        ("--unit hb_pre=g/dL or --set age=60.", 'units={"hb_pre": "g/dL"} or values={"age": 60}.'),
        ('--code sex="1=male,2=female", with', 'codes={"sex": {"1": "male", "2": "female"}}, with'),
        ("Give --date-order dmy (1 May).", 'Give date_order="dmy" (1 May).'),
        ("as --timezone Europe/Berlin or", 'as timezone="Europe/Berlin" or'),
        ('--column a="X" --column a="Y", or --force.', 'columns={"a": ["X", "Y"]}, or force=True.'),
        ("--rows must be at least 1.", "`rows` must be at least 1."),
        ("Run `xlcalc calc --model M` on “a --b”.", "Run `xlcalc calc --model M` on “a --b”."),
    ],
)
def test_flags_become_keywords(message, expected):
    assert with_keywords(message) == expected


def test_python_is_told_keywords_and_the_command_flags(command, tmp_path):
    CASES.to_csv(path := tmp_path / "cases.csv")
    with pytest.raises(xlcalc.XlcalcError, match=r'columns=\{"') as raised:
        xlcalc.calc(path)
    assert "--column" not in str(raised.value)
    assert "--column" in command("workbook", "--cases", path, "-o", tmp_path / "book.xlsx").err
