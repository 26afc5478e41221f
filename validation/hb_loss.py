"""The interval and the notes of the published formula, against measured losses in Zurich.

`python -m validation.hb_loss` refits the two widening constants without each tenth of the women in turn.
"""

import sys

import numpy as np
import pandas as pd

import xlcalc
from tests.real_data import DATA
from xlcalc.core.site import Site

BANDS = (0.1, 0.2, 0.3)
GRID = np.arange(0, 3.01, 0.05).round(2)
TAIL = 0.05


class Zurich:
    def __init__(self, folder=DATA):
        cases = pd.read_csv(folder / "zurich-postpartum" / "cases.csv")
        # The measured loss is withheld from the calculator.
        self.inputs = {name: cases[name].to_numpy() for name in cases.loc[:, "sex":"hb_post_g_l"]}
        self.measured_ml = cases.measured_loss_ml.to_numpy()
        self.measured = self.measured_ml * self.inputs["hb_pre_g_l"] / 1000
        fall = 1 - self.inputs["hb_post_g_l"] / self.inputs["hb_pre_g_l"]
        self.band = np.searchsorted(BANDS, fall.round(9))
        self.shipped = xlcalc.hb_loss(**self.inputs)
        tried = [
            xlcalc.hb_loss(**self.inputs, site=Site({"hb-loss": {"widen_above": g, "widen_below": g}}))
            for g in GRID.tolist()
        ]
        self.lows = np.array([result.hb_loss_low_g for result in tried])
        self.highs = np.array([result.hb_loss_high_g for result in tried])

    def fit(self, rows):
        """The places in the grid of the least widenings that leave 5% of larger falls beyond each limit."""
        widened = rows & (self.band >= 2)
        missed = (self.measured < self.lows, self.measured > self.highs)
        shares = (side[:, widened].mean(axis=1) for side in missed)
        return [int(np.argmax(share <= max(TAIL, share.min()))) for share in shares]

    def scores(self, low, high):
        """The coverage of each band, then the 90% interval score."""
        beyond = np.maximum(low - self.measured, 0) + np.maximum(self.measured - high, 0)
        return [
            *((beyond[self.band == b] == 0).mean() for b in range(4)),
            (high - low + beyond / TAIL).mean(),
        ]

    def out_of_fold(self, seed):
        fold = np.random.default_rng(seed).permutation(len(self.band)) % 10
        places = np.array([self.fit(fold != held) for held in range(10)])[fold]
        women = np.arange(len(fold))
        return self.scores(self.lows[places[:, 0], women], self.highs[places[:, 1], women])

    def repeated(self):
        return np.array([self.out_of_fold(seed) for seed in range(20)])


def main():
    zurich = Zurich()
    shipped, repeats = zurich.shipped, zurich.repeated()
    print("Fitted on all, below and above:", GRID[zurich.fit(np.ones(len(zurich.band), bool))])
    print("Women in each band:", np.bincount(zurich.band))
    for label, figures in (
        ("No widening", zurich.scores(zurich.lows[0], zurich.highs[0])),
        ("As shipped, in sample", zurich.scores(shipped.hb_loss_low_g, shipped.hb_loss_high_g)),
        ("Out of fold, mean of 20 shuffles", repeats.mean(axis=0)),
        ("  least", repeats.min(axis=0)),
        ("  most", repeats.max(axis=0)),
    ):
        print(f"{label}: coverage", *(f"{share:.1%}" for share in figures[:4]), f"score {figures[4]:.1f}")
    major, minor = zurich.measured_ml >= 1500, zurich.measured_ml < 500
    noted = np.array(["major bleed" in note for note in shipped.notes])
    print(f"Bleeds of 1,500 mL or more that are ok: {(shipped.status[major] == 'ok').sum()} of {major.sum()}")
    print(f"Losses under 500 mL with no note of a major bleed: {1 - noted[minor].mean():.1%}")
    for label, guess in (("formula", shipped.hb_loss_g), ("median", np.median(zurich.measured))):
        print(f"Mean absolute error of the {label}: {np.abs(zurich.measured - guess).mean():.1f} g")
    return repeats.mean(axis=0)[:4].min() >= 0.85 and repeats.mean(axis=0)[4] <= 130


if __name__ == "__main__":
    sys.exit(not main())
