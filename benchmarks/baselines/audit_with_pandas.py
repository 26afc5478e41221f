"""What an analyst would write for an audit: the cases with results, and an adjusted table of surgeons.

It draws no chart and sets no funnel limit. Usage: CASES.xlsx REPORT.xlsx
"""

import sys

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf


def audit(cases):
    male, height, weight = cases["sex"] == "M", cases["height_cm"] / 100, cases["weight_kg"]
    pre, post = cases["hb_pre_g_l"], cases["hb_post_g_l"]
    given = 50 * cases["rbc_units"].fillna(0)
    volume = 1000 * np.where(
        male, 0.3669 * height**3 + 0.03219 * weight + 0.6041, 0.3561 * height**3 + 0.03308 * weight + 0.1833
    )
    slope = np.where(
        male, 0.165 * height**3 + 0.015 * weight + 0.272, 0.160 * height**3 + 0.015 * weight + 0.083
    )
    base = np.where(male, 61.767, 42.212)
    loss = (base + slope * (pre - post) + given).clip(lower=0)
    before, after = 0.00287 * pre, 0.00287 * post
    mean = (before + after) / 2
    added = 2.87 * given / mean
    cases = cases.assign(
        loss_compared=base + slope * (pre - post + 1000 * given / volume),
        blood_volume_ml=volume,
        hb_loss_g=loss,
        hb_loss_low_g=(loss - 1.6449 * 26.9).clip(lower=0),
        hb_loss_high_g=loss + 1.6449 * 26.9,
        blood_loss_ml=1000 * loss / pre,
        rbc_loss_ml=2.87 * loss,
        unit_equivalents=loss / 50,
        hb_balance_g=volume / 1000 * (pre - post) + given,
        meunier_ml=volume * (pre - post) / post + added,
        mercuriali_rbc_ml=volume * (before - after) + 2.87 * given,
        gross_ml=volume * (before - after) / mean + added,
        bourke_ml=volume * (before - after) * (3 - mean) + added,
        ward_ml=volume * np.log(before / after) + added,
    )

    fit = smf.ols("loss_compared ~ C(surgeon) + C(procedure) + C(sex)", cases).fit()
    groups = cases.groupby("surgeon")["loss_compared"].agg(["count", "mean", "median", "sem"])
    effects = pd.concat([fit.params, fit.conf_int()], axis=1, keys=["effect", "ci"]).filter(
        like="surgeon", axis=0
    )
    groups[["difference", "low", "high"]] = np.vstack([np.zeros(3), effects])
    return groups, cases


if __name__ == "__main__":
    groups, cases = audit(pd.read_excel(sys.argv[1], engine="openpyxl"))
    with pd.ExcelWriter(sys.argv[2], engine="openpyxl") as writer:
        groups.to_excel(writer, sheet_name="Groups")
        cases.to_excel(writer, sheet_name="Cases", index=False)
