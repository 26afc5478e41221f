"""What the policy would have done on a hospital's own history, beside its rivals."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from xlcalc.core.cells import Floats
from xlcalc.tasks.stock import replaying
from xlcalc.tasks.stock.policy.forecast import COMING
from xlcalc.tasks.stock.policy.ordering import DELIVERY
from xlcalc.tasks.stock.policy.rules import FEWEST_DAYS, SHORTAGE_COST
from xlcalc.tasks.stock.reader.history import History
from xlcalc.tasks.stock.replaying import CAUTIONS, OUTLOOK, Runs
from xlcalc.tasks.stock.standing import best_deliveries
from xlcalc.tasks.stock.supply import Supply
from xlcalc.tasks.stock.today import Evening

OURS, STANDING, RECORDED = "These orders", "Best standing order", "What really happened"
FEWEST_TESTED_DAYS = 28


class Backtest:
    """It starts with an empty shelf, on the first day that has eight weeks of history."""

    def __init__(self, history: History, supply: Supply) -> None:
        self._supply, self._policy = supply, supply.policy
        self.recorded = history.days[FEWEST_DAYS - 1 :]
        self._simulated = history.simulated
        outlook = Evening(supply, history.days["used"]).each_day(OUTLOOK)
        self._outlook = {step: values[FEWEST_DAYS - 1 :] for step, values in outlook.items()}
        used, foreseen = (
            self.recorded["used"].to_numpy(float),
            outlook[COMING[0].use.mean][FEWEST_DAYS - 2 : -1],
        )
        self._use = np.where(np.isnan(used), foreseen.round(), used)
        # Until the first delivery, the shortage says nothing about the orders.
        first = self._outlook[DELIVERY[supply.lead - 1]].argmax() + supply.lead
        self.counted = np.isfinite(used) & (np.arange(len(used)) >= first)
        self._curve = replaying.follow(self._policy, self._outlook, self._use, CAUTIONS[:, None])
        counted = replace(self._curve, short=self._curve.short * self.counted)
        self.cautions = replaying.tuned(self._policy, counted)

    @property
    def long_enough(self) -> bool:
        return self.counted.sum() >= FEWEST_TESTED_DAYS and self._use[self.counted].any()

    @cached_property
    def _ours(self) -> Runs:
        return replaying.follow(self._policy, self._outlook, self._use, self.cautions[None])

    @cached_property
    def standing(self) -> Runs:
        lead = self._supply.lead
        delivers = self._outlook[DELIVERY[lead - 1]][:-lead]
        arriving = best_deliveries(
            self._use[lead:], delivers, self._supply.life, self._policy.value_of(SHORTAGE_COST)
        )
        orders = np.append(arriving, np.zeros(lead))
        return replaying.replay(self._policy, self._use, 1, lambda day, *_: orders[day])

    @cached_property
    def days(self) -> pd.DataFrame:
        """A row a day. On a missing day the shelf is run with the forecast, as `assumed_use`."""
        used, ordered = self.recorded["used"].to_numpy(float), self._ours.ordered[0]
        columns = {
            "used": used,
            "ordered": ordered,
            "arrived": np.append(np.zeros(self._supply.lead), ordered)[: len(used)],
            "wasted": self._ours.wasted[0],
            "short": self._ours.short[0],
            **({"assumed_use": np.where(np.isnan(used), self._use, np.nan)} if np.isnan(used).any() else {}),
        }
        whole = {
            name: values.astype(int) if (values % 1 == 0).all() else values
            for name, values in columns.items()
        }
        return pd.DataFrame(
            {"date": self.recorded.index, **whole, **({"simulated": "yes"} if self._simulated else {})}
        )

    def _rates(self, wasted: Floats, short: Floats, names: list[str] | Floats) -> pd.DataFrame:
        """Per unit used, on the days for which each is known."""
        rates = {}
        for name, values in (("waste", wasted), ("shortage", short)):
            known = self.counted & np.isfinite(values)
            use = (self._use * known).sum(axis=1)
            rates[name] = np.where(known, values, 0).sum(axis=1) / np.where(use > 0, use, np.nan)
        cost = rates["waste"] + self._policy.value_of(SHORTAGE_COST) * rates["shortage"]
        return pd.DataFrame({**rates, "cost": cost}, names)

    @property
    def curve(self) -> pd.DataFrame:
        """By the cost of a shortage that the orders were made for."""
        costs = CAUTIONS * self._policy.value_of(SHORTAGE_COST)
        return self._rates(self._curve.wasted, self._curve.short, costs).rename_axis("shortage_cost")

    @property
    def ours(self) -> pd.Series:
        return self._rates(self._ours.wasted, self._ours.short, [OURS]).iloc[0]

    @cached_property
    def comparison(self) -> pd.DataFrame:
        rows = [self.ours.to_frame().T, self._rates(self.standing.wasted, self.standing.short, [STANDING])]
        if "wasted" in self.recorded:
            # A blank beside a day's use is how such books note that nothing was wasted.
            wasted, short = (
                self.recorded[name].fillna(0).to_numpy(float)[None]
                if name in self.recorded
                else np.full((1, len(self._use)), np.nan)
                for name in ("wasted", "short")
            )
            rows.append(self._rates(wasted, short, [RECORDED]))
        return pd.concat(rows)

    def __repr__(self) -> str:
        return f"<Backtest of {len(self.recorded):,} days: see .days, .curve and .comparison>"
