"""The headers of laboratory and blood-bank exports, in English and German.

Patterns meet a header in lower case, with ae, oe and ue for umlauts. `ROLES` must fit the whole header
without its spaces; the others are searched for among its words.
"""

_ID = "(id|no|nr|num|number|nummer|identifier)"
_TEST = "(lab|labor|labtest|test|item|component|analyte?|parameter|observation|assay|investigation|verfahren)"
_BAG = (
    "(blood|rbc|ek)?(bag|unit|pack|donation|donorunit|component|product|serial|isbt"
    "|(blut)?konserven?|beutel|praeparate?|produkt|spenden?|einheiten)"
)

# For each role, the first pattern that a header fits.
ROLES = {
    "patient": (
        f"(patient|patienten|pat|pt|subject|person){_ID}|{_ID}patient",
        f"(pat|patient|person)?mrn(id)?|pid|piz|(hospital|hosp|medicalrecord|record|study|ur){_ID}|pseudonym",
        f"(nhs|chi){_ID}",
        "patient(in)?|pat|pt|subject",
    ),
    "case": (f"(case|fall|encounter|hadm|visit|admission|aufnahme|episode){_ID}|case|fall|csn", "id"),
    "code": (f"{_TEST}(id|code)|code|loinc(code)?|(test|analyt)?kuerzel|kurzbezeichnung|mnemonic",),
    "label": (
        f"label|{_TEST}(name|label|description|bezeichnung)?|resultname|untersuchung|bestimmung|messgroesse",
        "bezeichnung|description|(test|result|event)type|event|measurement|variable",
    ),
    "value": (
        "value(num|asnumber)|(numeric|num)(value|result)|resultnum(eric)?",
        "(lab|test|result|ord|observation|obs)?(value|result)|(mess|labor"
        "|ergebnis|befund)?wert|ergebnis|resultat",
        "befund|amount|quantity",
    ),
    "unit": (
        "(value|amount|result|test|reference|dose|volume)?(uom|units?)(ofmeasure)?|(mass|mengen)?einheit|me",
    ),
    "status": ("(result|lab|test|befund|wert|observation)?status(description)?",),
    "cancelled": ("(is)?(cancel+ed|deleted|invalid|storno|storniert|geloescht|ungueltig)(flag|yn|kz)?",),
    "specimen": ("(specimen|sample)(type|source|material)?|(proben)?material|probenart|fluid",),
    "comment": ("(result|lab|test|befund)?(comments?|notes?|remarks?|kommentar|bemerkung(en)?|hinweis)",),
}
BAG_ROLES = {
    **{role: ROLES[role] for role in ("patient", "case", "unit")},
    "bag": (
        f"{_BAG}(identification)?({_ID}s?|barcode)|charge(n(nr|nummer))?|din|isbt(128)?"
        "|barcode|konserve|bag|unit|pack|beutel",
    ),
}

TIME = r"date|time|datum|zeit|stamp|\b(dt|dttm|dtm|tm|ts|when|uhr|am|um|on|at|day|tag)\b"
PLAIN_TIME = (
    r"(date|time|datum|uhr|zeit|punkt|stempel|stamp|dt|dttm|dtm|tm|ts|when|day|tag|of|and|und|lab|labor|test"
    r"|event|local|utc|dd|mm|yy|hh|ss|tt|jj|action|transaction|buchungs|check)+"
)
UNRELATED_TIME = (
    r"birth|\bdob\b|geb(urt|\b)|admi(ssion|t)|aufnahme|discharg|entlass|surg|operat|\bop\b|opdat|eingriff"
    r"|procedure|death|died|expir|\bexp\b|verfall|haltbar|donat|spende|bled"
    r"|herstell|export|print|druck|extract"
    r"|creat|updat|modif|requir|needed|plann|geplant|schedul|duration|dauer|turnaround"
    r"|\bby\b|\bdue\b|until|dereserv|deadline|frist"
)
_ORDERED = r"order|request|auftrag|anforder|angefordert|bestell|prescri|verordn"

