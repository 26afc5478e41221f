"""Kinds of step that are no arithmetic, each with its formula and with the same in Python."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np
from scipy import special

from xlcalc.auditing.sheet.ledger import ALWAYS, WHOLE, Ledger, Level, Written
from xlcalc.core.formula import quoted
from xlcalc.core.inputs import Input
from xlcalc.core.operands import MISSING, Call, Operand
from xlcalc.core.steps import Step

_OVERALL: dict[str, Callable[[Any], Any]] = {
    "MEDIAN": np.median,
    "MIN": np.min,
    "MAX": np.max,
    "SUM": np.sum,
    "COUNT": len,
}


def number_in(level: Level) -> Written:
    """Counts the level's rows from 1."""
    return Written(
        "number",
        ALWAYS,
        "Number",
        level=level,
        formula=lambda ledger: f"ROW()-{ledger.top(level)}",
        result=lambda ledger: np.arange(1, ledger.rows(level) + 1),
        every_row=True,
    )


def overall(function: str, step: Step | Input, label: str) -> Written:
    """Of the step's numbers in all rows. It is missing where there are none."""

    def result(ledger: Ledger) -> float:
        values = ledger.values(step)
        values = values[~np.isnan(values)]
        return _OVERALL[function](values) if len(values) else np.nan

    def formula(ledger: Ledger) -> str:
        return f'IF(COUNT({ledger.column(step)})>0,{function}({ledger.column(step)}),"")'

    return Written(f"{step.name}_{function}", MISSING, label, level=WHOLE, formula=formula, result=result)


def in_row(step: Step, row: Operand) -> Operand:
    """A number from another level, where it must never be missing."""
    return Call("pick", step, row)


def text_in_row(step: Step, row: Step, level: Level, label: str) -> Written:
    def result(ledger: Ledger) -> Any:
        texts = ledger.values(step)
        return [texts[int(at) - 1] if at == at else "" for at in np.atleast_1d(ledger.values(row))]

    return Written(
        f"{step.name}_at",
        MISSING,
        label,
        level=level,
        formula=lambda ledger: f'IFERROR(INDEX({ledger.column(step)},{ledger.text(row)}+0),"")',
        result=result,
    )


def nth_smallest(step: Step, place: Written, label: str) -> Written:
    def formula(ledger: Ledger) -> str:
        return f'IFERROR(SMALL({ledger.column(step)},{ledger.text(place)}),"")'

    def result(ledger: Ledger) -> Any:
        rows = ledger.rows(place.level)
        return np.append(np.sort(ledger.values(step)), [np.nan] * rows)[:rows]

    return Written(f"{step.name}_nth", MISSING, label, level=place.level, formula=formula, result=result)


def t_quantile(degrees: Step) -> Written:
    """For a 95% interval, from whole degrees of freedom."""
    return Written(
        f"{degrees.name}_t",
        MISSING,
        "Student's t",
        level=WHOLE,
        formula=lambda ledger: f'IFERROR(_xlfn.T.INV(0.975,{ledger.text(degrees)}+0),"")',
        result=lambda ledger: special.stdtrit(ledger.values(degrees), 0.975),
    )


def replaced_formula(text: str, replacements: Sequence[tuple[str, str]]) -> str:
    return reduce(
        lambda inner, pair: f"SUBSTITUTE({inner},{quoted(pair[0])},{quoted(pair[1])})", replacements, text
    )


def replaced(text: str, replacements: Sequence[tuple[str, str]]) -> str:
    return reduce(lambda inner, pair: inner.replace(*pair), replacements, text)


def trimmed(text: str) -> str:
    """What a sheet's TRIM gives."""
    return " ".join(filter(None, text.split(" ")))


Clause = tuple[Any, ...]  # a condition, then texts and steps that hold whole numbers or text


def phrase(label: str, level: Level, *clauses: Clause, every_row: bool = False) -> Written:
    """The clauses whose conditions hold, one after another."""

    def formula(ledger: Ledger) -> str:
        def joined(parts: Sequence[str | Operand]) -> str:
            return "&".join(quoted(part) if isinstance(part, str) else ledger.text(part) for part in parts)

        return "&".join(f'IF({ledger.text(when)},{joined(parts)},"")' for when, *parts in clauses)

    def result(ledger: Ledger) -> Any:
        rows = ledger.rows(level)

        def spelled(part: str | Operand) -> list[str]:
            values = np.broadcast_to(part if isinstance(part, str) else ledger.values(part), rows).tolist()
            return [value if isinstance(value, str) else f"{value:.0f}" for value in values]

        texts = np.full(rows, "", object)
        for when, *parts in clauses:
            joined = np.array(list(map("".join, zip(*map(spelled, parts), strict=True))), object)
            texts += np.where(ledger.values(when), joined, "")
        return texts[0] if level is WHOLE else texts

    return Written(label, MISSING, label, level=level, formula=formula, result=result, every_row=every_row)


def in_every_row(value: Operand, level: Level, label: str) -> Written:
    """A number that is there also in the rows that are not in use."""
    return Written(
        label,
        ALWAYS,
        label,
        level=level,
        formula=lambda ledger: ledger.text(value),
        result=lambda ledger: ledger.values(value),
        every_row=True,
    )
