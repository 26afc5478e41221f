"""Sorting, inserting, deleting and moving a cohort's rows in LibreOffice itself."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from xlsxwriter.utility import xl_col_to_name

from tests.engines import defined_names

UNO_PYTHON = "/usr/bin/python3"  # Debian's python3-uno serves only the system's Python
BANNER = "SOME CASES HAVE NO RESULT"
ROWS, CASES = 12, 8  # the size of the cohort that `manipulations` is written for, and the rows filled


def manipulate(path, scenarios, sheet="Cohort", read=("Cohort",)):
    """Carries out each scenario's actions on a fresh copy, and gives the rows that each sheet then shows.

    An action is the name of a method of `libreoffice_driver.Hands`, then its arguments.
    """
    if (
        not shutil.which("soffice")
        or subprocess.run([UNO_PYTHON, "-I", "-c", "import uno"], check=False).returncode
    ):
        pytest.skip("LibreOffice with python3-uno is not installed")
    jobs = [
        {"path": str(path), "sheet": sheet, "actions": actions, "read": read}
        for actions in scenarios.values()
    ]
    driver = Path(__file__).with_name("libreoffice_driver.py")
    done = subprocess.run(
        [UNO_PYTHON, "-I", driver],
        input=json.dumps(jobs),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
        timeout=900,
    )
    return dict(zip(scenarios, json.loads(done.stdout), strict=True))


def manipulations(path, number):
    """Scenarios after which every case has its result, and scenarios that must raise the banner.

    `number` is an input that every case has. The cohort fills rows 7 to 14, and ends with row 18.
    """
    names = defined_names(path)
    place = names["entries_cohort"][2] - 1
    case, key = xl_col_to_name(place), xl_col_to_name(names[f"entered_{number}"][2] - 1)
    others = (left for name, (_, _, left) in names.items() if name.startswith("cohort_") and left > place)
    last, notes = xl_col_to_name(min(others) - 3), xl_col_to_name(names["cohort_notes"][2] - 1)

    def entries(top, bottom=None):
        return f"{case}{top}:{last}{bottom or top}"

    whole = {
        "sort whole rows": [("sort", f"A7:{notes}18", key, False)],
        "sort by a result": [("sort", f"A7:{notes}14", "C")],
        "sort the entries": [("sort", entries(7, 14), key)],
        "sort the left half": [("sort", f"A7:{last}14", case, False)],
        "filter, then sort": [("filter", f"A6:{notes}18", "A", "ok"), ("sort", f"A7:{notes}18", key)],
        "insert a copied row": [("insert", "9:9", "ROWS"), ("copy", "12:12", "A9")],
        "insert a copied row on top": [("insert", "7:7", "ROWS"), ("copy", "10:10", "A7")],
        "insert cells": [("insert", entries(8, 9), "DOWN")],
        "insert rows above the title": [("insert", "1:2", "ROWS")],
        "insert a column": [("insert", f"{key}:{key}", "COLUMNS"), ("type", f"{key}8", 99)],
        "delete the first rows": [("delete", "7:8", "ROWS")],
        "delete cells": [("delete", entries(9), "UP")],
        "cut a row onto an empty one": [("cut", "8:8", "A16")],
        "cut a row onto a full one": [("cut", "7:7", "A11")],
        "cut entries": [("cut", entries(7, 9), f"{case}13")],
        "cut results": [("cut", "A7:D7", "A16"), ("copy", "A8:D8", "A7")],
        "cut and insert a row": [
            ("insert", "8:8", "ROWS"),
            ("cut", "13:13", "A8"),
            ("delete", "13:13", "ROWS"),
        ],
    }
    flagged = {
        "paste just below the last row": [("copy", entries(7, 8), f"{case}18")],
        "paste far below": [("copy", entries(7), f"{case}900")],
        "fill an inserted row": [("insert", "9:9", "ROWS"), ("copy", entries(7), f"{case}9")],
        "push cases past the end": [("insert", "9:15", "ROWS")],
        "paste below a shortened sheet": [("delete", "15:18", "ROWS"), ("copy", entries(7), f"{case}15")],
    }
    return whole, flagged


def assert_own_results(path, number, sheet="Cohort", compared=slice(None)):
    """After each manipulation, a row shows what the same entries gave before, or nothing and a banner.

    The workbook has `ROWS` rows with `CASES` different cases. `compared` picks the results that depend on no
    other row.
    """
    whole, flagged = manipulations(path, number)
    shown = manipulate(path, {"untouched": [], **whole, **flagged}, sheet, [sheet])
    before = dict(_cases(shown.pop("untouched")[sheet]))
    assert len({results[compared] for results in before.values()}) == CASES
    for scenario, sheets in shown.items():
        cases = list(_cases(sheets[sheet]))
        assert cases, scenario
        for entries, results in cases:
            if any(results):
                assert results[compared] == pytest.approx(before[entries][compared]), scenario
            else:
                assert scenario in flagged, scenario
        assert any(str(row[0]).startswith(BANNER) for row in sheets[sheet]) == (scenario in flagged), scenario


def _cases(rows):
    """The entries, but for the case's name, and the results of each row that has either."""
    top = next(place for place, row in enumerate(rows) if "Case" in row)
    headers, left = rows[top], rows[top].index("Case")
    right = rows[top - 1].index("More results")
    for row in rows[top + 2 :]:
        cells = [
            (place, cell.strip() if isinstance(cell, str) else cell)
            for place, cell in enumerate(row)
            if headers[place]
        ]
        entries = tuple(cell for place, cell in cells if left < place < right)
        results = tuple(cell for place, cell in cells if not left <= place < right)
        if str(results[0]).startswith("The sheet ends"):
            results = ("", *results[1:])
        if any(entries) or any(results):
            yield entries, results
