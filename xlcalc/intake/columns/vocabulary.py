"""The words that hospitals use in headers, in English and German.

A header is reduced to a set of words (headers.py), so order, case and punctuation do not matter.
Umlauts are written ae, oe and ue here. Phrases are separated by commas.
"""

# One word for each idea: a pattern for everything that means it.
SYNONYMS = {
    "hb": r"hgb|ha?emoglobin[e]?( (level|concentration|konzentration))?|hbwert",
    "hct": r"hkt|hk|pcv|ha?emato[ck]rit|packed cell volume",
    "pre": r"(pre|prae|pra)( ?(op|operativ(e[rsnm]?|ely)?|surgery|surgical|partal|partum))?"
    r"|(before|prior to|vor)( (the|der|dem))?( (surgery|operation|op|eingriff))?|vorher|baseline|ausgangs?"
    r"|(pod|day|tag|d) minus 1",
    "post": r"(post ?op(erative)? )?(pod|day|tag|d) (0?1|one)( post ?op(erativ(e)?)?)?"
    r"|(1|1 st|first|erste[rn]) (pod|(post ?op(erativ(e[rn]?)?)? )?(tag|day))( post ?op(erativ(e)?)?)?"
    r"|(morning|day) after( surgery)?"
    r"|24 (h|hr|hrs|hours|std)|next day|folgetag|nachher"
    r"|post( ?(op|operativ(e[rsnm]?|ely)?|surgery|surgical|partal|partum))?"
    r"|(after|nach)( (the|der|dem))?( (surgery|operation|op|eingriff))?",
    "postfilter": r"(post|after( the)?|nach( dem)?) filter|circuit",
    "intraop": r"intra ?op(erativ(e[rs]?)?)?|in theatre|theat(re|er)",
    "surgery": r"op|operations?",
    "height": r"ht|hgt|stature|(koerper ?)?(groesse|grosse|laenge)|korpergrosse|body (height|length)",
    "weight": r"wt|wgt|(koerper ?|korper)?gewicht|gew|body ?(weight|wt)",
    "rbc": r"rbcs|red (blood )?cells?|erythrocytes|erythrozyten",
    "prbc": r"prbcs|prcs?|rccs?|eks?|packed (red )?(blood )?cells|packed rbcs?|red cell concentrates?"
    r"|ery(throzyten)? ?konzentrate?|(blut)?konserven",
    "units": r"unit|einheiten|bags|anzahl|number of|no of",
    "given": r"transfused|transfusions?|transfusionen|transfundiert(e)?|gegeben(e)?|administered",
    "salvaged": r"(cell ?)?salvage[d]?|cell ?saver|ics|iocs|mat|eigenblut|retransfundiert"
    r"|auto ?transfus(ion|at|ed)|autologous|re ?transfus(ion|ed)|re ?infus(ion|ed)|washed (red )?cells",
    "loss": r"lost|verlust",
    "estimated": r"est|geschaetzte?r?",
    "bloodloss": r"blood ?loss|blutverlust",
    "drain": r"drains|drainage[n]?|redon",
    "prime": r"priming|primingvolumen",
    "volume": r"vol|volumen|menge",
    "cpb": r"(on )?(cardiopulmonary )?bypass|on pump|hlm|ekz",
    "ca": r"[ck]al[cz]ium",
    "ica": r"i ca|(ioni[sz]ed|ionisiertes|free|freies|ion) ([ck]al[cz]ium|ca)"
    r"|([ck]al[cz]ium|ca) (ioni[sz]ed|ionisiert|ion)",
    "total": r"gesamt|non ioni[sz]ed",
    "txa": r"tranexamic( acid)?|tranexams(ae|a)ure|cyklokapron",
    "discharge": r"discharged|entlass(ung|ungs|en)?",
    "patient": r"pat|pt|patients|patienten|patientin",
    "id": r"no|nr|number|nummer|identifier",
}

# Words that change nothing about what a quantity is.
FILLERS = frozenset(
    {"the", "of", "in", "at", "der", "des", "am", "patient", "s", "value", "wert", "level", "result"}
)

