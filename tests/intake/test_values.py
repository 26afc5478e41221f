import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from xlcalc import XlcalcError
from xlcalc.core.cells import read_cells
from xlcalc.core.inputs import Input
from xlcalc.core.units import CA_MMOL_L
from xlcalc.intake.cases import read_cases
from xlcalc.intake.columns.values import read_dates, read_labels, read_numbers
from xlcalc.tasks.hb_loss.calculator.published import CALCULATOR


def cells_of(name, columns, /, **reading):
    names = {name, *(other for other in ("height", "hb_pre") if other in columns)}
    inputs = [wanted for wanted in CALCULATOR.inputs if wanted.name in names]
    return read_cases(pd.DataFrame(columns), inputs, **reading).cells[name]


@pytest.mark.parametrize(
    ("name", "header", "cells", "expected"),
    [
        ("hb_pre", "Hb pre", ["13.2 g/dl", "9,1 g/dL"], [132, 91]),
        ("hb_pre", "Hb pre", ["8.5 mmol/L", "140 g/l"], [136.935, 140]),
        ("hb_pre", "Hb pre", [132, 85], [132, 85]),
        ("hb_pre", "Hb pre", [13.2, 14.1, 8.5], [132, 141, 85]),
        ("hb_pre", "Hb pre (mmol/L)", [10], [161.1]),
        ("height", "Height", ["1,78 m", "5'10\"", "180cm", "6 ft", "5′ 4″"],
         [178, 177.8, 180, 182.88, 162.56]),
        ("height", "Height", ["1.780", "1.65"], [178, 165]),
        ("height", "Height", [70, 64], [177.8, 162.56]),
        ("height", "Height", ["１８０", " 1.7e2 "], [180, 170]),
        ("weight", "Weight", ["176 lb", "12 st 7"], [79.832, 79.379]),
        ("weight", "Weight", ["80", "176 lb", "72.500"], [80, 79.832, 72.5]),
        ("hct_pre", "Hct pre", [42, 38], [42, 38]),
        ("hct_pre", "Hct pre", [0.42, 0.38], [42, 38]),
        ("hct_pre", "Hct pre (%)", [0.42, "38%"], [42, 38]),
        ("age", "Age", [">89", "54", "61 y", "90+", "≥ 90"], [90, 54, 61, 90, 90]),
        ("drain", "drain_ml", ["1 200", "1.200,5", "1,200.5", "1'200", "0.250"],
         [1200, 1200.5, 1200.5, 1200, 0.25]),
        ("drain", "drain", [300, 1.2], [300, 1.2]),
        ("drain", "drain_ml", [1.2, "n/a", 300], [1.2, np.nan, 300]),
        ("sex", "sex", ["M", "f", "w", "Male", "WOMAN", " man "], [2, 1, 1, 2, 1, 2]),
        ("sex", "sex", ["ma\u0308nnlich", "weiblich.", "Ｆ"], [2, 1, 1]),
        ("sex", "Sex (1 = male, 2 = female)", [1, 2.0], [2, 1]),
        ("pregnant", "pregnant", [True, False, None], [1, 2, np.nan]),
    ],
)  # fmt: skip
def test_units_and_spellings(name, header, cells, expected):
    assert cells_of(name, {header: cells}).values == pytest.approx(expected, abs=1e-3, nan_ok=True)


