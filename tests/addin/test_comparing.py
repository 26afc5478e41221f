import csv

import numpy as np
import pytest

from tests.addin.com_stand_in import ERRORS, MISSING, column


def by_label(table):
    return {label: cells for label, *cells in table}


def test_agreement_gives_bland_and_altmans_figures(call, data):
    with (data / "reference" / "pefr_1986.csv").open() as file:
        header, *rows = csv.reader(file)
    wright, mini = (column(header[place], *(float(row[place]) for row in rows)) for place in (1, 3))
    found = by_label(call("XC_AGREEMENT", wright, mini))
    assert found["Bias, A − B"] == pytest.approx([-2.1, -22.0, 17.8], abs=0.06)
    assert found["SD of the differences"][0] == pytest.approx(38.8, abs=0.05)


def test_agreement_counts_what_it_leaves_out(call):
    a = column(5.0, 7.0, 12.0, None, ERRORS["#VALUE!"], 3.0, True)
    b = column(4.0, 5.0, 6.0, None, 1.0, None, 1.0)
    found = {label[:13]: cells[0] for label, cells in by_label(call("XC_AGREEMENT", a, b)).items()}
    assert (found["Bias, A − B"], found["Pairs"], found["Rows left out"]) == (3, 3, 3)


def test_agreement_of_ratios(call):
    found = by_label(call("XC_AGREEMENT", column(2.0, 12.0, 40.0), column(2.0, 6.0, 10.0), True))
    assert found["Ratio, A / B"][0] == pytest.approx(2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((column(1.0, 2.0, 3.0), 2.0), "must be a range"),
        ((column(1.0, 2.0, 3.0), column(1.0, 2.0)), "differ in length"),
        ((column(1.0, 2.0), column(1.0, 2.0)), "at least 3"),
        ((column(1.0, 2.0, 3.0), column(1.0, 2.0, 4.0), "perhaps"), "TRUE or FALSE"),
    ],
)
def test_agreement_says_what_is_wrong(call, arguments, message):
    error, text = call("XC_AGREEMENT", *arguments)
    assert error == "#VALUE!" and message in text


def test_benchmark_flags_a_true_outlier_and_not_a_case_mix(call):
    random = np.random.default_rng(0)
    surgeon = np.repeat(list("ABCDE"), 80)
    major = random.random(400) < np.where(surgeon == "B", 0.9, 0.2)
    loss = random.normal(100, 15, 400) + 60 * major + 30 * (surgeon == "E")
    ranges = (
        column("loss", *loss.tolist(), ERRORS["#VALUE!"], None),
        column("surgeon", "A", "a ", *surgeon[2:].tolist(), "A", None),
        column("procedure", *np.where(major, "major", "minor").tolist(), "minor", None),
    )
    header, *groups, footer = call("XC_BENCHMARK", *ranges, MISSING, None)
    assert [group[header.index("Flag")] for group in groups] == ["none"] * 4 + ["high"]
    assert groups[0][:3] == ["A", 80, pytest.approx(loss[:80].mean())]
    assert footer[0].endswith(": 1")


def test_benchmark_of_ones_and_zeros_gives_rates(call):
    header, first, _ = call("XC_BENCHMARK", column(1.0, 0.0, 0.0, 0.0, 1.0), column(7.0, 7.0, 7.0, 7.0, 8.0))
    assert header[2] == "Rate" and first[:3] == ["7", 4, 0.25]