# What a column of times may record. The first that fits a header names it.
RESULT_EVENTS = {
    "received": r"receiv|receipt|recd|eingang|accession|arriv",
    "collected": r"collect|\bcoll\b|draw|taken|sampl|specimen|abnahme|entnahme|abgenommen|entnommen|probe"
    r"|chart|observ|\bobs\b|effective|measur|start",
    "resulted": r"result|report|verif|store|befund|freig|valid|authori|ergebnis|analy|mess|complet|perform",
    "ordered": _ORDERED,
}
RESULT_TIMES = ("collected", "plain", "received", "resulted", "ordered")  # the best first
BAG_EVENTS = {
    "returned": r"return|\bback\b|wast|discard|cancel|rueck|retour|verw[ou]rf|vernicht|storn",
    "crossmatched": r"cross ?match|x ?match|\bxm\b|kreuz|reserv|allocat",
    "ordered": rf"{_ORDERED}|store",
    "issued": r"issu|dispens|ausgabe|ausgegeben|abgabe|abgegeben|collect|remov|releas|liefer|sign(ed)? out",
    "ended": r"\bend|ende\b|stop|complet|finish|\bbis\b",
    "started": r"start|begin|began|begun|commenc|hung|\bvon\b",
    "given": r"transfu|given|admin|infus|gabe|gegeben|verabreich|anwendung|\btx\b|chart|\bused\b",
    "fated": r"status|fate|final|verbleib",  # perhaps entered days later
}
BAG_TIMES = ("started", "given", "plain", "issued", "ended", "fated")

PRODUCT_COLUMN = (
    r"(blood|blut)?(product|component|produkt|praeparate?|komponenten?|konserven?"
    r"|item|artikel|material|prod|comp)s?"
    r"(type|name|code|description|desc|class|category|group|art|typ|bezeichnung|gruppe|kuerzel|text)?"
    r"|typeof(blood)?(product|component)|itemid|label|code|ecode|blutart|bezeichnung"
)
PERHAPS_PRODUCT_COLUMN = r"type|typ|art|kind|category|kategorie|description|beschreibung|what|leistung"
STATE_COLUMN = (
    r"(product|unit|order|bag|pack|transfusions?|final|current|last|issue|component|dispense|admin|mar|blood"
    r"|konserven|produkt|praeparate?|end|letzter)*"
    r"(status|state|fate|disposition|verbleib|zustand|action|transaction|vorgang|bewegung|buchung|verwendung)"
    r"(s?art|type|code|description|text)?"
)
VOLUME = r"vol|\bml\b|\bmls\b|\bcc\b"
AMOUNT = (
    r"units|bags|packs|qty|quantity|amount|anzahl|menge|einheiten|stueck|\b(count|number of|no of|dose)\b"
)
# With the words of a product and of a state, these make up the whole header of an amount.
AMOUNT_WORDS = (
    r"units?|u|bags?|packs?|qty|quantity|amount|count|number|no|num|n|of|in|der"
    r"|dose|values?|werte?|blood|total"
    r"|anzahl|anz|zahl|menge|einheiten|stueck|stueckzahl|stk|beutel|(blut)?konserven(anzahl|zahl)?|gesamt"
    r"|(transfusions|ausgabe)?(menge|volumen)|volume|vol|mls?|cc|product|unit"
)
# Columns that say nothing about what was given, whatever they hold.
HARMLESS = (
    r"name|comment|kommentar|bemerk|remark|station|abteil|klinik|arzt|aerzt|anforder|einsender|bereich|kosten"
    r"|gruppe|rhesus|indi[ck]at|diagnos|special|proced|surge|eingriff|operat"
    r"|physician|provider|clinic|hospital"
    r"|cross ?match|kreuzprobe|rea[ck]tion|priorit|dringlich|benutzer|mitarbeiter|herstell|liefer|supplier"
    r"|\b(age|alter|sex|gender|geschlecht|asa|ward|room|bed|bett|zimmer|saal|theat(re|er)|or|site|dept|icu"
    r"|department|location|loc|ort|fa|oe|area|service|team|facility|campus|fridge|depot|destination|setting"
    r"|year|jahr|month|monat|week|kw|quarter|quartal|day|days|weekday|tag|pod|hour|shift|source"
    r"|row|line|zeile|lfd|pos|index|seq|column|abo|ab 0|rhd?|kell|group|blood type|bg|hb|hgb|inr|cmv"
    r"|weight|gewicht|temp|temperature|pulse|bp|rate|duration|dauer|cost|price|preis|by|von|durch|route"
    r"|user|nurse|doctor|dr|consultant|staff|requester|initials|urgency|urgent|emergency|notfall|notes?"
    r"|irradiated|bestrahlt|consent|simulated|id|nr|reason|grund|patient|admission|xm|unit)\b|^no$|^$"
)
