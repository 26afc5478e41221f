"""Small made-up FHIR resources."""

import json

import pandas as pd

from xlcalc.tasks.platelets.reader.codes import Codes
from xlcalc.tasks.platelets.reader.sources import read_events


def coded(code, system="http://example.org/codes", **more):
    return {"coding": [{"system": system, "code": code, **more}]}


def resource(kind, patient="Patient/a", **fields):
    return {"resourceType": kind, "subject": {"reference": patient}, **fields}


def count(time="2025-03-01T08:00:00+01:00", value=50, unit="10*9/L", **fields):
    usual = {
        "status": "final",
        "code": coded("777-3", "http://loinc.org"),
        "effectiveDateTime": time,
        "valueQuantity": {"value": value, "unit": unit},
    }
    return resource("Observation", **usual | fields)


def transfusion(time="2025-03-01T10:00:00+01:00", **fields):
    return resource(
        "Procedure", **{"status": "completed", "code": coded("12719002"), "performedDateTime": time} | fields
    )


def administration(code, time="2025-03-01T10:00:00+01:00", **fields):
    concept = {"medicationCodeableConcept": coded(code)} if code else {}
    return resource(
        "MedicationAdministration", status="completed", effectiveDateTime=time, **concept, **fields
    )


def encounter(start, end=None, kind="IMP", **fields):
    period = {"start": start, "end": end} if end else {"start": start}
    usual = {"status": "finished" if end else "in-progress", "class": {"code": kind}, "period": period}
    return resource("Encounter", **usual | fields)


def bundle(resources, **fields):
    return {"resourceType": "Bundle", "entry": [{"resource": one} for one in resources], **fields}


def outcome(severity, code, text):
    return {
        "resourceType": "OperationOutcome",
        "issue": [{"severity": severity, "code": code, "diagnostics": text}],
    }


def write_lines(path, resources):
    path.write_text("".join(f"{one if isinstance(one, str) else json.dumps(one)}\n" for one in resources))
    return path


def read(folder, resources, **settings):
    return read_events(write_lines(folder / "export.ndjson", resources), Codes().with_settings(settings))


def times(table):
    return pd.to_datetime(table["time"], unit="m").dt.strftime("%Y-%m-%d %H:%M").tolist()


def stays(events):
    days = events.stays[["first", "last"]].to_numpy().astype("datetime64[D]").astype(str)
    return [(first, last if len(last) == 10 else "open") for first, last in days.tolist()]
