"""The xlwings UDF that a user would write: one patient a call, with no checks."""

import xlwings as xw


@xw.func
def HB_LOSS(sex, height, weight, before, after):
    metres = height / 100
    if sex == "M":
        loss = 61.767 + (0.165 * metres**3 + 0.015 * weight + 0.272) * (before - after)
    else:
        loss = 42.212 + (0.160 * metres**3 + 0.015 * weight + 0.083) * (before - after)
    margin = 1.6449 * 26.9
    return [max(0, loss), max(0, loss - margin), max(0, loss + margin)]
