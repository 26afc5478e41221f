"""Reading a bound, such as "<5" or an age of ">89", as `core.cells` does and in any program's language."""

from dataclasses import dataclass
from typing import Any

from xlcalc.core.cells import read_cell
from xlcalc.core.inputs import Input
from xlcalc.core.units import YEARS


@dataclass(frozen=True)
class BoundOf:
    """The column in which an input's bound becomes a number. Any other entry passes unchanged."""

    wanted: Input


def takes_bounds(wanted: Input) -> bool:
    return wanted.reads_limits or wanted.unit == YEARS


def bound_formula(wanted: Input, cell: str) -> str:
    text = f'SUBSTITUTE(SUBSTITUTE(TRIM({cell}),">=","≥"),"<=","≤")'
    rest = f'SUBSTITUTE(TRIM(MID({text},2,20)),",",".")'
    if wanted.unit == YEARS:
        before_plus = f"TRIM(LEFT({text},LEN({text})-1))"
        after_sign = f'IF(LEFT({text},1)=">",1,IF(LEFT({text},1)="≥",0,NA()))+{_whole(rest)}'
        number = f'IF(RIGHT({text},1)="+",{_whole(before_plus)},{after_sign})'
        number = f"IF(LEN({text})>2,{number},NA())"
    else:
        decimals = f'MAX(0,LEN({rest})-FIND(".",{rest}&"."))'
        digits = f'SUBSTITUTE({rest},".","",1)'
        # "<1,000" could be either of two numbers.
        clear = f'AND(FIND(LEFT({text},1),"<>≤≥")>0,OR({decimals}<>3,LEFT({rest},1)="0"))'
        number = f"IF({clear},{_whole(digits)}/10^{decimals},NA())"
    return f'IF(ISBLANK({cell}),"",IF(ISTEXT({cell}),IFERROR({number},{cell}),{cell}))'


def _whole(digits: str) -> str:
    """Their number, or an error unless they are digits alone."""
    return f'IF(INT(VALUE("1"&{digits}))&""="1"&{digits},VALUE({digits}),NA())'


def bound_value(wanted: Input, entry: Any) -> Any:
    if isinstance(entry, str) and set(entry) & set("<>≤≥+"):
        reading = read_cell(entry, wanted)
        return reading if isinstance(reading, float) else entry
    return entry
