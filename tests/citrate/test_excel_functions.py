import inspect

from tests.citrate.edges import CASES, GAS, mismatches
from tests.citrate.flow import ADVICE, FLOW
from xlcalc.addin import udfs
from xlcalc.tasks.citrate.calculator import CALCULATOR


def called(function, cases):
    ranges = [
        [["mmol/L"]]
        if argument == "units"
        else [[case.get(CALCULATOR.input(argument.removeprefix("date_and_")).name)] for case in cases]
        for argument in inspect.signature(function).parameters
    ]
    return function(*ranges)


def test_worked_values_and_edges():
    headers, *rows = called(udfs.XC_CITRATE_ALL, [inputs for inputs, _ in CASES])
    for row, (inputs, outputs) in zip(rows, CASES, strict=True):
        cells = {
            header: None if cell in ("", "#N/A", "#VALUE!") else cell
            for header, cell in zip(headers, row, strict=True)
        }
        cells["status"] = cells["status"].partition(":")[0]
        assert mismatches(outputs, cells.__getitem__) == {}, inputs


def test_an_alert_is_carried_through_the_ranges_of_one_call():
    assert [word for (word,) in called(udfs.XC_CITRATE_ADVICE, FLOW[::-1])] == ADVICE[::-1]


def test_a_function_without_a_status_puts_the_warning_in_its_words():
    cases = [{**GAS, "patient": "A", "time": 46000}, {**GAS, "earlier_alert": "no"}, {"systemic_ica": 0.65}]
    advice = [word for (word,) in called(udfs.XC_CITRATE_ADVICE, cases)]
    assert advice[:2] == ["increase if no earlier alert", "increase"]
    assert called(udfs.XC_CALCIUM_ADVICE, cases)[1:] == [["keep"], ["increase, and call the doctor"]]
    actions = [row[-1] for row in called(udfs.XC_CITRATE, cases)]
    assert actions == ["rule out an earlier alert", "", "call the doctor"]
