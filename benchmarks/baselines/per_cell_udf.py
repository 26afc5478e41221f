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


@xw.func
def BYPASS(weight, before, prime, age):
    hb_80, hb_age = (before * v / (v + prime) for v in (80 * weight, (70 if age < 65 else 60) * weight))
    return [hb_age - 6.4, min(hb_80 - 34.9, hb_age - 26.7), hb_age + 13.9]


@xw.func
def CITRATE(total, systemic, post, _units):
    ratio = total / systemic if total else ""
    alert = bool(total) and ratio > 2.5
    citrate = "review" if alert else "reduce" if post < 0.25 else "increase" if post > 0.35 else "keep"
    return [ratio, alert, citrate, "increase" if systemic < 1 else "reduce" if systemic > 1.2 else "keep"]