# By input name. An input's own name, column and label need not be repeated.
INPUT_WORDS = {
    "sex": "gender, geschlecht, geschl, biological sex, sex at birth, m f, m w",
    "age": "alter, age pre, age at surgery, alter bei op, op alter, lebensalter, maternal age",
    "height": "height pre, admission height",
    "weight": "weight pre, admission weight, actual weight",
    "hb_pre": "hb pre, ausgangs hb, hb bl, hb pre cpb",
    "hb_post": "hb post",
    "hct_pre": "hct pre, hct pre cpb",
    "hct_post": "hct post",
    "pregnant": "pregnancy, schwanger, schwangerschaft",
    "hours_post": "hours post, hours to hb post, stunden post, hours to sample",
    "rbc_units": "rbc units, rbc units given, rbc given, prbc, prbc units, prbc given, prbc units given, "
    "units given, blood units, blood units given, rbc u, prbc count, n prbc",
    "donor_red_cells": "prbc ml, prbc given ml, prbc volume, rbc ml, rbc given ml, allogeneic rbc ml",
    "salvaged": "salvaged, salvaged blood, salvaged volume, salvaged returned, salvaged given, salvaged rbc, "
    "salvaged intraop, salvaged reinfused, salvaged volume returned, salvaged blood given",
    "visible_loss": "ebl, ebl intraop, estimated bloodloss, bloodloss intraop, visible bloodloss, "
    "estimated bloodloss intraop",
    "drain": "drain loss, drain output, drain output post, drain total, drain loss post, "
    "drain volume, drainageverlust, drainagemenge, drain post",
    "measured_loss": "mbl, qbl, measured bloodloss, quantified bloodloss, gemessener bloodloss",
    "measured_hb_loss": "gemessener hb loss",
    "hb_lowest": "lowest acceptable hb, given trigger, given threshold, transfusionstrigger",
    "prime": "prime volume, cpb prime, cpb prime volume, pump prime, fuellvolumen",
    "other_fluid": "other fluids, fluid pre cpb, fluids pre cpb, zusatzvolumen",
    "hb_cpb": "hb cpb, first hb cpb, hb start cpb, hb an der hlm, hb an hlm",
    "hct_cpb": "hct cpb, first hct cpb, hct start cpb, hct an der hlm, hct an hlm",
    "cardioplegia": "cardioplegia volume, crystalloid cardioplegia, kardioplegie, kardioplegie volume, cpg",
    "ultrafiltration": "uf, uf volume, ultrafiltrate, ultrafiltration volume, ultrafiltrat, haemofiltration, "
    "hemofiltration, haemoconcentrator",
    "total_ca": "ca total, tca, gesamtcalcium, gesamtkalzium",
    "systemic_ica": "ica systemic, ica systemisch, systemisches ica, ica arterial",
    "post_filter_ica": "ica postfilter",
    "calcium_product": "ca solution, ca preparation, calciumloesung, calciumpraeparat",
    "citrate": "citrate rate, citratfluss",
    "specialty": "department, speciality, service, surgical specialty, fachabteilung, fachgebiet, abteilung",
    "procedure_group": "optype, surgery type, type of surgery, eingriffsart",
    "procedure": "opname, surgery, surgery name, procedure name, eingriff, prozedur",
    "approach": "surgical approach, zugang",
    "anaesthesia": "ane type, anesthesia, anaesthesia type, anesthesia type, anaesthetic, "
    "anaesthesie, narkose",
    "emergency": "emop, emergency surgery, emergency case, emergent, notfall, urgency, priority, ncepod, "
    "dringlichkeit",
    "asa": "asa class, asa grade, asa status, asa score, asa ps, asa klasse",
    "platelets": "plt, plt pre, platelets pre, platelet count, platelet count pre, "
    "thrombozyten, thrombozyten pre",
    "albumin": "alb, alb pre, albumin pre, serum albumin",
    "antibodies": "rbc antibodies, alloantibodies, antibody screen, antikoerper, antibody, "
    "irregular antibodies, known antibodies, ab screen, aks",
    "theatre_loss": "ebl, ebl intraop, estimated bloodloss, bloodloss intraop",
    "crossmatched_units": "units crossmatched, crossmatched, gekreuzte prbc",
    "txa": "txa given, txa used, txa intraop",
    "iron_given": "iron, iron pre, iron given pre, iv iron, iv iron pre, iv iron given, iron therapy, "
    "iron treatment, iron infusion, eisengabe, eisengabe pre, eisentherapie, eisen iv, "
    "eisen i v, eisen given",
    "ferritin": "ferritin pre, serum ferritin, serum ferritin pre",
    "hb_discharge": "hb discharge, hb on discharge, hb bei discharge, last hb pre discharge",
    "stay": "los, length of stay, hospital stay, hospital length of stay, hospital los, days in hospital, "
    "verweildauer, vwd, liegedauer, aufenthaltsdauer",
}

