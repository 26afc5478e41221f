"""The simulated long table as lines of FHIR R4, each tagged as simulated."""

import json
from collections.abc import Iterator

import numpy as np
import pandas as pd

from xlcalc.intake.fhir.fields import SIMULATED_TAG

_LOINC, _SNOMED, _ATC = "http://loinc.org", "http://snomed.info/sct", "http://www.whocc.no/atc"
_ICD, _OPS = "http://hl7.org/fhir/sid/icd-10", "http://fhir.de/CodeSystem/bfarm/ops"
_CONCEPTS = {
    "777-3": (_LOINC, "Platelets"),
    "718-7": (_LOINC, "Haemoglobin"),
    "6690-2": (_LOINC, "Leukocytes"),
    "2160-0": (_LOINC, "Creatinine"),
    "2951-2": (_LOINC, "Sodium"),
    "2823-3": (_LOINC, "Potassium"),
    "1988-5": (_LOINC, "C-reactive protein"),
    "12719002": (_SNOMED, "Platelet transfusion"),
    "L01BC01": (_ATC, "Cytarabine"),
    "B01AB05": (_ATC, "Enoxaparin"),
    "J01XX08": (_ATC, "Linezolid"),
    "A02BC02": (_ATC, "Pantoprazole"),
    "C92.0": (_ICD, "Acute myeloid leukaemia"),
    "I25.1": (_ICD, "Coronary heart disease"),
    "K57.3": (_ICD, "Diverticular disease"),
    "A41.9": (_ICD, "Sepsis"),
    "K74.6": (_ICD, "Cirrhosis"),
    "J18.9": (_ICD, "Pneumonia"),
    "5-361": (_OPS, "Coronary bypass graft"),
    "8-851": (_OPS, "Heart-lung machine"),
    "5-455": (_OPS, "Bowel resection"),
    "8-544": (_OPS, "Chemotherapy"),
}
_UNITS = {"777-3": "10*9/L", "718-7": "g/L", "6690-2": "10*9/L", "2160-0": "mg/dL", "1988-5": "mg/dL"}
# For each kind of row: the resource type, and the names of its code and its time.
_SHAPES = {
    "observation": ("Observation", '"status":"final","code"', "effectiveDateTime"),
    "transfusion": ("Procedure", '"status":"completed","code"', "performedDateTime"),
    "procedure": ("Procedure", '"status":"completed","code"', "performedDateTime"),
    "medication": (
        "MedicationAdministration",
        '"status":"completed","medicationCodeableConcept"',
        "effectiveDateTime",
    ),
    "condition": ("Condition", '"code"', "recordedDate"),
}
TYPES = ("Patient", "Encounter", *dict.fromkeys(shape[0] for shape in _SHAPES.values()))
_INPATIENT = '{"system":"http://terminology.hl7.org/CodeSystem/v3-ActCode","code":"IMP"}'
_META = f'"meta":{{"tag":[{json.dumps(SIMULATED_TAG, separators=(",", ":"))}]}}'


def lines(table: pd.DataFrame) -> Iterator[tuple[str, list[str]]]:
    """Resource types, each with lines of NDJSON. `table` holds whole patients; its index numbers the rows."""
    table = table.assign(time=np.char.add(table["time"].to_numpy("datetime64[s]").astype(str), "+01:00"))
    yield from _patients_and_stays(table)
    for (kind, code), rows in table[table["kind"].isin(_SHAPES)].groupby(["kind", "code"]):
        resource, coded, timed = _SHAPES[kind]
        system, display = _CONCEPTS[code]
        concept = f'{coded}:{{"coding":[{{"system":"{system}","code":"{code}","display":"{display}"}}]}}'
        unit = _UNITS.get(code, "mmol/L")
        ends = (
            [f',"valueQuantity":{{"value":{value:g},"unit":"{unit}"}}' for value in rows["value"].tolist()]
            if kind == "observation"
            else [""] * len(rows)
        )
        stay = "context" if kind == "medication" else "encounter"
        columns = zip(rows.index, rows["patient"].tolist(), rows["time"].tolist(), ends, strict=True)
        yield resource, [
            f'{{"resourceType":"{resource}","id":"SIM-R{number}",{_META},{concept},'
            f'"subject":{{"reference":"Patient/{patient}"}},"{stay}":{{"reference":"Encounter/{patient}-1"}},'
            f'"{timed}":"{time}"{end}}}\n'
            for number, patient, time, end in columns
        ]  # fmt: skip


def _patients_and_stays(table: pd.DataFrame) -> Iterator[tuple[str, list[str]]]:
    def by_patient(kind: str, column: str) -> dict[str, str]:
        return table[table["kind"] == kind].set_index("patient")[column].to_dict()

    born, discharged = by_patient("birth", "time"), by_patient("discharge", "time")
    yield "Patient", [
        f'{{"resourceType":"Patient","id":"{patient}",{_META},"gender":"{sex}",'
        f'"birthDate":"{born[patient][:10]}"}}\n'
        for patient, sex in by_patient("sex", "code").items()
    ]  # fmt: skip
    encounters = []
    for patient, start in by_patient("admission", "time").items():
        ended = patient in discharged
        status, end = ("finished", f',"end":"{discharged[patient]}"') if ended else ("in-progress", "")
        encounters.append(
            f'{{"resourceType":"Encounter","id":"{patient}-1",{_META},"status":"{status}","class":{_INPATIENT},'
            f'"subject":{{"reference":"Patient/{patient}"}},"period":{{"start":"{start}"{end}}}}}\n'
        )
    yield "Encounter", encounters
