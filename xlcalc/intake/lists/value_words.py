"""What the cells of a list say: products, the states of bags and of results, in English and German."""

import re
from enum import Enum, IntEnum
from functools import lru_cache

from xlcalc.core.inputs import YES_NO
from xlcalc.intake.columns.headers import spelling


class BloodProduct(Enum):
    RED_CELLS = "rbc"
    SALVAGED = "salvaged"
    OTHER = "other"
    PERHAPS_BLOOD = "perhaps"  # holds red cells, but is no ordinary unit of them
    UNKNOWN = "unknown"


class BagState(IntEnum):
    """In the order of a bag's life, which settles rows that have one time."""

    BLANK = 0
    COMPLETED = 1  # given, unless another column says what was completed
    ORDERED = 2
    CROSSMATCHED = 3
    ISSUED = 4
    INTERRUPTED = 5
    GIVEN = 6
    UNKNOWN = 7
    CANCELLED = 8
    RETURNED = 9  # or wasted
    CONTRADICTORY = 10


RED_CELLS = (
    r"\b((l|lr|ld|irr|p|lp|lrp)?rbcs?|prcs?|rccs?|eks?|ec|erys?|sag ?m"
    r"|red (blood )?cells?( concentrates?)?|redcells?"
    r"|packed (red )?(blood )?cells?|er[yi]thro[cz]yte?[ns]?( ?[ck]on[cz]\w*)?|ery(thro)? ?konz\w*)\b"
)
_OTHER_PRODUCT = (
    r"plasma|platelet|thrombo|cryo|kryo|albumin|fibrinogen|granulo[cz]yt"
    r"|globulin|fa[ck]tor|stem cell|stammzell"
    r"|prothrombin|octapl|beriplex|riastap|haemocomplettan|\banti ?d\b"
    r"|\b(ffps?|fp|pf 24|gfp|afp|plts?|pltp|[ap]?tks?|pcc|ppsb|ivig|sdp|hsa|has)\b"
)
_TREATMENT = r"(plasma|platelet|thrombozyten) ?(reduced|depleted|free|poor|removed|reduziert|frei|arm)\w*"
_SALVAGED = r"salvag|cell ?saver|\b(mat|ics)\b|auto ?transfus|\bre ?transfus|wundblut"
_PERHAPS_BLOOD = (
    r"whole blood|vollblut|\b(wb|ltowb)\b|autolog|eigenblut|\bmhp\b|\bmtp\b|massive|paed|\bpedi|baby"
)
_NOT_YET_BLOOD = (
    r"match|\bxm\b|kreuz|prepare|order|request|reserv|screen|antibod|antikoerper|anforder|bereit|hold"
)
_COUNT_IN_NAME = re.compile(
    r"^(\d\d?) (?:x|units?|u|eks?|p?rbcs?|bags?)\b|\bx (\d\d?)$|\b(\d\d?) (?:x|units?|u|bags?|einheiten)$"
)

_GIVEN = (
    r"transfused|transfusion|given|administered|infused|used|started|transfusing|infusing|running|in progress"
    r"|finished ?running|new bag|tx|txd|transf|transfundiert(e)?|gegeben(e)?|verabreicht(e)?|verbraucht"
    r"|verwendet|angewendet|angehaengt|appliziert|begonnen|laeuft|gabe"
)
_COMPLETED = r"completed?|finished|done|ended|abgeschlossen|beendet|erfolgt|durchgefuehrt|erledigt"
_ISSUED = r"re ?issued|issued?|dispensed|ausgegeben(e)?|ausgabe|abgegeben|abgabe|ausgeliefert|signed out"
_FILLERS = (
    r"unit|units|bag|blood|product|to|in|on|the|patient|ward|theatre|or|an|auf"
    r"|station|op|fully|full|final|confirmed"
    r"|presumed|assumed|was|and|with|without|no reaction|reaction|ohne|mit|reaktion|vollstaendig|komplett"
    r"|bestaetigt|dokumentiert|konserve|ok|emergency|uncrossmatched|start|end"
)
_NOT = r"\b(not|non|no|never|nicht|kein|keine|nie)( yet| been)? ?|\bun"
_NO_REACTION = r"\b(no|keine) (transfusions? ?)?rea[ck]tion"
_RETURNED = (
    r"\b(returned|returns?|rts|restock\w*|back (to|in) \w+|wasted?|wastage"
    r"|discard\w*|destroyed|disposed|expired"
    r"|outdated|de ?reserved|de ?allocated|released to stock|quarantined?|recalled"
    r"|zurueck\w*|rueck(gabe|nahme|lauf)\w*"
    r"|retour\w*|verworfen|verwurf|verfall(en)?|vernichtet|entsorgt|abgelaufen)\b"
)
_CANCELLED = (
    r"\b(cancel\w*|void(ed)?|deleted|rewritten|(entered )?in error|error|refused|declined|rejected|storn\w*"
    r"|geloescht|abgelehnt|abbestellt|fehlbuchung)\b"
)
_CROSSMATCHED = (
    r"\b(cross ?match(ed)?|x ?match(ed)?|xm|reserved|allocated|assigned|selected"
    r"|ready|available|prepared|on hold"
    r"|held|in stock|gekreuzt(e)?|eingekreuzt|kreuzprobe|reserv(iert|ierung)|bereit\w*|zugeordnet)\b"
)
_ORDERED = (
    r"\b(order(ed)?|requested|prescribed|planned|pending|to be|bestellt(e)?"
    r"|angefordert(e)?|anforderung|geplant)\b"
)
_INTERRUPTED = (
    r"\b(stopped|paused|part(ly|ial|ially)?|change ?dose|rate change|aborted|abgebrochen|abbruch|teil\w*)\b"
)

