"""The account of a study's rows, from those read to those used."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from xlcalc.core.evaluate import Evaluation
from xlcalc.fitting.data import Rows

Flow: TypeAlias = list[tuple[str, int]]  # all rows, those left out for each reason, and those used

_MOST_REASONS = 6


def sift(
    left_out: Mapping[str, NDArray[np.bool_]], first: str = "Rows read", last: str = "Cases used"
) -> tuple[Rows, Flow]:
    """The rows to which no reason applies. Each of the others counts under its first reason."""
    kept = np.ones(len(next(iter(left_out.values()))), bool)
    flow = [(first, len(kept))]
    for why, among in left_out.items():
        if count := int((kept & among).sum()):
            flow.append((why, count))
        kept &= ~among
    return np.flatnonzero(kept), [*flow, (last, int(kept.sum()))]


def refusal_reasons(found: Evaluation) -> str:
    return "; ".join(f"{reason} ({count:,})" for reason, count in found.refusals().most_common(_MOST_REASONS))


def with_left_out(remedy: str, flow: Flow) -> str:
    """For a cohort that is too small, perhaps only because rows were left out."""
    return remedy + "".join(f" {step}: {count:,}." for step, count in flow[1:-1])


def left_out_findings(flow: Flow) -> list[str]:
    left_out = [(step, count) for step, count in flow if step.startswith("Left out")]
    total = flow[-1][1] + sum(count for _, count in left_out)
    return [f"{step}: {count:,} of {total:,}." for step, count in left_out]