@pytest.mark.parametrize(
    ("name", "columns", "offer"),
    [
        ("hb_pre", {"Hb pre": [8.5, 8.9, 7.7]}, "--unit hb_pre=g/dL or --unit hb_pre=mmol/L"),
        ("hb_pre", {"Hb pre": [14, 140, 13, 135]}, "--unit hb_pre=g/L or --unit hb_pre=g/dL"),
        ("hb_post", {"hb_pre": [140, 150], "Hb post": [8.5, 9]}, "--unit hb_post=g/dL or"),
        ("weight", {"height": [70, 64], "weight": [100, 95]}, "--unit weight=kg or --unit weight=lb"),
        ("weight", {"height": [178, 165], "weight": [176, 150]}, "--unit weight=lb"),
        ("drain", {"drain": [0.5, 1.2]}, "--unit drain=L"),
        ("drain", {"drain_ml": ["1.200", "300"]}, "--decimal point or --decimal comma"),
        ("drain", {"drain": ["300", "1.200"]}, "could be 1.2 or 1200"),
        ("drain", {"drain_ml": ["1,200", "300"]}, "could be 1.2 or 1200"),
        ("sex", {"sex": [0, 1]}, "--code sex="),
        ("sex", {"sex": ["1", "2"]}, "--code sex="),
        ("sex", {"sex": list("MHHH")}, "--code sex="),
        ("pregnant", {"pregnant": [1, 2]}, "--code pregnant="),
    ],
)
def test_ambiguity_is_asked_about(name, columns, offer):
    with pytest.raises(XlcalcError) as raised:
        cells_of(name, columns)
    assert offer in str(raised.value)


def test_a_unit_that_must_be_stated_is_never_inferred():
    calcium = [Input("total_ca", "Total calcium", CA_MMOL_L, (0.5, 6), unit_must_be_stated=True)]
    with pytest.raises(XlcalcError, match="--unit total_ca=mg/dL"):
        read_cases(pd.DataFrame({"Total Ca": [2.2]}), calcium)
    assert read_cases(pd.DataFrame({"Total Ca (mg/dl)": [10]}), calcium).cells["total_ca"].values == [2.495]


def test_a_named_column_in_a_foreign_unit_is_not_taken_for_years():
    with pytest.raises(XlcalcError, match="does not convert"):
        cells_of("age", {"Age (months)": [30]}, columns={"age": "Age (months)"})


def test_the_file_or_the_user_settles_thousands():
    assert cells_of("drain", {"drain_ml": ["1.200"], "Hb": ["13,2"]}).values == [1200]
    assert cells_of("drain", {"drain_ml": ["1,200"], "Hb": ["13.2"]}).values == [1200]
    assert cells_of("drain", {"drain_ml": ["1.200"]}, decimal="comma").values == [1200]
    assert cells_of("drain", {"drain_l": ["1.200"]}).values == [1200]


def test_a_lone_value_in_another_unit_is_refused_by_row(calc, text_file):
    rows = ["M,180,80,150,120"] * 4 + ["M,180,80,15,120", "M,1.8,80,150,120", "M,180,176 lb,150,120"]
    done = calc(text_file("\n".join(["sex,height,weight_kg,hb_pre,hb_post", *rows])))
    assert done.status == 0 and done.losses == [134.8] * 4 + [None] * 3
    assert "15 g/L is outside" in done.rows[4]["notes"] and "column's unit, kg" in done.rows[6]["notes"]


def test_a_header_with_the_wrong_unit_gets_advice(calc, text_file):
    done = calc(text_file("sex,height,weight,hb_pre_g_l,hb_post_g_l\nM,180,80,15,13\n"))
    assert done.losses == [None] and "--unit hb_pre=g/dL" in done.err


def test_missing_values_keep_their_reason(calc, book):
    header = [
        "sex",
        "height_cm",
        "weight_kg",
        "hb_pre_g_l",
        "hb_post_g_l",
        "rbc_units",
        "hct_pre_pct",
        "hct_post_pct",
    ]
    man = ["M", 180, 80, 150]
    rows = [[*man, "haemolysed"], [*man, "#DIV/0!"], [*man, "-"], [*man, 120, "#N/A"], [*man, 120, "n/a"]]
    rows += [[*man, datetime.datetime(2024, 2, 13)], [*man, 120, "-", (0.45, "0%"), (0.36, "0%")]]
    done = calc(book(Data=[header, *rows]))
    assert done.losses == [None] * 6 + [134.8]
    reasons = [
        "“haemolysed” is missing",
        "“#DIV/0!” is an error",
        "is blank",
        "“#N/A”",
        "“n/a”",
        "is not a number",
    ]
    assert all(reason in row["notes"] for reason, row in zip(reasons, done.rows, strict=False))
    assert float(done.rows[6]["gross_ml"]) == pytest.approx(1182.0, abs=0.05)


