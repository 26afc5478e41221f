"""The stock policy as an analyst would write it: rolling sums in pandas, then a loop over the days.

It shares no code with xlcalc, so the tests also use it as a second opinion on every order.
Usage: DAILY.csv OUTPUT.csv LEAD SHELF COST [WEEKDAYS WITHOUT A DELIVERY, from 0 for Monday]
"""

import sys
from math import erfc, exp, floor, pi, sqrt

import pandas as pd

CAUTIONS = (1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8)


def total(values, days):
    return values.fillna(0).rolling(days, min_periods=1).sum()


def count(values, days):
    return total(values.notna().astype(float), days)


def forecast(used):
    """From the 56th evening on: the dispersion, and the mean and added variance of each of 13 days."""
    used = used.reindex(pd.date_range(end=used.index[-1], periods=len(used) + 14))
    counted = used.clip(upper=3 * total(used, 28) / count(used, 28).clip(lower=1) + 10)
    weekdays = counted.groupby(used.index.day_of_week)
    overall = total(counted, 182) / count(counted, 182).clip(lower=1)
    usual = (weekdays.transform(total, 26) + overall) / (weekdays.transform(count, 26) + 1) + 0.05
    average = usual.rolling(7, min_periods=1).mean()
    share = (usual / average).where(count(used, 28) > 7, 1).where(used.notna(), 0)

    def level(days, prior):
        return (total(counted, days) + prior) / (total(share, days) + 1)

    base = (level(91, average) + level(182, average)) / 2
    spell = (level(2, base) + level(7, base) + level(28, base)) / 3 - base
    settled = count(used, 28) > 14
    x = (spell.shift() * share).where(settled)
    prior = 14 * total(x**2, 182) / count(x, 182).clip(lower=1) + 0.05
    slope = (total(x * (counted - base.shift() * share), 182) + prior / 2) / (total(x**2, 182) + prior)
    carried = slope.clip(0, 1.5) * spell
    means = {
        day: (
            (usual.shift(-day % 7) / average * (base + round(0.9 ** (day - 1), 2) * carried)).clip(lower=0.05)
        )
        for day in range(1, 14)
    }

    def dispersion(happened, expected, prior):
        ratio = ((happened - expected) ** 2 / expected.clip(lower=1)).where(settled)
        return (total(ratio, 182) + 14 * prior) / (count(ratio, 182) + 14)

    near = dispersion(counted, means[1].shift(), 2)
    week = dispersion(counted.rolling(7).sum(), sum(means[day] for day in range(1, 8)).shift(7), 1.5 * near)
    table, running, before = {"dispersion": near}, 0, 0
    for day, mean in means.items():
        far, running = round(min(day - 1, 6) / 6, 2), running + mean
        variance = running * ((1 - far) * near + far * week)
        table[f"mean_{day}"], table[f"variance_{day}"] = mean, (variance - before).clip(lower=mean * near / 2)
        before = variance
    return pd.DataFrame({"used": used, **table})[14 + 55 :]


def excess(mean, sd, limit):
    z = (mean - limit) / sd
    chance = erfc(-z / sqrt(2)) / 2
    first = sd * (z * chance + exp(-z * z / 2) / sqrt(2 * pi))
    return first, sd * (z * first + sd * chance)


def chance_over(z, sd, dispersion):
    skew = min(max(2 * dispersion - 1, 0.1) / sd, 1)
    return erfc((6 / skew * (max(1 + skew * z / 2, 0) ** (1 / 3) - 1) + skew / 6) / sqrt(2)) / 2


def order(row, shelf, coming, cost, closed):
    """`shelf` holds units by their last day from tomorrow, and `coming` by their day of arrival."""
    lead, life, weekday = len(coming) + 1, len(shelf) + 1, row.Index.day_of_week
    if (weekday + lead) % 7 in closed:
        return 0
    last, covers = lead + life - 1, lead
    while covers < last and (weekday + covers + 1) % 7 in closed:
        covers += 1
    moved, variance, wanted = 0, 0, {}
    for day in range(1, last + 1):
        mean, sd = (
            moved + getattr(row, f"mean_{day}"),
            sqrt(variance + getattr(row, f"variance_{day}") + 0.01),
        )
        wanted[day], expired = (mean, sd), sum((shelf + coming)[:day])
        net, square = excess(mean, sd, expired)
        if day < lead:
            arrived = sum(shelf) + sum(coming[:day])
            lack, lack_square = excess(mean, sd, arrived)
            net, square = net - lack, square - lack_square - 2 * (arrived - expired) * lack
        moved, variance = expired + net, max(square - net * net, 0)
    (mean, sd), (last_mean, last_sd), z = wanted[covers], wanted[last], 0
    for halving in range(1, 10):
        needed = chance_over(z, sd, row.dispersion)
        used = chance_over((mean + z * sd - last_mean) / last_sd, last_sd, row.dispersion)
        z += (
            4 if round(cost * needed, 9) > round(1 - used + 0.002 * (used - needed), 9) else -4
        ) / 2**halving
    return max(floor(mean + z * sd - sum(shelf) - sum(coming) + 0.5), 0)


def replay(days, lead, life, costs, closed):
    shelf, coming, rows = [0] * (life - 1), [0] * lead, []
    for row, cost in zip(days.itertuples(), costs, strict=True):
        arrived, wanted = coming.pop(0), row.used
        shelf.append(arrived)
        for place, units in enumerate(shelf):
            shelf[place], wanted = max(units - wanted, 0), max(wanted - units, 0)
        wasted = shelf.pop(0)
        coming.append(order(row, shelf, coming, cost, closed))
        rows.append((row.used, coming[-1], arrived, wasted, wanted))
    return pd.DataFrame(rows, days.index, ["used", "ordered", "arrived", "wasted", "short"])


def backtest(used, lead, life, cost, closed=()):
    days = forecast(used)
    runs = {one: replay(days, lead, life, [cost * one] * len(days), closed) for one in CAUTIONS}
    delivered = runs[1]["arrived"].cumsum() > 0
    costs = pd.DataFrame({one: run["wasted"] + cost * run["short"] * delivered for one, run in runs.items()})
    saved = costs.rsub(costs[1], axis="index")
    margins = (total(saved, 728) - (total(total(saved, 7) ** 2, 728).clip(lower=0) / 7) ** 0.5).round(6)
    margins.loc[total(1.0 * (runs[1]["short"] * delivered > 0), 728) < 20, list(CAUTIONS[:3])] = 0
    cautions = margins.idxmax(axis="columns").where(margins.max(axis="columns") > 0, 1)
    return replay(days, lead, life, cost * cautions, closed)


if __name__ == "__main__":
    source, target, lead, life, cost, *closed = sys.argv[1:]
    used = pd.read_csv(source, index_col="date", parse_dates=True)["used"]
    backtest(used, int(lead), int(life), float(cost), set(map(int, closed))).to_csv(
        target, index_label="date"
    )
