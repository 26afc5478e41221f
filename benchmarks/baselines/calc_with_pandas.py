"""What an analyst would write for `xlcalc calc`: the same columns, from pandas and the named engines.

Usage: calc_with_pandas.py CASES OUTPUT [READER WRITER]
"""

import sys

import numpy as np
import pandas as pd


def with_results(cases):
    male, height, weight = cases["sex"] == "M", cases["height_cm"] / 100, cases["weight_kg"]
    pre, post = cases["hb_pre_g_l"], cases["hb_post_g_l"]
    fall, cube = pre - post, height**3
    volume = 1000 * np.where(
        male, 0.3669 * cube + 0.03219 * weight + 0.6041, 0.3561 * cube + 0.03308 * weight + 0.1833
    )
    loss = np.where(
        male,
        61.767 + (0.165 * cube + 0.015 * weight + 0.272) * fall,
        42.212 + (0.160 * cube + 0.015 * weight + 0.083) * fall,
    )
    hct_fall, hct_mean, margin = 0.00287 * fall, 0.00287 * (pre + post) / 2, 1.6449 * 26.9
    anaemic = pre < np.where(male, 130, 120)
    return cases.assign(
        blood_volume_ml=volume,
        hb_loss_g=loss,
        hb_loss_low_g=np.where(fall < 5, 0, np.maximum(0, loss - margin)),
        hb_loss_high_g=loss + margin,
        blood_loss_ml=1000 * loss / pre,
        rbc_loss_ml=2.87 * loss,
        unit_equivalents=loss / 50,
        hb_balance_g=volume * fall / 1000,
        meunier_ml=volume * fall / post,
        mercuriali_rbc_ml=volume * hct_fall,
        gross_ml=volume * hct_fall / hct_mean,
        bourke_ml=volume * hct_fall * (3 - hct_mean),
        ward_ml=volume * np.log(pre / post),
        status=np.where(anaemic, "check", "ok"),
        notes=np.where(anaemic, "Anaemic before surgery.", None),
    )


if __name__ == "__main__":
    source, target, *engines = sys.argv[1:]
    if engines:
        results = with_results(pd.read_excel(source, engine=engines[0]))
        results.to_excel(target, index=False, engine=engines[1])
    else:
        with_results(pd.read_csv(source)).to_csv(target, index=False)
