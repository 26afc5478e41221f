"""Rows read = rows used + rows left out, each under one reason."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

_MOST_REASONS = 15


@dataclass
class RowTally:
    read: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    noun: str = "row"

    def without(self, rows: pd.DataFrame, bad: Any, reason: str | pd.Series) -> pd.DataFrame:
        """Drops the bad rows and counts them, under one reason or under each row's own."""
        bad = np.asarray(bad, bool)
        if not bad.any():
            return rows
        own = {reason: int(bad.sum())} if isinstance(reason, str) else reason[bad].value_counts().to_dict()
        self.left_out.update(own)
        # Column by column, as a frame's own selection first copies text that lies in several chunks.
        kept = ~bad
        return pd.DataFrame(
            {name: column.array[kept] for name, column in rows.items()}, rows.index[kept], copy=False
        )

    def account(self, name: str, used: int) -> str:
        reasons = (+self.left_out).most_common()
        if rest := sum(number for _, number in reasons[_MOST_REASONS:]):
            reasons[_MOST_REASONS:] = [("other reasons", rest)]
        total = (
            f"{name}: {self.read:,} {self.noun}{'s' * (self.read != 1)} read = {used:,} used + "
            f"{self.left_out.total():,} left out{':' if reasons else '.'}"
        )
        return "\n".join([total, *(f"  {number:>9,}  {reason}" for reason, number in reasons)])
