"""Today's order, with what it rests on."""

import datetime
import html
from dataclasses import replace
from functools import cached_property

import pandas as pd

from xlcalc.core.errors import XlcalcError
from xlcalc.core.plurals import counted
from xlcalc.tasks.stock.backtest import Backtest
from xlcalc.tasks.stock.policy import POLICY, ordering
from xlcalc.tasks.stock.policy.checks import CHECKS, ON_STOCK, TOO_SPARSE
from xlcalc.tasks.stock.policy.forecast import COLUMNS, WEEK
from xlcalc.tasks.stock.policy.ordering import CHOICES, CHOSEN, COVERS, ORDER, ORDERS_TODAY
from xlcalc.tasks.stock.policy.rules import IGNORED
from xlcalc.tasks.stock.reader.history import History
from xlcalc.tasks.stock.today import Evening

SIMULATED = "SIMULATED DATA: this is no order for a real hospital."


def chance_text(chance: float) -> str:
    """The far tails are not known well enough for a 0 or a 100."""
    return "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"{chance:.0%}"


def _named(day: datetime.date) -> str:
    return f"{day:%A} {day}"


class StockPlan:
    """`order` is None until the stock is given. `forecast`, `choices` and `backtest.days` are tables."""

    def __init__(self, history: History, evening: Evening, simulated: bool = False) -> None:
        self.history, self.simulated = history, simulated or history.simulated
        self.backtest = Backtest(history, evening.supply)
        self.caution = float(self.backtest.cautions[-1])
        self.evening = replace(evening, supply=evening.supply.with_caution(self.caution))
        self._values = self.evening.values([*POLICY.outputs, *(check.when for check in CHECKS)])
        if self._values[TOO_SPARSE.when]:
            raise XlcalcError(TOO_SPARSE.note)
        self.date, self.arrives = evening.today, evening.day(evening.supply.lead)
        counted = evening.shelf is not None
        self.order = int(self._values[ORDER]) if counted else None
        self.chance_short = self._values[CHOSEN.chance_short] if counted else None
        self.expected_waste = self._values[CHOSEN.wasted] if counted else None
        self.notes = [
            check.note for check in CHECKS if self._values[check.when] and (counted or check not in ON_STOCK)
        ]

    @cached_property
    def forecast(self) -> pd.DataFrame:
        """Each of the next seven days and their running total, with 90% ranges."""
        days = pd.DataFrame({name: [self._values[step] for step in steps] for name, steps in COLUMNS.items()})
        days = days.astype({name: int for name in days if not name.endswith("expected")})
        days.insert(0, "date", pd.date_range(self.evening.day(1), periods=WEEK))
        return days

    @cached_property
    def choices(self) -> pd.DataFrame:
        """What a few units more or fewer would bring. It is empty where no order is made."""
        rows = [[self._values[step] for step in vars(choice).values()] for choice in CHOICES]
        table = pd.DataFrame(
            rows, columns=["order", "chance_short", "expected_short", "expected_waste"]
        ).dropna()
        made = self.order is not None and self._values[ORDERS_TODAY]
        return table.astype({"order": int}).reset_index(drop=True)[: None if made else 0]

    @property
    def headline(self) -> str:
        if not self._values[ORDERS_TODAY]:
            return f"No order on {_named(self.date)}, as nothing is delivered on {_named(self.arrives)}."
        if self.order is None:
            return f"The order for {_named(self.date)} depends on your stock, which was not given."
        return (
            f"Order {counted(self.order, 'unit')} on {_named(self.date)}, to arrive on"
            f" {_named(self.arrives)}."
        )

    def _about_stock(self) -> list[str]:
        evening, values = self.evening, self._values
        if evening.shelf is None:
            coming = f", and the units on their way as --on-order {evening.day(1)}=12" * (
                evening.supply.lead > 1
            )
            return [
                (
                    "With nothing on the shelf or on its way, it would be"
                    f" {counted(int(values[ORDER]), 'unit')}."
                ),
                (
                    "Give the units by their last usable day, as --stock"
                    f" {evening.day(1)}=4,{evening.day(2)}=9{coming}."
                ),
                "Or add -o plan.xlsx, and type them into that workbook.",
            ] * bool(values[ORDERS_TODAY])
        lines = [
            f"There are {sum(evening.shelf.values()):g} units on the shelf and"
            f" {sum(evening.on_order.values()):g} on their way, of which {values[ordering.HELD_WASTED]:.1f}"
            " are expected to be wasted."
        ]
        if evening.supply.lead > 1:
            lines.append(
                f"The chance of running short before {self.arrives:%A} is"
                f" {chance_text(values[ordering.EARLY_CHANCE])}."
            )
        if values[ORDERS_TODAY]:
            lines += [
                "",
                f"From that delivery to the end of {_named(evening.day(values[COVERS]))}:",
                "  Order  Chance of running short  Expected waste",
            ]
            lines += [
                f"{'>' if row.order == self.order else ' '}{row.order:6}"
                f"{chance_text(row.chance_short):>25}{row.expected_waste:16.1f}"
                for row in self.choices.itertuples()
            ]
        return lines

    def __str__(self) -> str:
        supply = self.evening.supply
        lines = [SIMULATED] * self.simulated + [self.headline, *self._about_stock()]
        lines += [f"Check: {note}" for note in self.notes]
        lines += ["", f"{'Forecast':14}{'Use':>7}  {'90% range':12}{'In all':>7}  90% range"]
        lines += [
            f"{day.date:%a %Y-%m-%d}{day.expected:7.1f} "
            f" {f'{day.low} to {day.high}':12}{day.total_expected:7.1f}  {day.total_low} to {day.total_high}"
            for day in self.forecast.itertuples()
        ]
        if self.evening.own:
            lines.append(f"The first {len(self.evening.own)} days are from the patient-level model.")
        lines += ["", f"Rules: {supply}."]
        if supply.assumed:
            lines.append(f"Some of these are assumed. Give your own with {', '.join(supply.assumed)}.")
        if self.backtest.long_enough:
            ours = self.backtest.ours
            lines.append(
                f"On {self.backtest.counted.sum():,} past days, such orders would have wasted"
                f" {ours['waste']:.1%} of the units used, with {ours['shortage']:.2%} short."
            )
        return "\n".join([*lines, IGNORED])

    def __repr__(self) -> str:
        return f"<StockPlan: {'SIMULATED. ' * self.simulated}{self.headline} print() it for more.>"

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"