_VALID_RESULT = (
    r"f|final( result| report)?|(auto ?)?verified|auth verified|validated"
    r"|authori[sz]ed|released|reported|resulted"
    r"|completed?|done|valid|ok|normal|abnormal|high|low|critical|h|l|n|hh|ll|endbefund|endgueltig|fertig"
    r"|(medizinisch |technisch )?(freigegeben|validiert)|befundet|gueltig|abgeschlossen|pathologisch"
)
_RESULT_RANKS = (
    r"|p|prelim(inary)?( result)?|provisional|interim|partial|vorlaeufig|(vor|teil)befund",
    _VALID_RESULT,
    r"c|(corrected|amended|modified|edited)( final)?( result)?|korrigiert|korrektur|geaendert",
)
_VOID_RESULT = (
    rf"{_CANCELLED}|^[xwd]$|\b(not (done|performed|valid)|invalid|withdrawn|wrong|pending|ordered|in progress"
    r"|discarded|ha?emoly\w+|clotted|ungueltig|verworfen|angefordert|offen|folgt"
    r"|in arbeit|nicht durchgefuehrt)\b"
)
VOID = -1
NO_RESULT = (
    r"(sample |specimen |probe )?(cancel+ed|canc|qns|tnp|insufficient( sample)?"
    r"|unsuitable|not (received|performed)"
    r"|no sample|pending|clotted|ha?emoly\w+|storn\w+|folgt|entfaellt|geronnen"
    r"|kein material|zu wenig material)"
)
NOT_BLOOD = (
    r"urin|csf|liquor|stool|stuhl|faec|fec|drain|pleura|ascit|aszit|punktat|cord|nabel|body fluid|dialysat"
)
DOUBTFUL_SAMPLE = (
    r"dilut|verduenn|contaminat|kontamin|clot|gerinnsel|geronnen|wrong|mislabel|verwechs|disregard|spurious"
    r"|unreliable|implausib|unplausib|fraglich|in error"
)


def _has(pattern: str, text: str) -> bool:
    return re.search(pattern, text) is not None


def _only(words: str, text: str) -> bool:
    """Whether the text has one of the words, and nothing that could change their sense."""
    return _has(rf"\b({words})\b", text) and not re.sub(rf"\b({words}|{_FILLERS})\b", "", text).strip()


@lru_cache(10_000)
def product_of(name: str) -> BloodProduct:
    text = re.sub(_TREATMENT, "", f"{spelling(name)} / {spelling(name.lower())}")
    red, other = _has(RED_CELLS, text), _has(_OTHER_PRODUCT, text)
    if other and not red:
        return BloodProduct.OTHER
    if _has(_SALVAGED, text):
        return BloodProduct.SALVAGED
    if other or _has(_PERHAPS_BLOOD, text) or (red and (may_deny(name) or _has(_NOT_YET_BLOOD, text))):
        return BloodProduct.PERHAPS_BLOOD
    return BloodProduct.RED_CELLS if red else BloodProduct.UNKNOWN


def count_in(name: str) -> float:
    """The units that a product's name states, as in "RBC x2" and "2 EK". Otherwise one."""
    found = _COUNT_IN_NAME.search(spelling(name))
    return float(found[found.lastindex or 0]) if found else 1.0


@lru_cache(10_000)
def state_of(typed: str) -> BagState:
    """Given and issued must be the whole of what is said. For the other states one word is enough."""
    text = re.sub(_NO_REACTION, "", spelling(typed)).strip()
    if not text:
        return BagState.UNKNOWN if typed.strip(" -–") else BagState.BLANK
    if _has(rf"({_NOT})({_ISSUED}|collected|required|needed|abgeholt|benoetigt)\b", text):
        return BagState.CANCELLED
    if _has(rf"({_NOT})({_GIVEN})\b", text):
        return BagState.RETURNED
    if _only(f"{_GIVEN}|{_COMPLETED}", text):
        return BagState.GIVEN if _has(rf"\b({_GIVEN})\b", text) else BagState.COMPLETED
    if _only(_ISSUED, text):
        return BagState.ISSUED
    if _has(_INTERRUPTED, text):
        return BagState.INTERRUPTED
    for pattern, state in (
        (_RETURNED, BagState.RETURNED),
        (_CANCELLED, BagState.CANCELLED),
        (_ORDERED, BagState.ORDERED),
        (_CROSSMATCHED, BagState.CROSSMATCHED),
    ):
        if _has(pattern, text):
            mixed = _has(rf"({_NOT}){pattern}|\b(transfused|given|transfundiert|empty|leer\w*)\b", text)
            return BagState.UNKNOWN if mixed and "to be" not in text else state
    return BagState.UNKNOWN


def may_deny(comment: str) -> bool:
    """Whether free text may say that a bag was not given."""
    return _has(
        rf"{_RETURNED}|{_CANCELLED}|({_NOT})({_GIVEN}|{_ISSUED})\b",
        re.sub(_NO_REACTION, "", spelling(comment)),
    )


def answer_of(typed: str) -> bool | None:
    key = typed.strip().lower()
    return True if key in ("yes", "x", *YES_NO["yes"]) else False if key in ("no", *YES_NO["no"]) else None


def result_rank(status: str) -> int | None:
    """Of two results for one sample the higher counts. VOID for none, and None for an unknown status."""
    text = spelling(status)
    ranks = (rank for rank, pattern in enumerate(_RESULT_RANKS) if re.fullmatch(pattern, text))
    return next(ranks, VOID if _has(_VOID_RESULT, text) else None)
