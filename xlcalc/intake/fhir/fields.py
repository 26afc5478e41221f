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
UNKNOWN_END = "unknown"  # of an encounter that is not said to go on
DELETED = "deleted"  # the status that stands for a deletion

_TEXTS = (
    "resourceType", "id", "status", "gender", "birthDate", "issued", "valueString", "valueInteger",
    "doNotPerform", "effectiveDateTime", "effectiveInstant", "performedDateTime", "recordedDate",
    "onsetDateTime", "authoredOn", "dateAsserted",
)  # fmt: skip
_QUANTITY = "STRUCT(value VARCHAR, unit VARCHAR, code VARCHAR, system VARCHAR)"
FIELDS = {
    **dict.fromkeys(_TEXTS, "VARCHAR"),
    **dict.fromkeys(("code", "class", "medicationCodeableConcept", "ingredient", "identifier"), "JSON"),
    **dict.fromkeys(("link", "issue"), "JSON"),
    **dict.fromkeys(("subject", "encounter", "medicationReference"), "STRUCT(reference VARCHAR)"),
    **dict.fromkeys(
        ("period", "effectivePeriod", "performedPeriod", "onsetPeriod"),
        'STRUCT(start VARCHAR, "end" VARCHAR)',
    ),
    "meta": "STRUCT(lastUpdated VARCHAR, versionId VARCHAR, tag STRUCT(system VARCHAR, code VARCHAR)[])",
    "verificationStatus": "STRUCT(coding STRUCT(code VARCHAR)[])",
    "contained": "STRUCT(id VARCHAR, code JSON)[]",
    "valueQuantity": _QUANTITY,
    "component": f"STRUCT(code JSON, valueQuantity {_QUANTITY}, valueInteger VARCHAR, valueString VARCHAR)[]",
    "dosage": "JSON",  # a list in a MedicationStatement
}
BUNDLE_FIELDS = {
    "resourceType": "VARCHAR",
    "type": "VARCHAR",
    "total": "VARCHAR",
    "link": "JSON",
    "meta": "STRUCT(lastUpdated VARCHAR)",
    "entry": "STRUCT(fullUrl VARCHAR, resource JSON, request STRUCT(method VARCHAR, url VARCHAR), "
    "search STRUCT(mode VARCHAR))[]",
}

# `target` is the last part of Patient/1, of https://host/Patient/1/_history/2 and of urn:uuid:1.
# `unit_of` is a quantity's UCUM code. Where that may be no UCUM or says nothing, a tab and its text follow.
MACROS = r"""
CREATE MACRO target(reference) AS nullif(regexp_extract(reference, '([^/:]+)(/_history/[^/]*)?$', 1), '');
CREATE MACRO unit_of(code, system, text) AS CASE
    WHEN code IS NULL THEN text
    WHEN system <> 'http://unitsofmeasure.org' THEN concat_ws(chr(9), text, code)
    WHEN system IS NULL OR code = '1' OR (code[1] = '{' AND code[-1] = '}') THEN concat_ws(chr(9), code, text)
    ELSE code END;
CREATE MACRO number_of(quantity, whole, text) AS
    try_cast(coalesce(quantity, whole, regexp_extract(text, '^[<>= ]*(\d+)$', 1)) AS DOUBLE);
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
        WHEN 'OperationOutcome' THEN issue
        WHEN 'Medication' THEN json_array(code, ingredient)
        ELSE coalesce(code, medicationCodeableConcept, CASE WHEN contained IS NOT NULL THEN
            contained[list_position(list_transform(contained, lambda item: '#' || item.id),
                medicationReference.reference)].code END)
    END::VARCHAR AS concept,
    CASE WHEN medicationReference IS NOT NULL THEN 'Medication/' || target(medicationReference.reference)
        WHEN resourceType = 'Condition' THEN 'Encounter/' || target(encounter.reference)
        WHEN resourceType = 'Patient' THEN link::VARCHAR END AS link,
    -- When a thing was recorded comes before when it is said to have begun, which may be backdated.
    coalesce(recordedDate, dateAsserted, authoredOn, effectiveDateTime, effectiveInstant,
        effectivePeriod.start, performedDateTime, performedPeriod.start, period.start, onsetDateTime,
        onsetPeriod.start, birthDate, issued) AS time,
    CASE WHEN resourceType <> 'Encounter' THEN issued
        WHEN status IN ('in-progress', 'arrived', 'triaged', 'onleave') THEN period."end"
        ELSE coalesce(period."end", CASE status WHEN 'finished' THEN 'missing' ELSE '{UNKNOWN_END}' END)
    END AS until,
    CASE WHEN resourceType = 'MedicationAdministration' THEN try_cast(dosage ->> '$.dose.value' AS DOUBLE)
        ELSE number_of(valueQuantity.value, valueInteger, valueString) END AS value,
    CASE WHEN resourceType = 'MedicationAdministration'
        THEN unit_of(dosage ->> '$.dose.code', dosage ->> '$.dose.system', dosage ->> '$.dose.unit')
        ELSE coalesce(unit_of(valueQuantity.code, valueQuantity.system, valueQuantity.unit), gender)
    END AS unit,
    CASE WHEN resourceType = 'Observation' THEN component END AS components
FROM ({{resources}})
"""
