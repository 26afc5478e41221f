"""The audited operations that have an Hb loss, as arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlcalc.auditing.labels import Labels
from xlcalc.auditing.operations import AuditedOperations
from xlcalc.auditing.outcomes import case_values
from xlcalc.auditing.period import Days
from xlcalc.core.cells import Floats
from xlcalc.core.evaluate import Evaluation
from xlcalc.core.operands import Operand
from xlcalc.stats.case_mix import Term


@dataclass(frozen=True)
class AuditedLosses:
    """Arrays have one entry for each analysed case."""

    evaluation: Evaluation
    rows: NDArray[np.intp]  # of the file
    loss: Floats
    groups: Labels | None
    terms: list[Term]
    procedures: Labels | None
    dates: Days | None

    def values(self, *operands: Operand) -> list[Any]:
        return [values[self.rows] for values in case_values(self.evaluation, *operands)]


def loss_cohort(operations: AuditedOperations, loss: Floats) -> AuditedLosses:
    """`loss` has a value, or NaN, for each row of the file."""
    rows = np.flatnonzero(operations.current & np.isfinite(loss))

    def own(values: Any) -> Any:
        return None if values is None else values[rows]

    return AuditedLosses(
        operations.records.evaluation,
        rows,
        loss[rows],
        own(operations.groups),
        operations.terms_of(rows),
        own(operations.procedures),
        own(operations.dates),
    )
