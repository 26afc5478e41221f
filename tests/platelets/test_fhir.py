import gzip
import json
import stat
import sys
import tempfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.platelets.fhir import (
    administration,
    bundle,
    coded,
    count,
    encounter,
    read,
    resource,
    stays,
    times,
    transfusion,
    write_lines,
)
from xlcalc import XlcalcError
from xlcalc.intake.fhir.fields import FIELDS, TYPES
from xlcalc.tasks.platelets.reader.codes import Codes
from xlcalc.tasks.platelets.reader.sources import read_events
from xlcalc.tasks.platelets.reader.staged import scratch


def test_the_real_export_is_counted_and_too_small_to_fit(command, data, tmp_path):
    site = tmp_path / "site.toml"
    site.write_text('[platelets]\ncount_codes = ["51265"]\ntransfusion_codes = [225170]\n')
    done = command(
        "fit", "platelets", data / "mimic-iv-demo/fhir", "-o", tmp_path / "m.xlmodel", "--site", site
    )
    assert done.status == 2
    error = done.err.partition("Error: ")[2]
    assert "100 patients, 2,820 platelet counts and 53 platelet transfusions in 14 patients" in error
    assert not (tmp_path / "m.xlmodel").exists()


def test_the_real_exports_local_codes_are_listed(command, data):
    done = command("fit", "platelets", data / "mimic-iv-demo/fhir", "--list-codes")
    listed = [line.split()[:3] for line in done.err.splitlines()]
    assert ["count_codes", "51265", "2,820"] in listed and ["transfusion_codes", "225170", "53"] in listed
    assert "51222" not in done.err


def test_synthea_bundles_agree_with_a_plain_reading(data):
    files = (data / "fhir-samples").glob("*.json")
    resources = [entry["resource"] for file in files for entry in json.loads(file.read_bytes())["entry"]]
    counts = [
        r
        for r in resources
        if r["resourceType"] == "Observation" and r["code"]["coding"][0]["code"] == "777-3"
    ]
    events = read_events(data / "fhir-samples", Codes())
    components = sum(len(one.get("component", ())) for one in resources)
    assert (events.read, len(events.patients)) == (len(resources) + components, 2)
    assert sorted(events.counts["value"]) == pytest.approx(
        sorted(r["valueQuantity"]["value"] for r in counts)
    )
    assert events.patients[["male", "born"]].notna().all(axis=None)


def test_units_are_converted_and_the_unusable_counted(tmp_path):
    given = [
        (150, "/nL"),
        (150_000, "/uL"),
        (150, "K/uL"),
        (150, "10*3/uL"),
        (9, "fL"),
        (-1, "/nL"),
        (None, "/nL"),
    ]
    resources = [count(f"2025-03-0{day}", *pair) for day, pair in enumerate(given, start=1)]
    events = read(tmp_path, [*resources, count("2025-03-09", valueQuantity=None, valueString="<5")])
    assert events.counts["value"].tolist() == [150, 150, 150, 150, 5]
    assert events.skipped == {
        "a count in the unknown unit 'fL'": 1,
        "an impossible count": 1,
        "a count with no number": 1,
    }


def test_counts_per_microlitre_with_no_unit_are_refused_until_the_site_says_so(tmp_path):
    resources = [
        count("2025-03-01", 2000, None),
        count("2025-03-02", 80_000, None),
        count("2025-03-03", 9000, None),
    ]
    with pytest.raises(XlcalcError, match="count_unit"):
        read(tmp_path, resources)
    assert read(tmp_path, resources, count_unit="/uL").counts["value"].tolist() == [2, 80, 9]


def test_times_go_by_the_hospitals_clock(tmp_path):
    written = ["2025-01-10T23:30:00Z", "2025-07-10T18:30:00.123-05:00", "2025-08-01", "2025-08-02T07:15:00"]
    resources = [count(time) for time in (*written, "2025-08", "2025", "soon", "2025-02-30")]
    events = read(tmp_path, resources, timezone="Europe/Berlin")
    assert times(events.counts) == [
        "2025-01-11 00:30",
        "2025-07-11 01:30",
        "2025-08-01 12:00",
        "2025-08-02 07:15",
    ]
    assert events.skipped == {"a date with no day": 2, "no readable date": 2}
    with pytest.raises(XlcalcError, match="several time zones"):
        read(tmp_path, resources)


