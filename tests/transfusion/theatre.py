"""A made-up theatre list, with the order and status that each case must get from the starter model."""

LOW_RISK = {
    "specialty": "General surgery", "procedure_group": "Biliary/Pancreas", "procedure": "Cholecystectomy",
    "approach": "laparoscopic", "anaesthesia": "general", "emergency": "no", "asa": "I",
    "age": 44, "sex": "M", "weight": 75, "hb_pre": 148, "platelets": 250, "albumin": 44, "antibodies": "no",
}  # fmt: skip
HIGH_RISK = LOW_RISK | {
    "procedure_group": "Transplantation", "procedure": "Liver transplantation", "approach": "open",
    "asa": 3, "hb_pre": 90, "platelets": 60, "albumin": 28,
}  # fmt: skip
NONE, SCREEN, TWO_UNITS = "no sample", "type and screen", "crossmatch 2 units"


def _operation(specialty, group, procedure):
    return {"specialty": specialty, "procedure_group": group, "procedure": procedure}


_CAESAREAN = _operation("Gynaecology", "Others", "Caesarean section") | {"anaesthesia": "spinal", "sex": "F"}
_MAJOR = "obstetric, liver, lung"

# The change to LOW_RISK, the order, the status, and words of the notes.
RULES = [
    ({}, NONE, "ok", ""),
    ({"procedure": "Lap chole"}, NONE, "ok", ""),
    (_operation("General", "Colorectal", "Appendicectomy"), NONE, "ok", ""),
    (_operation("General", "Thyroid", "Thyroid lobectomy"), NONE, "ok", ""),
    (_CAESAREAN, SCREEN, "ok", _MAJOR),
    (_CAESAREAN | {"emergency": "yes"}, SCREEN, "check", "This is an emergency"),
    *(
        (_operation(*operation), SCREEN, "ok", _MAJOR)
        for operation in [
            ("General", "Vascular", "EVAR"),
            ("General", "Vascular", "Endovascular aneurysm repair"),
            ("Thoracic", "Major resection", "Lung lobectomy"),
            ("Thoracic", "Minor resection", "Lung segmentectomy"),
            ("Thoracic", "Minor resection", "Lung sgmentectomy"),
            ("Thoracic", "Major resection", "Oesophagectomy"),
            ("General", "Hepatic", "Hemihepatectomy"),
            ("General", "Transplantation", "Donor hepatectomy"),
            ("General", "Transplantation", "Donor nephrectomy"),
        ]
    ),
    (_operation("General", "Stomach", "Distal gastrectomy"), SCREEN, "ok", "Major bleeds have occurred"),
    (_operation("Urology", "Major resection", "Radical prostatectomy"), SCREEN, "ok", "Major bleeds"),
    (_operation("Gynaecology", "Minor resection", "Myomectomy"), SCREEN, "ok", "too few cases"),
    ({"procedure": "Splenic artery embolisation"}, SCREEN, "check", "too rarely or never"),
    ({"procedure": None}, SCREEN, "check", "procedure is blank"),
    ({"emergency": "urgent"}, SCREEN, "check", "This is an emergency"),
    ({"asa": "2E"}, SCREEN, "check", "This is an emergency"),
    ({"emergency": None}, SCREEN, "check", "not stated whether"),
    ({"platelets": 10}, SCREEN, "check", "Platelets are low"),
    ({"platelets": 100}, SCREEN, "check", "Platelets are low"),
    ({"platelets": 101}, NONE, "ok", ""),
    ({"platelets": None}, SCREEN, "check", "Platelets are missing"),
    ({"hb_pre": None}, SCREEN, "check", "Hb is missing"),
    ({"hb_pre": "haemolysed"}, SCREEN, "check", "Hb is missing"),
    ({"hb_pre": 99, "anaesthesia": "spinal"}, SCREEN, "check", "Hb is low"),
    ({"albumin": None}, NONE, "ok", "Albumin is blank, so it was imputed"),
    ({"hb_pre": 105}, NONE, "ok", ""),
    ({"hb_pre": 105, "albumin": None, "asa": None}, SCREEN, "check", "could change the order"),
    ({"antibodies": "yes"}, TWO_UNITS, "check", "override"),
    ({"antibodies": "anti-K"}, TWO_UNITS, "check", "override"),
    ({"antibodies": "no longer detected: anti-Jka"}, TWO_UNITS, "check", "override"),
    ({"antibodies": "pending"}, SCREEN, "check", "pending"),
    *(
        ({"antibodies": none}, NONE, "ok", "")
        for none in (None, "not done", "No antibodies", "none known", "NAD", "Nil detected", "FAUX", False)
    ),
    ({"antibodies": "#N/A"}, None, "refused", "error"),
    ({"specialty": "Cardiac surgery"}, None, "refused", "not seen this specialty"),
    ({"procedure_group": "Orthopaedic"}, None, "refused", "not seen this procedure group"),
    ({"specialty": None}, None, "refused", "blank"),
    ({"age": 17}, None, "refused", "adults only"),
    ({"age": 3, "weight": 14}, None, "refused", "adults only"),
    ({"hb_pre": 14.8}, None, "refused", "outside"),
    ({"albumin": 4.4}, None, "refused", "outside"),
]
LIST = [LOW_RISK | change for change, *_ in RULES]


def assert_orders(rows):
    """`rows` has the order, status and notes for LIST."""
    for (order, status, notes), (change, *expected, words) in zip(rows, RULES, strict=True):
        assert [order if status != "refused" else None, status] == expected, change
        assert words in str(notes), change
