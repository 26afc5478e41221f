"""The few fields of FHIR R4 that are read, and the query that flattens a resource to them."""

SIMULATED_TAG = {"system": "urn:xlcalc", "code": "simulated"}  # in a resource's meta.tag
KINDS = {
    "Encounter": "stay",
    "Observation": "observation",
    "Condition": "condition",
    "Procedure": "procedure",
    "MedicationAdministration": "medication",
    "MedicationRequest": "prescription",
    "MedicationStatement": "prescription",
}
TYPES = ("Patient", *KINDS, "Medication")

_TEXTS = (
    "resourceType", "id", "status", "gender", "birthDate", "issued", "valueString", "valueInteger",
    "doNotPerform", "effectiveDateTime", "effectiveInstant", "performedDateTime", "recordedDate",
    "onsetDateTime", "authoredOn", "dateAsserted",
)  # fmt: skip
_QUANTITY = "STRUCT(value VARCHAR, unit VARCHAR, code VARCHAR)"
FIELDS = {
    **dict.fromkeys(_TEXTS, "VARCHAR"),
    **dict.fromkeys(("code", "class", "medicationCodeableConcept", "ingredient", "identifier"), "JSON"),
    **dict.fromkeys(("subject", "encounter", "medicationReference"), "STRUCT(reference VARCHAR)"),
    **dict.fromkeys(
        ("period", "effectivePeriod", "performedPeriod", "onsetPeriod"),
        'STRUCT(start VARCHAR, "end" VARCHAR)',
    ),
    "meta": "STRUCT(lastUpdated VARCHAR, versionId VARCHAR, tag STRUCT(system VARCHAR, code VARCHAR)[])",
    "verificationStatus": "STRUCT(coding STRUCT(code VARCHAR)[])",
    "contained": "STRUCT(id VARCHAR, code JSON)[]",
    "valueQuantity": _QUANTITY,
    "dosage": "JSON",  # a list in a MedicationStatement
}
BUNDLE_FIELDS = {
    "resourceType": "VARCHAR",
    "entry": "STRUCT(fullUrl VARCHAR, resource JSON)[]",
}

# The last part of Patient/1, of https://host/Patient/1/_history/2 and of urn:uuid:1.
MACROS = """
CREATE MACRO target(reference) AS nullif(regexp_extract(reference, '([^/:]+)(/_history/[^/]*)?$', 1), '')
"""

FLATTEN = f"""
SELECT resourceType AS type, id, target(fullUrl) AS alias,
    CASE WHEN coalesce(id, fullUrl) IS NOT NULL THEN hash(resourceType, coalesce(id, fullUrl)) END AS key,
    meta.lastUpdated AS updated, try_cast(meta.versionId AS BIGINT) AS version,
    list_contains(meta.tag, {{system: '{SIMULATED_TAG["system"]}', code: '{SIMULATED_TAG["code"]}'}})
        AS simulated,
    CASE WHEN doNotPerform = 'true' THEN 'not-done'
        ELSE coalesce(status, verificationStatus.coding[1].code) END AS status,
    subject.reference AS subject,
    CASE resourceType
        WHEN 'Encounter' THEN class
        WHEN 'Patient' THEN identifier
        WHEN 'Medication' THEN json_array(code, ingredient)
        ELSE coalesce(code, medicationCodeableConcept, CASE WHEN contained IS NOT NULL THEN
            contained[list_position(list_transform(contained, lambda item: '#' || item.id),
                medicationReference.reference)].code END)
    END::VARCHAR AS concept,
    CASE WHEN medicationReference IS NOT NULL THEN 'Medication/' || target(medicationReference.reference)
        WHEN resourceType = 'Condition' THEN 'Encounter/' || target(encounter.reference) END AS link,
    -- When a thing was recorded comes before when it is said to have begun, which may be backdated.
    coalesce(recordedDate, dateAsserted, authoredOn, effectiveDateTime, effectiveInstant,
        effectivePeriod.start, performedDateTime, performedPeriod.start, period.start, onsetDateTime,
        onsetPeriod.start, birthDate, issued) AS time,
    CASE WHEN resourceType <> 'Encounter' THEN issued
        WHEN status = 'finished' THEN coalesce(period."end", 'missing') ELSE period."end" END AS until,
    try_cast(coalesce(valueQuantity.value, valueInteger, regexp_extract(valueString, '^[<>= ]*(\\d+)$', 1),
        CASE WHEN resourceType = 'MedicationAdministration' THEN dosage ->> '$.dose.value' END)
        AS DOUBLE) AS value,
    coalesce(valueQuantity.code, valueQuantity.unit, gender,
        CASE WHEN resourceType = 'MedicationAdministration'
            THEN coalesce(dosage ->> '$.dose.unit', dosage ->> '$.dose.code') END) AS unit
FROM ({{resources}})
"""
