"""Names and texts that Excel or VBA would take without complaint, and then get wrong."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from xlcalc.addin.functions.declaration import PREFIX, TEXT_CHARACTERS, Function

VBA_ARGUMENTS = 60

_VBA_WORDS = """
abs addressof and any array as attribute boolean byref byte byval call case cbool cbyte ccur cdate cdbl cdec
cint circle clng close const csng cstr currency cvar cverr date debug decimal declare dim do doevents double
each else elseif empty end endif enum eqv erase error event exit false fix for friend function get global
gosub goto if imp implements in input int integer is lbound len let like lock long loop lset me mod name new
next not nothing null on open option optional or paramarray preserve print private property pset public put
raiseevent redim rem resume return rset scale seek select set sgn shared single spc static stop string sub
tab then time to true type typeof ubound unlock until variant wend while with withevents write xor
"""
_RESERVED = frozenset(_VBA_WORDS.split())
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,254}")
_CELL = re.compile(r"[A-Z]{1,3}\d+|R\d*(C\d*)?|C\d*", re.IGNORECASE)


def name_fault(name: str) -> str:
    if not _NAME.fullmatch(name):
        return "is not a valid name"
    return "reads as a cell" if _CELL.fullmatch(name) else ""


def faults(functions: Sequence[Function]) -> Iterator[str]:
    for name, count in Counter(function.name.upper() for function in functions).items():
        if count > 1:
            yield f"{PREFIX}{name} is declared {count} times"
    for function in functions:
        yield from (f"{PREFIX}{function.name}: {fault}" for fault in _faults(function))


def _faults(function: Function) -> Iterator[str]:
    own = PREFIX + function.name
    names = [argument.name for argument in function.arguments]
    taken = Counter(name.lower() for name in (own, *names))
    for name in (own, *names):
        if fault := name_fault(name):
            yield f"{name} {fault}"
        if name.lower() in _RESERVED:
            yield f"{name} is a VBA keyword"
        if taken[name.lower()] > 1:
            yield f"{name} is used twice"
    if len(names) > VBA_ARGUMENTS:
        yield f"it has more than {VBA_ARGUMENTS} arguments"
    for text in (function.help, *(argument.help for argument in function.arguments)):
        if not 0 < len(text) <= TEXT_CHARACTERS:
            yield f"a help text is empty or over {TEXT_CHARACTERS} characters"
