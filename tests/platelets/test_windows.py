from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.baselines import platelet_windows
from tests.platelets import fhir
from xlcalc.tasks.platelets import example
from xlcalc.tasks.platelets.fitting.cohort import paper_cohort
from xlcalc.tasks.platelets.fitting.features import as_typed, make_features
from xlcalc.tasks.platelets.fitting.windows import make_windows, span_of, units_on_day3
from xlcalc.tasks.platelets.reader.codes import Codes
from xlcalc.tasks.platelets.reader.sources import read_events

START = pd.Timestamp("2025-03-01")
FIRST_DAY = (START - pd.Timestamp(0)).days


def at(day, hours=8):
    return (START + pd.Timedelta(days=day, hours=hours)).isoformat()


def read(rows):
    return read_events(pd.DataFrame(rows, columns=["patient", "time", "kind", "code", "value"]), Codes())


def test_a_worked_window():
    counts = [(at(0), 500), (at(2), 100), (at(2, 11), 90), (at(4), 50), (at(6, 13), 30), (at(8), 5)]
    events = read(
        [
            ("a", at(0, 1), "admission", "", None),
            ("a", at(12), "discharge", "", None),
            ("a", at(0), "age", "", 61),
            *(("a", time, "count", "", value) for time, value in counts),
            *(
                ("a", at(day, 14), "transfusion", "", units)
                for day, units in ((5, 1), (5, 2), (9, 1), (10, 2))
            ),
            ("a", at(-2), "drug", "L01BC01", None),
        ]
    )
    windows = make_windows(events)
    assert (windows.day - FIRST_DAY).tolist() == list(range(12))
    assert units_on_day3(events, windows).tolist() == [0, 0, 3, 0, 0, 0, 1, 2, 0, 0, 0, 0]
    features = make_features(events, windows.take([7]))  # days 1 to 7
    row = dict(zip(features.names, features.x[0].tolist(), strict=True))
    slots = range(1, 15)
    assert [row[f"count in slot {n}"] for n in slots] == [
        90,
        90,
        90,
        80,
        70,
        60,
        50,
        46,
        42,
        38,
        34,
        30,
        30,
        30,
    ]
    assert [n for n in slots if not row[f"slot {n} is interpolated"]] == [3, 7, 12]
    assert [row[f"units on day {n}"] for n in range(1, 8)] == [0, 0, 0, 0, 3, 0, 0]
    assert row["log change in 3 d"] == pytest.approx(np.log(30 / 60))
    named = (
        "age",
        "days in hospital",
        "days since a transfusion",
        "days since chemotherapy (drug)",
        "weekday of day 3",
    )
    assert [row[name] for name in named] == [61, 7, 2, 9, pd.Timestamp("2025-03-11").day_of_week]
    typed = np.concatenate(list(as_typed(features).values()))
    np.testing.assert_array_equal(typed, [np.nan, 90, np.nan, 50, np.nan, 30, np.nan, 3, 0])


def test_windows_equal_those_of_a_plain_pandas_script(tmp_path):
    example.write(tmp_path, rows=20, seed=3)
    expected = platelet_windows.windows(tmp_path)
    events = read_events(tmp_path, Codes())
    windows = make_windows(events)
    features = make_features(events, windows)
    assert len(windows) == len(expected) > 200
    np.testing.assert_array_equal(units_on_day3(events, windows), expected.pop("units on day 3 ahead"))
    for name, values in expected.items():
        np.testing.assert_allclose(features[name], values.astype(float), rtol=1e-5, err_msg=name)


_MAKERS = (
    lambda time, value, who: fhir.count(time, value, patient=who),
    lambda time, value, who: fhir.transfusion(time, patient=who),
    lambda time, value, who: fhir.administration("L01BC01", time, patient=who),
    lambda time, value, who: fhir.transfusion(time, code=fhir.coded("5-361"), patient=who),
    lambda time, value, who: fhir.encounter(time, patient=who),
    lambda time, value, who: fhir.resource(
        "Condition", who, code=fhir.coded("C92.0"), recordedDate=time, onsetDateTime=at(-30)
    ),
)


def _facts(minutes):
    fact = st.tuples(st.sampled_from(_MAKERS), minutes, st.integers(1, 400), st.sampled_from("ab"))
    return st.lists(fact, min_size=8, max_size=25)


_FUTURE = st.tuples(_facts(st.just(0) | st.integers(0, 9000)), st.none() | st.integers(0, 9000))


@settings(max_examples=12)
@given(_facts(st.just(-1) | st.integers(-14_000, -1)), _FUTURE, _FUTURE)
def test_nothing_after_a_windows_end_reaches_its_features(tmp_path_factory, past, one_future, another):
    def time(minutes):
        return at(1, minutes / 60)[:16]  # from the midnight after day 0

    def features_with(future, discharge):
        resources = [
            make(time(minutes), value, f"Patient/{who}") for make, minutes, value, who in past + future
        ]
        for who in ("Patient/a", "Patient/b"):
            resources += [
                fhir.count(at(-3), 80, patient=who),
                fhir.encounter(
                    at(-12), None if discharge is None else time(discharge), patient=who, id=who[-1]
                ),
                fhir.count(at(0, 23), future[0][2], patient=who, issued=time(future[0][1] % 600)),
                fhir.resource(
                    "Condition", who, code=fhir.coded("A41"), encounter={"reference": f"Encounter/{who[-1]}"}
                ),
            ]
        events = fhir.read(tmp_path_factory.mktemp("leak"), resources)
        return make_features(events, make_windows(events, last=FIRST_DAY)).x

    first = features_with(*one_future)
    assert len(first) >= 8
    np.testing.assert_array_equal(first, features_with(*another))


def test_the_papers_filters_each_remove_their_patient():
    courses = {
        "no count": (12, []),
        "always high": (12, [450, 500]),
        "short stay": (9, [50, 40]),
        "one count": (12, [50]),
        "never low": (12, [151, 300]),
        "just 150": (12, [150, 300]),
        "kept": (10, [200, 149]),
    }
    rows = [
        row
        for name, (days, counts) in courses.items()
        for row in (
            (name, at(0, 1), "admission", "", None),
            (name, at(days), "discharge", "", None),
            *((name, at(day), "count", "", value) for day, value in enumerate(counts)),
        )
    ]
    events = read(rows)
    windows = make_windows(events)
    chosen, flow = paper_cohort(events, windows, make_features(events, windows), FIRST_DAY + 30)
    assert list(flow.values()) == [7, 6, 5, 4, 3, 2, 1]
    assert Counter(events.patients["id"][windows.patient[chosen]]) == {"kept": 7}


def test_a_morning_export_and_a_mistyped_year_do_not_set_the_last_day():
    usual = [("a", at(day, 6 + n / 100), "count", "", n + 1) for day in range(10) for n in range(0, 200, 2)]
    usual += [("a", at(day, 14), "transfusion", "", 1) for day in range(10)]
    whole = span_of(read([*usual, ("a", "2205-03-01", "count", "", 50)]))
    assert whole.last == whole.last_whole == FIRST_DAY + 9
    morning = span_of(read([*usual, ("a", at(10, 9), "count", "", 50)]))
    assert (morning.last, morning.last_whole) == (FIRST_DAY + 10, FIRST_DAY + 9)
