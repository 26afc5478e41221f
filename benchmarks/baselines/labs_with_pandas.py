"""What an analyst would write for `xlcalc calc --labs`. Usage: labs_with_pandas.py CASES LABS OUTPUT"""

import sys

import pandas as pd

from benchmarks.baselines.calc_with_pandas import with_results

if __name__ == "__main__":
    cases = pd.read_csv(sys.argv[1], parse_dates=["surgery_date"]).sort_values("surgery_date")
    labs = pd.read_csv(sys.argv[2], usecols=["patient", "time", "code", "value"])
    labs = (
        labs[labs["code"] == 51222].assign(time=lambda rows: pd.to_datetime(rows["time"])).sort_values("time")
    )
    for name, hours, direction, within in (("pre", 0, "backward", "30D"), ("post", 24, "nearest", "24h")):
        wanted = cases[["patient"]].assign(at=cases["surgery_date"] + pd.Timedelta(hours=hours))
        picked = pd.merge_asof(
            wanted, labs, left_on="at", right_on="time", by="patient",
            direction=direction, tolerance=pd.Timedelta(within),
        )  # fmt: skip
        cases[f"hb_{name}_g_l"] = 10 * picked["value"].to_numpy()
        cases[f"hb_{name}_time"] = picked["time"].to_numpy()
    with_results(cases).sort_index().to_csv(sys.argv[3], index=False)
