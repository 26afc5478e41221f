"""What a header says about when blood was given, or when a sample was taken."""

import re
from enum import Enum

from xlcalc.intake.columns.headers import spelling

IN_THEATRE = re.compile(
    r"\b(intra ?op(erativ\w*)?|(in )?theat(re|er)"
    r"|during (the )?(surgery|operation|op)|(im|waehrend( der)?) op|in (the )?or)\b"
)
_BETWEEN = re.compile(
    r"\b(between( the)?( two)?( hb)?( samples)?|zwischen( den)?( hb)?( proben| abnahmen| messungen)?"
    r"|((with)?in (the )?(first )?|first |0 |up to |bis |innerhalb |erste )?24 (h|hrs?|hours|std))\b"
)
_STAY = re.compile(
    r"\b((during|in|over|per|for|im|waehrend|pro) )?((the|this|dem|des) )?"
    r"((whole|entire|total|gesamte[rns]?|stationaere[rns]?|index) )?"
    r"((hospital )?stay|(?<!on )(?<!at )(?<!pre )(?<!before )admission"
    r"|hospitali[sz]ation|in ?hospital|inpatient"
    r"|(gesamt)?aufenthalt(e?s)?|(until|to) discharge|bis( zur)? entlassung)( total| gesamt)?\b"
)
_DAY = re.compile(
    r"\b(?:(?:post|po)?(?:op)?day|pod?|tag|d) "
    r"(?P<after>(?:minus )?\d\d?(?: (?:to |or |bis |oder )?\d\b(?! h))?)\b"
    r"|\b(?P<before>\d\d?) (?:st |nd |rd |th )?(?:post ?op\w* )?(?:pod|days?|tage?n?|d)\b"
)
_HOURS = re.compile(r"\b(\d{1,3}) (?:h|hrs?|hours?|std|stunden)\b")
_DAY_ONE_HOURS = range(12, 37)
_ORDINALS = {"second|two|zweite[rn]?": 2, "third|three|dritte[rn]?": 3, "fourth|four|vierte[rn]?": 4}
_OCCASIONS = {
    r"discharge|entlass|\bdc\b": "discharge",
    r"nadir|lowest|\bmin(imum|imal)?\b|tiefst|niedrigst": "the lowest value",
    r"recovery|pacu|aufwach|\bawr\b|immediate|end of (surgery|op)|op ende|intra ?op|op tag|day of surgery"
    r"|(icu|itu) (admission|arrival)": "the day of surgery",
    r"\b(pre ?op\w*|prae ?op\w*|before surgery|baseline)\b": "before surgery",
    r"\b(weeks?|wks?|wochen?|months?|monate?)\b|follow up": "a later visit",
}


class Period(Enum):
    BETWEEN = "between the two samples"
    STAY = "the whole stay"


def period_of(header: str) -> tuple[Period | None, str]:
    """The one period that a header names, and its other words."""
    rest, in_theatre = IN_THEATRE.subn(" ", spelling(header))
    rest, between = _BETWEEN.subn(" ", rest)
    rest, stay = _STAY.subn(" ", rest)
    if bool(in_theatre or between) == bool(stay) or re.search("[>≥+]", header):
        return None, header
    return Period.STAY if stay else Period.BETWEEN, rest


def other_sample_time(header: str) -> str:
    """The time that a header gives for the second sample, unless that is day 1."""
    text = spelling(header)
    for pattern, number in _ORDINALS.items():
        text = re.sub(rf"\b({pattern})\b", str(number), text)
    for found in _DAY.finditer(text):
        days = [int(day) for day in re.findall(r"\d+", found["after"] or found["before"])]
        if "minus" in found[0]:
            return f"day -{days[0]}"
        if days != [1]:
            return f"day {' to '.join(map(str, days))}"
    for hours in map(int, _HOURS.findall(text)):
        if hours not in _DAY_ONE_HOURS:
            return f"{hours} hours"
    if _DAY.search(text):
        return ""
    return next((name for pattern, name in _OCCASIONS.items() if re.search(pattern, text)), "")