# These are taken only where no header has the words above.
SECOND_CHOICE_WORDS = {
    "sex": "female, male, is female, is male, sex female, sex male",
    "hb_pre": "hb admission, hb on admission, hb aufnahme, hb bei aufnahme, "
    "hb pre assessment, hb pre admission",
}

# What these name is clear only where a calculator asks for no second sample.
WORDS_WITHOUT_HB_POST = {"hb_pre": "hb", "hct_pre": "hct", "rbc_units": "rbc intraop, prbc intraop"}

# On bypass, the red cells meant are those in the prime, not those transfused.
WORDS_WITH_PRIME = {"rbc_units": "prbc prime, prbc units prime, rbc prime, rbc units prime, prbc im prime"}

# One site file serves every calculator, so there the red cells in the prime have a key of their own.
PRIME_UNITS_KEY = "prime_rbc_units"

# A header with one of these words may be the input: it is offered, but never taken.
HINTS = {
    "sex": "sex gender geschlecht male female",
    "age": "age alter",
    "height": "height",
    "weight": "weight",
    "hb_pre": "hb",
    "hb_post": "hb",
    "hb_cpb": "hb",
    "hct_pre": "hct",
    "hct_post": "hct",
    "visible_loss": "bloodloss ebl",
    "drain": "drain",
    "prime": "prime",
    "total_ca": "ca",
    "systemic_ica": "ica",
    "post_filter_ica": "ica",
    "platelets": "plt platelets thrombozyten",
    "albumin": "alb albumin",
    "hct_cpb": "hct",
    "cardioplegia": "cardioplegia kardioplegie",
    "ultrafiltration": "uf ultrafiltration ultrafiltrate ultrafiltrat",
    "emergency": "emergency emerg urgent urgency notfall",
    "antibodies": "antibodies antibody alloantibodies antikoerper aks",
    "txa": "txa",
    "iron_given": "iron eisen eisengabe",
    "ferritin": "ferritin",
    "hb_discharge": "discharge",
    "stay": "los verweildauer",
    "rbc_units": "rbc prbc ec given bluttransfusion fremdblut",
}

# A column that may be one of these is asked about, as the result without it could be unsafe.
NEVER_PASSED_OVER = ("antibodies", "hb_pre", "hb_post")

# Donor red cells: units and mL between the two samples, and units in the whole stay.
RED_CELL_INPUTS = ("rbc_units", "donor_red_cells", "rbc_units_stay")
# Labels in stored workbooks, which say when by the help beside them.
STORED_LABELS = {"rbc_units": "Red-cell units given", "donor_red_cells": "Donor red cells given"}
# In a header's spelling, these may mean donor blood.
BLOOD_WORDS = (
    r"transfus|transfund|fremdblut|vollblut|blut(produkt|gabe|ersatz)|konserve|erykonz|ekgabe|allogen|homolog"
    r"|ha?emotherap|\bpacked\b|\b(ltowb|sag ?m|lprc|lrbcs?|rbc[tu]|erys?)\b"
    r"|\b(p?rbc|ek)(units?|intra|post|total|ges|tx|op)|\b(intraop|postop|n|num|total)(p?rbc|ek)"
)
# So may these, unless a word of OTHER_MEANINGS stands beside them.
LOOSE_BLOOD_WORDS = r"\b(blood|blut|units|einheiten)\b"
_OTHER_MEANINGS = """type pressure glucose sugar gas gases culture cultures test tests sample samples white
    flow urea ph lactate thinner thinners disorder film cord patch alcohol heparin insulin oxytocin syntocinon
    protamine vasopressin botox height weight hounsfield estimated calculated circulating nadler result"""
OTHER_MEANINGS = frozenset(_OTHER_MEANINGS.split())
# These have many meanings, so they count only with nothing but words of BESIDE_BLOOD.
BLOOD_ABBREVIATIONS = frozenset({"ec", "ecs", "wb", "bt", "abt", "mtp", "trf", "crc", "cgr", "pcs"})
_BESIDE_BLOOD = """units given tx received used activated total count n volume ml u pre post intraop periop
    surgery ward station icu recovery pod day tag h in stay any y yes no"""
