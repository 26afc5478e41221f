"""Other names for a model's specialties, procedures, approaches and anaesthetics.

Only names of the same operation are joined. A name that is not here is unknown, which is the safe side.
"""

import re
from collections.abc import Iterator, Mapping

from xlcalc.core.inputs import spelling_key

Choices = Mapping[str, tuple[str, ...]]

# By input: a line for each thing, with its names. British and hyphenated forms follow by rule.
_SAME = {
    "specialty": """
        general surgery, general, visceral surgery, allgemeinchirurgie, viszeralchirurgie
        gynecology, gynae, gynäkologie
        thoracic surgery, thoracic, thoracics, thoraxchirurgie
        urology, urologie""",
    "approach": """
        open, offen, laparotomy, thoracotomy
        videoscopic, laparoscopic, laparoscopy, lap, thoracoscopic, vats, keyhole, laparoskopisch
        robotic, robot, robot-assisted, robotisch""",
    "anaesthesia": """
        general, ga, general anesthesia, general anesthetic, vollnarkose
        spinal, spinal anesthesia, spinal anesthetic
        sedation, sedationalgesia, sedoanalgesia""",
    "procedure": """
        abdominoperineal resection, abdominoperineal excision, apr, aper
        aneurysmal repair, aneurysm repair, open aneurysm repair, aortic aneurysm repair, aaa repair
        appendectomy, appendicectomy, laparoscopic appendectomy, laparoscopic appendicectomy
        breast-conserving surgery, breast conservation surgery, lumpectomy
        cesarean section, cesarean, cesarean delivery, c-section, lscs, sectio
        cholecystectomy, laparoscopic cholecystectomy, lap chole, cholezystektomie
        delorme's operation, delorme's procedure, delorme procedure, delorme operation
        endovascular aneurysmal repair, endovascular aneurysm repair, evar
        exploratory laparotomy, explorative laparotomy
        hartmann procedure, hartmann's procedure, hartmann's operation, hartmann operation
        hemicolectomy, right hemicolectomy, left hemicolectomy
        hemihepatectomy, right hemihepatectomy, left hemihepatectomy, right hepatectomy, left hepatectomy
        ileostomy repair, ileostomy closure, ileostomy reversal
        kidney transplantation, kidney transplant, renal transplantation, renal transplant
        liver transplantation, liver transplant, orthotopic liver transplantation, lebertransplantation
        lung lobectomy, pulmonary lobectomy
        lung segmentectomy, lung sgmentectomy, pulmonary segmentectomy
        lung transplantation, lung transplant
        pancreaticoduodenectomy, pancreatoduodenectomy, whipple, whipple procedure, whipple's procedure
        pylorus preserving pancreaticoduodenectomy, pylorus preserving pancreatoduodenectomy, pppd
        thyroid lobectomy, hemithyroidectomy
        transurethral resection of bladder tumor, turbt""",
}
_RESPELT = (
    (r"\besophag", "oesophag"),
    (r"\bhemorrh", "haemorrh"),
    (r"\bcesarean", "caesarean"),
    (r"\bcesarean", "caesarian"),
    ("cecectomy", "caecectomy"),
    ("tumor", "tumour"),
    ("gynec", "gynaec"),
    ("anesth", "anaesth"),
    (r" preserving", "-preserving"),
    (r"\b(aorto|ileo|abdomino|ultra)(?=[a-z])", r"\1-"),
    ("-", " "),
    ("'", "’"),
)

_MAJOR_SURGERY = re.compile(
    r"c(?:a?e|æ)sar[ei]an|\bc.section|\blscs\b|\bsectio\b|obstet|placent|ectopic|post.?partum|geburtsh"
    r"|liver\b|hepat|leber"
    r"|\blung|pulmon|pneumon|pneumek|bullectomy|decortication|metastasectomy"
    r"|^(?!.*thyroid).*(?:lobe[ck]tom|segmente[ck]tom)"
    r"|[eö]sophag|ivor.lewis|aort|aneurysm|\b[tf]?evar\b|\baaa\b|transplant|\bdonor"
)


def is_major_surgery(name: str) -> bool:
    """Obstetric, liver, lung, oesophageal, aortic or transplant surgery, going by its name."""
    return bool(_MAJOR_SURGERY.search(spelling_key(name)))


def with_spellings(name: str, choices: Choices) -> Choices:
    """The choices of the input `name`. A spelling that two of them could claim goes to neither."""
    groups = [
        {spelt for one in line.strip().split(", ") for spelt in _respelt(one)}
        for line in _SAME.get(name, "").splitlines()
    ]
    own = {spelling_key(spelt) for choice, others in choices.items() for spelt in (choice, *others)}
    claims: dict[str, list[str]] = {}
    for choice in choices:
        key = spelling_key(choice)
        for spelt in set(_respelt(key)).union(*(group for group in groups if key in group)) - own:
            claims.setdefault(spelt, []).append(choice)
    spellings = dict(choices)
    for spelt, (choice, *rivals) in sorted(claims.items()):
        if not rivals:
            spellings[choice] += (spelt,)
    return spellings


def _respelt(name: str) -> Iterator[str]:
    yield name
    for pattern, replacement in _RESPELT:
        yield re.sub(pattern, replacement, name)
