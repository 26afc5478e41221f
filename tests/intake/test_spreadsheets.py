"""What spreadsheets do to data. The man loses 134.8 g, the woman 95.5 g, and a unit adds 50 g."""

import datetime
import shutil
import struct
import subprocess
import tracemalloc
import zipfile

import openpyxl
import pandas as pd
import pytest
import xlsxwriter

from xlcalc import XlcalcError
from xlcalc.intake.columns.values import read_dates, read_identifiers
from xlcalc.intake.files import tables
from xlcalc.intake.files.tables import pieces_of, read_table

HEADER = ["id", "sex", "height", "weight", "Hb pre", "Hb post"]
MAN, WOMAN = ["A", "M", 180, 80, 150, 120], ["B", "F", 165, 65, 135, 105]
WORKED = [134.8, 95.5]


def lines(*rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def reordered(row):
    return [row[place] for place in (5, 1, 3, 2, 0, 4)]


def rewritten(path, change):
    """`change(name, content)` gives each part's entry and content."""
    with zipfile.ZipFile(path) as package:
        parts = {name: package.read(name) for name in package.namelist()}
    with zipfile.ZipFile(path, "w") as package:
        for name, content in parts.items():
            package.writestr(*change(name, content))
    return path


@pytest.fixture(scope="module")
def untidy(tmp_path_factory):
    """One workbook with merges, formats and the 1904 epoch, as xlsx and as LibreOffice saves it."""
    path = tmp_path_factory.mktemp("untidy") / "cases.xlsx"
    with xlsxwriter.Workbook(path, {"date_1904": True}) as book:
        sheet = book.add_worksheet()
        sheet.merge_range("B1:F1", "Hip audit")
        sheet.write_row("B3", ["surgeon", *HEADER, "rbc_units", "operated"])
        for row in range(3, 8):
            sheet.write_row(row, 2, MAN)
            sheet.write(row, 9, 43893)
        sheet.merge_range("B4:B6", "Ash")
        sheet.merge_range("B7:B8", "Birch")
        sheet.merge_range("I7:I8", 2)
        sheet.write("C4", 7, book.add_format({"num_format": "000"}))
        sheet.write("F5", 176.37, book.add_format({"num_format": '0.0 "lb"'}))
        sheet.write("E6", 1.8, book.add_format({"num_format": "0.00\\ \\m"}))
    if shutil.which("soffice"):
        profile = f"-env:UserInstallation={(path.parents[1] / 'intake-office').as_uri()}"
        for suffix in ("xls", "ods"):
            saving = ["soffice", profile, "--headless", "--convert-to", suffix, "--outdir", path.parent, path]
            subprocess.run(saving, check=True, capture_output=True)

    def saved_as(suffix):
        if not path.with_suffix(suffix).exists():
            pytest.skip("LibreOffice is not installed")
        return path.with_suffix(suffix)

    return saved_as


@pytest.mark.parametrize("suffix", [".xlsx", ".xls", ".ods"])
def test_a_sheet_is_read_as_it_is_shown(calc, untidy, suffix):
    done = calc(untidy(suffix))
    assert [row["surgeon"] for row in done.rows] == ["Ash"] * 3 + ["Birch"] * 2
    assert done.rows[0]["id"] == "007" and done.losses == [134.8] * 3 + [None] * 2
    assert "merged over 2 rows" in done.rows[4]["notes"]
    assert set(read_dates(read_table(untidy(suffix))["operated"])) == {pd.Timestamp("2024-03-04")}


def test_merged_cells_reach_a_list(calc, text_file, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "issued.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["patient", "time", "product", "units"])
        for row in (1, 2, 3):
            sheet.write_row(row, 1, [f"2024-03-04 1{row}:00", "PRBC", 1])
        sheet.merge_range("A2:A4", "A")
    times = ["2024-03-04 09:00", "2024-03-03 08:00", "2024-03-05 09:00"]
    cases = text_file(
        lines(["patient", *HEADER[1:], "surgery date", "hb_pre_time", "hb_post_time"], MAN + times)
    )
    assert calc(cases, "--transfusions", tmp_path / "issued.xlsx").losses == [284.8]


def test_a_row_merged_whole_is_one_case_and_words_across_columns_are_no_blank(calc, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "cases.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, [*HEADER, "ebl", "rbc_units"])
        for column, cell in enumerate([*MAN, 300, 2]):
            sheet.merge_range(1, column, 2, column, cell)
        sheet.write_row(3, 0, WOMAN)
        sheet.merge_range("G4:H4", "not recorded")
    assert calc(tmp_path / "cases.xlsx").losses == [234.8, None]


def test_a_heading_over_columns_of_blood_is_kept(calc, text_file):
    top = [""] * 6 + ["Units transfused", ""]
    done = calc(text_file(lines(top, [*HEADER, "intraop", "ward"], [*MAN, 1, 2])))
    assert done.status == 2 and "“Units transfused ward” may record blood" in done.err


STACKS = [
    [HEADER, MAN, reordered(HEADER), reordered(WOMAN)],
    [HEADER, MAN, [], [name.upper() for name in reordered(HEADER)], reordered(WOMAN)],
    [["January"], HEADER, MAN, ["Total", "", "", 80], [], ["February"], reordered(HEADER), reordered(WOMAN)],
    [HEADER, units := ["", "", "cm", "kg", "g/L", "g/L"], MAN, *map(reordered, (HEADER, units, WOMAN))],
    [HEADER, units, MAN, HEADER, WOMAN, HEADER, units],
    [
        top := ["", "", "", "", "Pre-op", "Post-op"],
        names := [*HEADER[:4], "Hb", "Hb"],
        MAN,
        top,
        names,
        WOMAN,
    ],
    [top, names, MAN, [*top[:4], "Post-op", "Pre-op"], names, [*WOMAN[:4], 105, 135]],
]


@pytest.mark.parametrize("rows", STACKS)
def test_stacked_tables_are_read_by_their_own_headers(calc, text_file, book, rows):
    assert calc(text_file(lines(*rows))).losses == calc(book(Data=rows)).losses == WORKED


@pytest.mark.parametrize(
    "second",
    [
        [[*HEADER[:5], "Hb POD3"]],
        [HEADER, ["", "", "in", "lb", "g/L", "g/L"]],
        [["Nr", "Geschlecht", "Größe", "Gewicht", "Hb postop", "Hb präop"]],
    ],
)
def test_a_second_table_that_differs_stops_the_run(calc, text_file, second):
    done = calc(text_file(lines(HEADER, units, MAN, *second, WOMAN)))
    assert done.status == 2 and "second table" in done.err


def test_the_headers_of_many_pages_are_dropped(calc, text_file):
    assert calc(text_file(lines(HEADER, MAN, WOMAN) * 60)).losses == WORKED * 60


def test_a_long_list_in_two_orders_stops_the_run(text_file, monkeypatch):
    monkeypatch.setattr(tables, "_STREAMED_FROM_BYTES", 0)
    same, other = (
        pieces_of(text_file(lines(HEADER, MAN, second, WOMAN), f"{second[0]}.csv"), {})
        for second in (HEADER, reordered(HEADER))
    )
    assert pd.concat(same.batches(["id", "sex"]))["id"].tolist() == ["A", "B"]
    with pytest.raises(XlcalcError, match="another order"):
        list(other.batches(["id", "sex"]))


@pytest.mark.parametrize(
    "cells",
    [["1.23457E+11", "A7"], ["1,2E+11"], [123457000000, 123458000000], ["1234567890123450000"], [1.2e19]],
)
def test_rounded_identifiers(cells):
    with pytest.raises(XlcalcError, match="has rounded them"):
        read_identifiers(pd.Series(cells, name="patient"))


def test_whole_identifiers():
    cells = ["100000000000", "100000000001", "12E45", "1E10", "007"]
    assert read_identifiers(pd.Series(cells, name="patient")).tolist() == cells


@pytest.mark.parametrize("converted", [datetime.datetime(2025, 5, 1), "2025-05-01", 45778])
def test_half_converted_dates(converted):
    for order in (None, "dmy"):
        with pytest.raises(XlcalcError, match="swapped"):
            read_dates(pd.Series([converted, "13/01/2025", "28/01/2025"], name="date"), date_order=order)
    sound = pd.Series([converted, datetime.datetime(2025, 1, 20), "13/01/2025"], name="date")
    assert read_dates(sound).dt.day.tolist() == [1, 20, 13]


def test_a_format_does_not_overrule_the_header(calc, book):
    rows = [[*HEADER[:3], "weight (kg)", *HEADER[4:]], [*MAN[:3], (176, '0" lb"'), *MAN[4:]]]
    assert calc(book(Data=[*rows, [*WOMAN[:3], (65, '#,##0.0_)"kg"'), *WOMAN[4:]]])).losses == [None, 95.5]


def test_a_placeholder_is_no_result_but_a_calculated_zero_is(calc, tmp_path):
    for results, expected in (([0, 0], [None, None]), ([0, 2], [134.8, 234.8])):
        with xlsxwriter.Workbook(tmp_path / "cases.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, [*HEADER, "rbc_units"])
            for row, result in enumerate(results, start=1):
                sheet.write_row(row, 0, MAN)
                sheet.write_formula(row, 6, f"=H{row + 1}+I{row + 1}", None, result)
        done = calc(tmp_path / "cases.xlsx")
        assert done.losses == expected
        assert ("never calculated" in done.rows[0]["notes"]) == (expected[0] is None)


def test_odd_times_in_the_zip(calc, book):
    def odd(name, content):
        entry = zipfile.ZipInfo(name)
        entry.extra = struct.pack("<HHB", 0x5455, 1, 3)  # promises two times, and holds none
        return entry, content

    assert calc(rewritten(book(Data=[HEADER, MAN, WOMAN]), odd)).losses == WORKED


@pytest.mark.parametrize("strays", [{"AZ1048576": " "}, {"XFD3": "x", "B900000": 1}])
def test_stray_cells_cost_no_memory(calc, tmp_path, strays):
    workbook = openpyxl.Workbook()
    for row in (HEADER, MAN, WOMAN):
        workbook.active.append(row)
    for place, cell in strays.items():
        workbook.active[place] = cell
    workbook.save(tmp_path / "cases.xlsx")
    tracemalloc.start()
    done = calc(tmp_path / "cases.xlsx")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert done.losses == WORKED and peak < 50e6 and all(place in done.err for place in strays)


def test_a_protected_ods_or_xls_is_called_protected(calc, untidy, tmp_path):
    def encrypted(name, content):
        marked = content.replace(b"</manifest:manifest>", b"<manifest:encryption-data/></manifest:manifest>")
        return name, bytes(100) if name == "content.xml" else marked

    ods = rewritten(shutil.copy(untidy(".ods"), tmp_path), encrypted)
    # The record that follows the first becomes FILEPASS, of the kind that Excel 95 wrote.
    xls = untidy(".xls").read_bytes().replace(b"\xe1\x00\x02\x00\xb0\x04", b"\x2f\x00\x02\x00\x00\x00", 1)
    (tmp_path / "locked.xls").write_bytes(xls)
    for path in (ods, tmp_path / "locked.xls"):
        assert "password-protected" in calc(path).err


def test_a_sheet_is_not_named_in_vain(calc, text_file):
    path = text_file(lines(HEADER, MAN))
    done = calc(path, "--sheet", "March")
    assert done.status == 2 and "has no sheets" in done.err
    assert calc(path, "--site", text_file('[read]\nsheet = "March"', "site.toml")).losses == [134.8]