def test_facts_are_dated_by_when_they_were_known(tmp_path):
    events = read(
        tmp_path,
        [
            count("2025-03-01T23:40:00", issued="2025-03-02T00:20:00"),
            count("2025-03-03T08:00:00", issued="2026-01-01T00:00:00"),
            encounter("2025-03-01", "2025-03-20T10:00:00", id="e"),
            resource("Condition", code=coded("C92.0"), encounter={"reference": "Encounter/e"}),
            resource("Condition", code=coded("A41.9"), onsetDateTime="2025-02-01", recordedDate="2025-03-05"),
        ],
    )
    assert times(events.counts) == ["2025-03-02 00:20", "2025-03-03 08:00"]
    assert times(events.exposures) == ["2025-03-05 12:00", "2025-03-20 10:00"]


def test_duplicates_and_retractions(tmp_path):
    events = read(
        tmp_path,
        [
            count("2025-03-01", 11, id="1", meta={"versionId": "10"}),
            count("2025-03-01", 99, id="1", meta={"versionId": "9"}),
            count("2025-03-02", 12, id="2", meta={"lastUpdated": "2025-03-02T10:00:00+02:00"}),
            count(
                "2025-03-02",
                12,
                id="2",
                meta={"lastUpdated": "2025-03-02T09:00:00Z"},
                status="entered-in-error",
            ),
            count("2025-03-03", 13, id="3"),
            count("2025-03-03", 13, id="4"),
            transfusion(id="1"),
            transfusion(id="1"),
            transfusion(id="second bag"),
            transfusion(id="2", status="not-done"),
            resource(
                "Condition",
                code=coded("C92.0"),
                recordedDate="2025-03-01",
                verificationStatus=coded("refuted"),
            ),
            count(patient="Group/1"),
            {"resourceType": "Claim"},
            "{not json",
        ],
    )
    assert (events.counts["value"].tolist(), len(events.transfusions), len(events.exposures)) == (
        [11, 13],
        2,
        0,
    )
    assert events.skipped == {
        "a duplicate or an earlier version": 3,
        "the status entered-in-error": 1,
        "the status not-done": 1,
        "the status refuted": 1,
        "the same count twice": 1,
        "no patient": 1,
        "a type of resource that is not used": 1,
        "not a FHIR resource in JSON": 1,
    }
    assert events.skipped.total() + 4 == events.read


def test_transfusions_and_drugs_in_their_several_forms(tmp_path):
    by_reference = {"medicationReference": {"reference": "Medication/m"}}
    contained = {
        "medicationReference": {"reference": "#x"},
        "contained": [{"id": "x", "code": coded("B01AB01")}],
    }
    events = read(
        tmp_path,
        [
            administration("12719002", "2025-03-01", dosage={"dose": {"value": 250, "unit": "mL"}}),
            transfusion("2025-03-01"),
            administration("12719002", "2025-03-02", dosage={"dose": {"value": 2, "unit": "units"}}),
            transfusion(None, performedPeriod={"start": "2025-03-03T10:00:00"}),
            resource(
                "MedicationRequest", medicationCodeableConcept=coded("12719002"), authoredOn="2025-03-04"
            ),
            {
                "resourceType": "Medication",
                "id": "m",
                "ingredient": [{"itemCodeableConcept": coded("L01BC01")}],
            },
            administration(None, "2025-03-01", **by_reference),
            administration(None, "2025-03-02", **contained),
            resource(
                "MedicationRequest",
                medicationCodeableConcept={"text": "Linezolid 600"},
                authoredOn="2025-03-03",
            ),
        ],
    )
    assert events.transfusions["value"].tolist() == [1, 2, 1]
    assert [events.codes.groups[n].name for n in events.exposures["group"]] == [
        "chemotherapy",
        "heparin",
        "linezolid",
    ]


def test_every_form_of_reference_finds_the_one_patient(tmp_path):
    numbers = [{"value": "999"}, {"type": coded("MR"), "value": "0042"}]
    patient = {
        "resourceType": "Patient",
        "id": "a",
        "gender": "male",
        "birthDate": "1970",
        "identifier": numbers,
    }
    references = ("urn:uuid:17", "Patient/a", "https://example.org/r4/Patient/a/_history/2")
    content = bundle(count(f"2025-03-0{day}", patient=one) for day, one in enumerate(references, start=1))
    content["entry"].append({"fullUrl": "urn:uuid:17", "resource": patient})
    (tmp_path / "b.json.gz").write_bytes(gzip.compress(json.dumps(content, indent=1).encode()))
    write_lines(tmp_path / "more.ndjson", [bundle([count("2025-03-04")])])
    events = read_events(tmp_path, Codes())
    assert events.patients.to_dict("records") == [
        {"id": "a", "record_number": "0042", "male": 1, "born": 181}
    ]
    assert len(events.counts) == 4


