"""The analysed cases as arrays, and the account of the rest."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from xlcalc.auditing.outcomes import case_values, untransfused
from xlcalc.core.cells import DASHES, MISSING_WORDS, Floats
from xlcalc.core.errors import XlcalcError
from xlcalc.core.evaluate import Evaluation
from xlcalc.core.inputs import spelling_key
from xlcalc.core.operands import Operand
from xlcalc.core.quantities import MALE, RBC_UNITS, SEX
from xlcalc.core.steps import Output, Status
from xlcalc.intake.cases import Cases
from xlcalc.intake.columns.finding import find_column
from xlcalc.intake.columns.values import read_dates, read_labels, read_numbers
from xlcalc.intake.options import Reading
from xlcalc.stats.case_mix import Term, categories, curve, term
from xlcalc.tasks.hb_loss.calculator import case
from xlcalc.tasks.hb_loss.calculator.formulas import hb_balance

Labels = NDArray[np.object_]
Count = int | None  # None where it is withheld

SMALLEST_COUNT = 5  # in an anonymised report
_STRAY_DAYS = 5 * 365
_PROCEDURE_HEADER = re.compile(
    r"(surgical |planned |main |primary )?(procedure|operation|surgery|eingriff|prozedur|op)"
    r" ?(name|type|code|group|art)?"
)
_NOT_RECORDED = {*DASHES, *MISSING_WORDS, "?"} - {"na", "nan"}  # those two may be a surgeon
_RESULTS_OF_SURGERY = (
    case.HB_POST, case.HCT_POST, RBC_UNITS, case.DONOR_RED_CELLS, case.SALVAGED,
    case.VISIBLE_LOSS, case.DRAIN, case.MEASURED_LOSS, case.MEASURED_HB_LOSS,
)  # fmt: skip


@dataclass(frozen=True)
class Design:
    """What to compare. The columns are headers of the table."""

    outcome: Output
    by: str | None
    adjust: tuple[str, ...]
    date: str | None
    anonymise: bool


@dataclass(frozen=True)
class Flow:
    read: Count
    refused: Count
    refusals: Mapping[str, Count]  # a case may have several reasons
    no_outcome: Count
    in_small_groups: Count  # left out of an anonymised report
    analysed: int
    flagged: Count  # analysed, with the status `check`
    checks: Mapping[str, Count]


@dataclass(frozen=True)
class Cohort:
    """Arrays have one entry for each analysed case."""

    evaluation: Evaluation
    rows: NDArray[np.intp]  # of the table
    flow: Flow
    loss: Floats
    balance: Floats
    transfused: Floats | None  # 1 for donor red cells; None if the file does not say
    groups: Labels | None
    small_groups: tuple[str, ...]  # left out of an anonymised report
    terms: tuple[Term, ...]
    procedure: str | None  # the header
    procedures: Labels | None
    dates: NDArray[np.datetime64] | None
    warnings: tuple[str, ...]  # doubts about the whole file

    def values(self, *operands: Operand) -> list[Any]:
        return [values[self.rows] for values in case_values(self.evaluation, *operands)]


def gather(cases: Cases, evaluation: Evaluation, design: Design, **reading: Unpack[Reading]) -> Cohort:
    table, loss = cases.table, untransfused(evaluation, design.outcome)
    usable = np.isfinite(loss)
    groups = _labels(table[design.by]) if design.by else None
    small: tuple[str, ...] = ()
    if groups is not None and design.anonymise:
        # Were they in any total, subtraction would give their figures away.
        small = tuple(name for name, n in Counter(groups[usable]).items() if n < SMALLEST_COUNT)
        usable &= ~pd.Series(groups).isin(small).to_numpy()
    rows = np.flatnonzero(usable)
    _require_enough(evaluation, len(rows), design)
    procedure = _procedure_header(table)
    return Cohort(
        evaluation=evaluation,
        rows=rows,
        flow=_flow(cases, evaluation, np.isfinite(loss), rows),
        loss=loss[rows],
        balance=untransfused(evaluation, hb_balance.FORMULA.output)[rows],
        transfused=_transfused(evaluation, rows),
        groups=None if groups is None else groups[rows],
        small_groups=small,
        terms=_terms(table, evaluation, rows, design, **reading),
        procedure=procedure,
        procedures=_labels(table[procedure])[rows] if procedure else None,
        dates=_dates(table[design.date], rows, **reading) if design.date else None,
        warnings=cases.warnings,
    )


def headers(table: pd.DataFrame, evaluation: Evaluation, names: Sequence[str]) -> tuple[str, ...]:
    """The columns that the user means, by header or by the name of the input that they hold."""
    origins = {
        spelling: cells.origin
        for wanted in evaluation.calculator.inputs
        if (cells := evaluation.cells.get(wanted.name)) and cells.origin in table
        for spelling in (wanted.name, wanted.column)
    }
    found = (
        origins[name] if name in origins and name not in table else find_column(table, name) for name in names
    )
    return tuple(dict.fromkeys(found))


def _labels(column: pd.Series) -> Labels:
    """Spellings that differ only in case or spacing are one label. "" stands for not recorded."""
    places, spellings = pd.factorize(read_labels(column).fillna(""))
    names, usual = spellings.tolist(), dict.fromkeys(_NOT_RECORDED, "")
    for place in np.argsort(-np.bincount(places), kind="stable").tolist():
        usual.setdefault(spelling_key(names[place]), names[place])
    return np.array([usual[spelling_key(name)] for name in names], object)[places]


def _require_enough(evaluation: Evaluation, analysed: int, design: Design) -> None:
    if analysed >= (SMALLEST_COUNT if design.anonymise else 1):
        return
    if evaluation.refused.all():
        reasons = "; ".join(reason for reason, _ in evaluation.refusals().most_common(3)) or "it has no rows"
        raise XlcalcError(
            f"No case in the file can be analysed: {reasons}. `xlcalc calc` gives each row's reason."
        )
    if design.anonymise:
        raise XlcalcError(
            f"An anonymised report needs a group of at least {SMALLEST_COUNT} cases to analyse."
        )
    raise XlcalcError(f"No case has what {design.outcome.name} needs. Choose another --outcome.")


def _flow(
    cases: Cases, evaluation: Evaluation, has_outcome: NDArray[np.bool_], rows: NDArray[np.intp]
) -> Flow:
    refused = int(evaluation.refused.sum())
    checks = Counter(
        {
            check.note: int(evaluation.raised[check.name][rows].sum())
            for check in evaluation.calculator.checks
            if check.status is Status.CHECK
        }
    )
    doubted = np.zeros(len(rows), bool) if cases.notes is None else cases.notes[rows] != ""
    checks["The samples or transfusions picked from lists are in doubt."] = int(doubted.sum())
    return Flow(
        read=len(evaluation),
        refused=refused,
        refusals=dict(evaluation.refusals().most_common()),
        no_outcome=len(evaluation) - refused - int(has_outcome.sum()),
        in_small_groups=int(has_outcome.sum()) - len(rows),
        analysed=len(rows),
        flagged=int((doubted | (evaluation.codes[rows] == Status.CHECK)).sum()),
        checks=dict((+checks).most_common()),
    )


def _transfused(evaluation: Evaluation, rows: NDArray[np.intp]) -> Floats | None:
    if not {RBC_UNITS.name, case.DONOR_RED_CELLS.name} & set(evaluation.cells):
        return None
    (given,) = case_values(evaluation, RBC_UNITS.or_else(case.DONOR_RED_CELLS) > 0)
    return given[rows].astype(float)


def _procedure_header(table: pd.DataFrame) -> str | None:
    """Only by its name: another column may hold the names of people."""
    for header in table.columns:
        if _PROCEDURE_HEADER.fullmatch(re.sub(r"[\W_]+", " ", str(header)).strip().casefold()):
            return header
    return None


def _dates(column: pd.Series, rows: NDArray[np.intp], **reading: Unpack[Reading]) -> NDArray[np.datetime64]:
    dates = read_dates(column, **reading).dt.tz_localize(None).to_numpy().astype("datetime64[D]")[rows]
    if np.isnat(dates).all():
        raise XlcalcError(f"The column {column.name} holds no dates. Give --date the day of surgery.")
    # One mistyped year, or a placeholder such as 1900-01-01, would flatten the trend.
    days = np.where(np.isnat(dates), np.nan, dates.astype(float))
    early, late = np.nanquantile(days, [0.25, 0.75])
    reach = max(3 * (late - early), _STRAY_DAYS)
    return np.where((days < early - reach) | (days > late + reach), np.datetime64("NaT"), dates)


def _terms(
    table: pd.DataFrame,
    evaluation: Evaluation,
    rows: NDArray[np.intp],
    design: Design,
    **reading: Unpack[Reading],
) -> tuple[Term, ...]:
    """Sex is always among them: for the same bleeding, the published formula gives men 20 g more."""
    cells = evaluation.cells
    inputs = {
        cells[wanted.name].origin: wanted for wanted in evaluation.calculator.inputs if wanted.name in cells
    }
    terms = []
    for header in design.adjust:
        wanted = inputs.get(header)
        if header == design.by:
            raise XlcalcError(f"{header} cannot be both --by and --adjust. Leave it out of --adjust.")
        if wanted in _RESULTS_OF_SURGERY:
            raise XlcalcError(
                f"{header} is a result of the operation, so adjusting for it would hide real differences. "
                "Adjust only for what was known beforehand."
            )
        if wanted is None:
            terms.append(_column_term(table[header], rows, **reading))
        elif wanted.choices is None:
            terms.append(curve(header, case_values(evaluation, wanted)[0][rows]))
        elif wanted is not SEX:
            terms.append(categories(header, _labels(table[header])[rows]))
    male = case_values(evaluation, MALE)[0][rows]
    if inputs.get(design.by or "") is not SEX and 0 < male.sum() < len(male):
        terms.append(categories("sex", np.where(male, "male", "female")))
    return tuple(terms)


def _column_term(column: pd.Series, rows: NDArray[np.intp], **reading: Unpack[Reading]) -> Term:
    labels, numbers = _labels(column)[rows], read_numbers(column, **reading).to_numpy()[rows]
    # A stray word among amounts is a missing value.
    numeric = np.isfinite(numbers).sum() > 0.9 * (labels != "").sum()
    return term(str(column.name), labels, numbers if numeric else None)