@given(
    st.integers(0, 10**9), st.sampled_from([",.", ".,", " ,", "\xa0,", "'."]), st.sampled_from(["", " mL"])
)
def test_any_grouping_reads_back(hundredths, marks, unit):
    text = f"{hundredths / 100:,.2f}".translate(str.maketrans(",.", marks)) + unit
    assert read_numbers(pd.Series([text])).tolist() == [hundredths / 100]


@given(
    st.lists(
        st.text("0123456789.,'\" -+emlftx²\0", max_size=7) | st.floats() | st.none() | st.booleans(),
        min_size=1,
    )
)
def test_any_cell_is_a_number_a_blank_or_a_reason(cells):
    read = cells_of("drain", {"drain_ml": pd.Series([1, *cells], dtype=object)}, decimal="point")
    for row, cell in enumerate(cells, start=1):
        blank = pd.isna(cell) or str(cell).strip() in ("", "-", "'-")
        assert blank or (row in read.problems) == np.isnan(read.values[row])


@given(st.lists(st.sampled_from(["M", "F", "", "w", "MF", "\0", "ü", "男", None]), min_size=1, max_size=5))
def test_the_fast_path_for_letters_changes_nothing(cells):
    expected = [{"M": 2, "F": 1, "w": 1}.get(cell, np.nan) for cell in cells]
    assert read_cells(cells, CALCULATOR.input("sex")).values == pytest.approx(expected, nan_ok=True)


def test_numbers_and_labels_of_other_columns():
    numbers = read_numbers(pd.Series(["80", "72,5", "176 lb", "x", None, "inf"], name="w"))
    assert numbers.tolist() == pytest.approx([80, 72.5, *[np.nan] * 4], nan_ok=True)
    assert read_labels(pd.Series([7.0, " a ", "", None, "007"])).fillna("?").tolist() == [
        "7",
        "a",
        "?",
        "?",
        "007",
    ]


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d", "%Y/%m/%d %H:%M", "%d.%m.%Y %H:%M", "%d.%m.%y", "%d/%m/%Y", "%m/%d/%Y %I:%M %p",
        "%d-%b-%y", "%B %d, %Y", "%d%b%Y:%H:%M:%S", "%Y%m%d", "%Y%m%d%H%M", "%Y-%m-%dT%H:%M:%S+02:00",
        "%d %b %Y", "%a, %d %b %Y", "%Y-%m-%d %H:%M:%S.000",
    ],
)  # fmt: skip
def test_dates(spelling):
    times = [datetime.datetime(2024, 1, 2, 0, 5), datetime.datetime(2024, 12, 31, 14, 30)]
    read = read_dates(pd.Series([*(time.strftime(spelling) for time in times), "n/a", None]))
    assert read[2:].isna().all()
    assert read[:2].tolist() == [
        time if "%M" in spelling else time.replace(hour=0, minute=0) for time in times
    ]


def test_german_months_serial_numbers_and_true_dates():
    cells = ["3. März 2024", 45354, "45354.5", datetime.date(2024, 3, 3), "03.03.2024", 12, "2024-02-30"]
    assert read_dates(pd.Series(cells)).dt.strftime("%F").fillna("").tolist() == ["2024-03-03"] * 5 + [""] * 2


def test_day_and_month_are_not_guessed():
    dates = pd.Series(["01/02/2024", "03/04/2024"], name="Date")
    with pytest.raises(XlcalcError, match=r"--date-order dmy \(01 Feb 2024\) or --date-order mdy"):
        read_dates(dates)
    assert read_dates(dates, date_order="mdy")[0] == pd.Timestamp("2024-01-02")
    with pytest.raises(XlcalcError, match="cannot be day first"):
        read_dates(pd.Series(["13/02/2024", "02/13/2024"]))
    with pytest.raises(XlcalcError, match="cannot be month first"):
        read_dates(pd.Series(["13/02/2024", "01/02/2024"]), date_order="mdy")
    with pytest.raises(XlcalcError, match="ymd"):
        read_dates(pd.Series(["24-01-31"]))