def test_encounters_merge_into_stays(tmp_path):
    encounters = [
        encounter("2025-03-01", "2025-03-10"),
        encounter("2025-03-02", "2025-03-03", "ACUTE"),
        encounter("2025-03-10", "2025-03-12"),
        encounter("2025-03-12", "2025-06-30", "AMB"),
        encounter("2025-03-20", status="finished"),
        encounter("2025-03-25", status="planned"),
        encounter("2025-04-01"),
    ]
    assert stays(read(tmp_path, encounters)) == [("2025-03-01", "2025-03-12"), ("2025-04-01", "open")]


def test_codes_and_paths_are_only_ever_text(tmp_path):
    folder = tmp_path / "o'brien [1] a=b"
    folder.mkdir()
    code = "x'); DROP TABLE resources; -- [?"
    resources = [
        count(code=coded(code)),
        count("2025-03-02", code=coded("7", "urn:a")),
        count(code=coded("7")),
    ]
    assert len(read(folder, resources, count_codes=[code, "urn:a|7"]).counts) == 2


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cut.ndjson.gz", gzip.compress(json.dumps(count()).encode())[:-30], "whole|cut short"),
        ("sum.ndjson.gz", gzip.compress(json.dumps(count()).encode())[:-8] + bytes(8), "damaged|whole"),
        ("cut.json", json.dumps(bundle([count()])).encode()[:-9], "Malformed JSON"),
        ("empty.ndjson", b"", "No FHIR resources"),
        ("bad.ndjson", json.dumps(count()).encode() + b"\nrubbish" * 20, "20 of 21 records"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_export_is_refused_and_leaves_nothing_behind(tmp_path, monkeypatch, name, content, message):
    (spill := tmp_path / "spill").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(spill))
    (tmp_path / name).write_bytes(content)
    with pytest.raises(XlcalcError, match=message):
        read_events(tmp_path / name, Codes())
    assert not list(spill.iterdir())


def test_the_database_spills_privately_and_fetches_no_extension():
    with scratch() as space:
        settings = dict(space.database.execute("SELECT name, value FROM duckdb_settings()").fetchall())
        assert settings["autoinstall_known_extensions"] == settings["autoload_known_extensions"] == "false"
        assert settings["temp_directory"].startswith(str(space.folder))
        assert sys.platform == "win32" or stat.S_IMODE(space.folder.stat().st_mode) == 0o700
    assert not space.folder.exists()


@pytest.mark.parametrize(
    "section",
    [
        {"count_code": ["1"]},
        {"count_codes": [1.5]},
        {"timezone": "Mars"},
        {"drugs": ["L01"]},
        {"count_unit": "kg"},
    ],
)
def test_bad_settings_are_named(section):
    with pytest.raises(XlcalcError, match=f"{next(iter(section))}|kg"):
        Codes().with_settings(section)


def test_codes_survive_the_model_file():
    codes = Codes().with_settings(
        {"timezone": "Europe/Berlin", "drugs": {"ours": ["X*", 7]}, "conditions": {}}
    )
    assert Codes.from_texts(codes.as_texts()) == codes


_WORDS = st.sampled_from(
    ["2025-03-01", "2025-03-01T10:00:00+99:99", "9999-12-31", "inf", "Patient/", "777-3", "#", ""]
)
_KEYS = st.sampled_from(
    ["reference", "coding", "code", "value", "unit", "start", "end", "dose", "tag", "lastUpdated"]
)
_JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | _WORDS | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_KEYS, inner, max_size=3),
    max_leaves=5,
)
_CHANGES = st.dictionaries(st.sampled_from(sorted(FIELDS)), _JUNK, max_size=4)


@settings(max_examples=8)
@given(st.lists(st.tuples(st.sampled_from(TYPES), _CHANGES), min_size=25, max_size=25), st.booleans())
def test_misshapen_resources_never_crash_or_spoil_the_good(tmp_path_factory, changes, bundled):
    spoiled = [count(patient="Patient/z", resourceType=kind) | change for kind, change in changes]
    resources = [count(value=77, id="good"), *spoiled]
    events = read(
        tmp_path_factory.mktemp("fuzz"), [bundle(resources)] if bundled else resources, timezone="UTC"
    )
    assert 77 in events.counts["value"].tolist() and np.isfinite(events.counts["value"]).all()