BESIDE_BLOOD = frozenset(_BESIDE_BLOOD.split())
_OTHER_PRODUCTS = """ffp plasma octaplas platelet platelets plt plts tk tks thrombozyten
    thrombozytenkonzentrate cryo cryoprecipitate fibrinogen pcc ppsb albumin txa iron eisen"""
OTHER_PRODUCTS = frozenset(_OTHER_PRODUCTS.split())
# With one of these, a header is about blood that was not given in this stay, or about no amount of it.
_NOT_GIVEN = """crossmatched crossmatch xm xmatch matched ordered requested reserved prepared wasted
    discarded gekreuzt gekreuzte bestellt bestellte angefordert angeforderte bereitgestellt bereitgestellte
    verworfen consent einwilligung aufklaerung refuses refusal declined history previous anamnese risk
    predicted expected trigger threshold transfusionstrigger antibodies antibody group blutgruppe reaction
    transfusionsreaktion indication reason hb hct loss bloodloss mercuriali equivalents distribution rdw
    folate urine urin csf nucleated sedimentation collected processed gesammelt prime"""
NOT_GIVEN = frozenset(_NOT_GIVEN.split())

# With one of these words, a header is about something else.
_OTHER_THINGS = """a1c a2 glycated glykiertes met carboxy co oxy fetal fet free freies plasma urine urin
    reticulocyte csf liquor electrophoresis
    mch mchc corpuscular birth geburt neonatal baby gestational ideal delta drop fall abfall change balance
    date datum time zeit loss mercuriali count trigger threshold ffp platelet platelets plt cryo tk txa
    fluid fluids dose antibodies crossmatched ordered consent history previous"""
OTHER_THINGS = frozenset(_OTHER_THINGS.split())

# The columns that tie lists together. The first phrase that a table has is taken.
ROLE_WORDS = {
    "patient": "patient id, patient, patientid, patid, subject id, subjectid, subject, mrn, pid, "
    "patientennummer, hospital id, nhs id, medical record id, person id",
    "case": "case, case id, caseid, fall, fall id, fallnummer, fallnr, encounter id, hadm id, "
    "record id, study id, id",
    "surgery_date": "surgery datetime, surgery date time, surgery date, opdatum, surgery datum, opdate, "
    "procedure date, eingriffsdatum, operationsdatum, date, datum, surgery start, surgery beginn, "
    "incision, schnitt, surgery time",
    "surgery_time": "surgery time, surgery start, surgery start time, start time, incision, incision time, "
    "surgery beginn, surgery zeit, schnitt, schnittzeit, uhrzeit, time",
    "surgery_end": "surgery end, surgery end time, end time, surgery ende, closure, naht, nahtzeit",
    "surgeon": "surgeon, consultant, operator, operateur, chirurg, lead surgeon, primary surgeon, "
    "surgeon name, surgeon id, group",
    "procedure": "procedure, operation, procedure name, operation name, opname, eingriff, prozedur, "
    "procedure code, surgery type",
    "admission_date": "admission datetime, admission date time, admission date, admittime, admit date, "
    "admitted, aufnahmedatum, aufnahme datum, aufnahmetag",
    "discharge_date": "discharge datetime, discharge date time, discharge date, discharge datum, dischtime, "
    "entlassdatum, entlassungsdatum, entlassungstag, discharge am, discharge time, discharge",
    "hb_pre_time": "hb pre time, hb pre date, hb pre zeit, hb pre datum",
    "hb_post_time": "hb post time, hb post date, hb post zeit, hb post datum",
}

# Keys of `[columns]` that name no input. One site file serves every command, so each lets them all pass.
COLUMN_KEYS = (*ROLE_WORDS, "date", "time", "used", "wasted", "unit_id", "state", "product")

# The names in `--lab-code NAME=CODE`.
LIST_KINDS = (
    "hb", "rbc", "salvaged", "total_ca", "systemic_ica", "post_filter_ica", "calcium_product",
    "citrate", "bicarbonate", "replacement", "replacement_ph", "temperature", "age", "sex",
    "ferritin", "other", "given", "not_given", "valid", "void",
)  # fmt: skip
