"""Worked values, by hand from the paper's formulas, bias and limits. None stands for an empty output."""

from scipy.stats import norm

PATIENT = {"weight": 65, "hb_pre": 130, "prime": 1200, "age": 70}
SMALL_WOMAN = {"weight": 50, "hb_pre": 116, "prime": 1500, "age": 70}
REFUSED = {"status": "refused"}

SD = (13.9 + 26.7) / (2 * 1.96)
_HB_80, _HB_AGE = 130 * 5200 / 6400, 130 * 3900 / 5100


def _with_chance(chance):
    """A patient of 3,900 mL whose expected Hb gives that chance of falling under 70 g/L."""
    return {**PATIENT, "hb_pre": float(70 + 6.4 - norm.ppf(chance) * SD) * 5100 / 3900}


CASES = [
    (
        {**PATIENT, "height": 170},
        {
            "hb_cpb_80_g_l": _HB_80,
            "hb_cpb_age_g_l": _HB_AGE,
            "hb_cpb_expected_g_l": _HB_AGE - 6.4,
            "hb_cpb_low_g_l": _HB_80 - 34.9,
            "hb_cpb_high_g_l": _HB_AGE + 13.9,
            "p_below_target": norm.cdf(70, _HB_AGE - 6.4, SD),
            "hct_cpb_80_pct": 3 * _HB_80 / 10,
            "hct_cpb_age_pct": 3 * _HB_AGE / 10,
            "max_prime_ml": 3900 * (130 / 76.4 - 1),
            "cautious_prime_ml": 3900 * (130 / (76.4 + norm.ppf(0.9) * SD) - 1),
            "units_to_target": 0,
            "cautious_units": 0,
            "blood_volume_ml": 3900,
            "bsa_m2": 0.007184 * 170**0.725 * 65**0.425,
            "ideal_weight_kg": 22 * 1.7**2,
            "status": "ok",
        },
    ),
    (PATIENT, {"bsa_m2": None, "obesity_class": None, "low_hb_warning": "no", "status": "ok"}),
    ({**PATIENT, "age": 65}, {"hb_cpb_age_g_l": _HB_AGE}),
    ({**PATIENT, "age": 64.9}, {"hb_cpb_age_g_l": 130 * 4550 / 5750, "blood_volume_ml": 4550}),
    ({**PATIENT, "age": 18}, {"status": "ok"}),
    ({**PATIENT, "age": 17.9}, {**REFUSED, "hb_cpb_expected_g_l": None}),
    ({**PATIENT, "prime": 200}, {"status": "ok"}),
    ({**PATIENT, "prime": 199}, REFUSED),
    ({**PATIENT, "prime": 4000}, {"hb_cpb_low_g_l": 130 * 3900 / 7900 - 26.7, "status": "check"}),
    ({**PATIENT, "prime": 4001}, REFUSED),
    ({**PATIENT, "withdrawn": 1201}, REFUSED),
    ({**PATIENT, "hb_pre": 76}, {"max_prime_ml": 0, "units_to_target": 4, "low_hb_warning": "yes"}),
    ({**PATIENT, "hb_pre": 79}, {"max_prime_ml": 0}),  # 133 mL, which no circuit has
    ({**PATIENT, "weight": 110, "hb_pre": 165}, {"max_prime_ml": 4000, "cautious_prime_ml": 4000}),
    # Expected at 70.9 g/L. One unit lifts that to 76.9, two to 82.1 and three to 86.9; 83.3 is needed.
    (SMALL_WOMAN, {"units_to_target": 0, "cautious_units": 3, "low_hb_risk": "a real risk"}),
    *(
        (_with_chance(chance), {"p_below_target": chance, "low_hb_risk": grade, "low_hb_warning": warning,
                                "status": "check" if warning == "yes" else "ok"})
        for chance, grade, warning in [
            (0.01, "unlikely", "no"), (0.03, "possible", "no"), (0.199, "possible", "no"),
            (0.201, "a real risk", "yes"), (0.499, "a real risk", "yes"), (0.501, "likely", "yes"),
        ]
    ),
    ({**PATIENT, "hb_pre": None, "hct_pre": 39}, {"hb_cpb_age_g_l": _HB_AGE, "status": "ok"}),
    ({**PATIENT, "hct_pre": 41}, {"hb_cpb_age_g_l": _HB_AGE, "status": "ok"}),
    ({**PATIENT, "hct_pre": 25}, {"hb_cpb_age_g_l": _HB_AGE, "status": "check"}),
    ({**PATIENT, "hb_pre": None}, REFUSED),
    ({**PATIENT, "hb_pre": None, "hct_pre": 0.39}, REFUSED),
    (
        {**PATIENT, "other_fluid": 500, "withdrawn": 300, "rbc_units": 2},
        {"hb_cpb_age_g_l": (130 * 3.9 + 100) / (3.9 + 1.2 + 0.5 - 0.3 + 0.56)},
    ),
    (
        {**PATIENT, "cardioplegia": 1000, "ultrafiltration": 600},
        {"hb_cpb_age_g_l": 130 * 3900 / 5500, "max_prime_ml": 3900 * (130 / 76.4 - 1) - 400},
    ),
    ({**PATIENT, "ultrafiltration": 6000}, {"hb_cpb_age_g_l": 130, "status": "check"}),
    *(
        ({**PATIENT, "height": 200, "weight": 4 * bmi}, {"obesity_class": word})
        for bmi, word in [
            (18.49, "underweight"), (18.5, "normal"), (24.99, "normal"), (25, "obesity I"),
            (29.99, "obesity I"), (30, "obesity II"), (34.99, "obesity II"), (35, "obesity III"),
            (39.99, "obesity III"), (40, "obesity IV"),
        ]
    ),
]  # fmt: skip
CHILD = {"weight": 9, "hb_pre": 115, "prime": 180, "age": 1, "height": 75}
