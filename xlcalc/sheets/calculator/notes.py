"""Joining a case's notes in as few cells as Excel's longest formula allows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from xlcalc.core.inputs import Input
from xlcalc.core.steps import Check
from xlcalc.sheets.limits import FORMULA_CHARACTERS

BULLET = "• "
_ROOM = FORMULA_CHARACTERS - 1500  # the rest is for guards, and for the digits of a row's number

NoteSource = Check | tuple[Input, bool]  # with an input: the note that refuses the row, or the other one


@dataclass(frozen=True)
class NoteText:
    """A formula for text, and whose notes it joins."""

    formula: str
    of: tuple[NoteSource, ...] = ()


def joined(texts: Iterable[NoteText], template: str = "{}") -> list[NoteText]:
    """In order, as few formulas as fit, each put into `template`."""
    bundles: list[list[NoteText]] = []
    for text in texts:
        if not bundles or sum(len(other.formula) + 1 for other in (*bundles[-1], text)) > _ROOM:
            bundles.append([])
        bundles[-1].append(text)
    return [join(bundle, template) for bundle in bundles]


def join(texts: Sequence[NoteText], template: str = "{}") -> NoteText:
    formula = template.format("&".join(text.formula for text in texts))
    return NoteText(formula, tuple(source for text in texts for source in text.of))


def first_note(notes: str) -> str:
    """A formula for the first of the notes in a cell, without its bullet."""
    return f'TRIM(MID({notes},{len(BULLET) + 1},FIND("{BULLET}",{notes}&"{BULLET}",2)-{len(BULLET) + 1}))'
