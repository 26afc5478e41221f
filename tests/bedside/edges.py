"""Worked values and band edges from the papers, for Python, the Excel functions and both engines.

Each case is (inputs, outputs), and None stands for an output that must be empty.
"""

PATIENT = {"weight": 65, "hb_pre": 130, "prime": 1200, "age": 70}
GLUCONATE = {"calcium_product": "gluconate-10"}
NO_DOSE = {"calcium_step_ml_h": None, "calcium_bolus_ml": None, "citrate_step_ml_h": None}
REPEAT = {**NO_DOSE, "calcium_advice": "repeat now", "citrate_advice": "review", "status": "check"}
REFUSED = {"status": "refused"}

_HB_80, _HB_AGE = 130 * 5200 / 6400, 130 * 3900 / 5100

BYPASS = [
    (
        {**PATIENT, "height": 170},
        {
            "hb_cpb_80_g_l": _HB_80,
            "hb_cpb_age_g_l": _HB_AGE,
            "hb_cpb_expected_g_l": _HB_AGE - 6.4,
            "hb_cpb_low_g_l": _HB_80 - 34.9,
            "hb_cpb_high_g_l": _HB_AGE + 13.9,
            "hct_cpb_80_pct": 3 * _HB_80 / 10,
            "hct_cpb_age_pct": 3 * _HB_AGE / 10,
            "max_prime_ml": 3900 * (130 / 76.4 - 1),
            "units_to_target": 0,
            "bsa_m2": 0.007184 * 170**0.725 * 65**0.425,
            "ideal_weight_kg": 22 * 1.7**2,
            "status": "ok",
        },
    ),
    (PATIENT, {"bsa_m2": None, "obesity_class": None, "low_hb_warning": "no", "status": "ok"}),
    ({**PATIENT, "age": 65}, {"hb_cpb_age_g_l": _HB_AGE}),
    ({**PATIENT, "age": 64.9}, {"hb_cpb_age_g_l": 130 * 4550 / 5750}),
    ({**PATIENT, "age": 18}, {"status": "ok"}),
    ({**PATIENT, "age": 17.9}, {**REFUSED, "hb_cpb_expected_g_l": None}),
    ({**PATIENT, "prime": 200}, {"status": "ok"}),
    ({**PATIENT, "prime": 199}, REFUSED),
    ({**PATIENT, "prime": 4000}, {"hb_cpb_low_g_l": 130 * 3900 / 7900 - 26.7, "status": "check"}),
    ({**PATIENT, "prime": 4001}, REFUSED),
    ({**PATIENT, "withdrawn": 1201}, REFUSED),
    ({**PATIENT, "hb_pre": 76}, {"max_prime_ml": 0, "units_to_target": 4, "low_hb_warning": "yes"}),
    # 131.125 × 4800 / 6000 − 34.9 is 70 exactly.
    ({**PATIENT, "weight": 60, "hb_pre": 131.125}, {"low_hb_warning": "no", "status": "ok"}),
    ({**PATIENT, "weight": 60, "hb_pre": 131.12}, {"low_hb_warning": "yes", "status": "check"}),
    (
        {**PATIENT, "other_fluid": 500, "withdrawn": 300, "rbc_units": 2},
        {"hb_cpb_age_g_l": (130 * 3.9 + 100) / (3.9 + 1.2 + 0.5 - 0.3 + 0.56)},
    ),
    *(
        ({**PATIENT, "height": 200, "weight": 4 * bmi}, {"obesity_class": word})
        for bmi, word in [
            (18.49, "underweight"), (18.5, "normal"), (24.99, "normal"), (25, "obesity I"),
            (29.99, "obesity I"), (30, "obesity II"), (34.99, "obesity II"), (35, "obesity III"),
            (39.99, "obesity III"), (40, "obesity IV"),
        ]
    ),
]  # fmt: skip

CITRATE = [
    *(
        ({"post_filter_ica": value}, {"post_filter_band": band, "citrate_advice": advice, **NO_DOSE})
        for value, band, advice in [
            (0.05, "under 0.25", "reduce"), (0.249, "under 0.25", "reduce"), (0.25, "0.25-0.35", "keep"),
            (0.35, "0.25-0.35", "keep"), (0.351, "0.35-0.5", "increase"), (0.5, "0.35-0.5", "increase"),
            (0.501, "over 0.5", "increase"),
        ]
    ),
    *(
        (
            {"systemic_ica": value, **GLUCONATE},
            {"calcium_advice": advice, "calcium_step_ml_h": step, "calcium_bolus_ml": bolus, "status": "ok"},
        )
        for value, advice, step, bolus in [
            (0.6, "increase", 1.5, 10), (0.894, "increase", 1.5, 10), (0.895, "increase", 0.8, 0),
            (0.9, "increase", 0.8, 0), (0.99, "increase", 0.8, 0), (0.994, "increase", 0.8, 0),
            (0.995, "keep", 0, 0), (1, "keep", 0, 0), (1.2, "keep", 0, 0), (1.204, "keep", 0, 0),
            (1.205, "reduce", -0.8, 0), (1.21, "reduce", -0.8, 0), (1.45, "reduce", -0.8, 0),
            (1.454, "reduce", -0.8, 0), (1.455, "reduce", -1.5, 0), (3, "reduce", -1.5, 0),
        ]
    ),
    ({"systemic_ica": 0.85}, {"calcium_advice": "increase", "citrate_advice": None, **NO_DOSE}),
    ({"systemic_ica": 0.85, "calcium_product": "chloride-10"}, {"calcium_advice": "increase", **NO_DOSE}),
    ({"total_ca": 2.35, "systemic_ica": 0.94}, {"calcium_ratio": 2.5, "accumulation_alert": "no"}),
    (
        {"total_ca": 2.351, "systemic_ica": 0.94, "post_filter_ica": 0.55, **GLUCONATE},
        {"accumulation_alert": "yes", "citrate_advice": "review", "calcium_step_ml_h": 0.8},
    ),
    ({"total_ca": 2.3, "post_filter_ica": 0.3}, {"calcium_ratio": None, "accumulation_alert": None}),
    ({"systemic_ica": 0.599, **GLUCONATE}, REPEAT),
    ({"systemic_ica": 0.05, **GLUCONATE}, REPEAT),
    ({"systemic_ica": 0.8, "post_filter_ica": 0.81, **GLUCONATE}, REPEAT),
    ({"total_ca": 1.1, "systemic_ica": 2.3, **GLUCONATE}, REPEAT),
    ({"total_ca": 0.5, "systemic_ica": 0.4}, {"calcium_ratio": 1.25}),
    ({"total_ca": 6, "systemic_ica": 3}, {"calcium_ratio": 2}),
    *(({"systemic_ica": value}, REFUSED) for value in (0.049, 3.01)),
    *(({"post_filter_ica": value}, REFUSED) for value in (0.049, 3.01)),
    *(({"total_ca": value, "systemic_ica": 1}, REFUSED) for value in (0.49, 6.01)),
    (GLUCONATE, REFUSED),
    *(
        ({"systemic_ica": 1.1, "hours_on_citrate": hours}, {"next_check_hours": every})
        for hours, every in [(0, 2), (7.9, 2), (8, 4), (23.9, 4), (24, 6), (500, 6)]
    ),
    ({"systemic_ica": 0.5, "hours_on_citrate": 30}, {"next_check_hours": 0}),
]  # fmt: skip

CASES = {"bypass": BYPASS, "citrate": CITRATE}

# Made up for the tests. They are nobody's protocol.
CITRATE_STEPS = [[0, 0.19, -20], [0.2, 0.4, 0], [0.41, 3, 15]]
CALCIUM_STEPS = [[0, 0.99, 0.5, 3], [1, 1.3, 0], [1.31, 3, -0.25]]
HEADERS = ("from_mmol_l", "to_mmol_l", "step_ml_h", "bolus_ml")

FAULTY_STEPS = {
    "gap between": [[0, 0.99, 1], [1.01, 3, 0]],
    "overlap": [[0, 1, 1], [1, 3, 0]],
    "out of order": [[1, 3, 0], [0, 0.99, 0]],
    "gap at one end; start at 0.05": [[0.9, 0.99, 1], [1, 3, 0]],
    "gap at one end": [[0, 0.99, 1], [1, 1.45, 0]],
    "ends below its start": [[0, 0.99, 1], [1, 0.5, 0], [0.51, 3, 0]],
    "2 decimals": [[0, 0.995, 1], [1.005, 3, 0]],
    "wrong way": [[0, 0.99, -1], [1, 3, 1]],
    "bolus is negative": [[0, 0.99, 1, -10], [1, 3, 0]],
    "a number for": [[0, 0.99], [1, 3, 0]],
}


def entries(rows):
    """As a site file gives them."""
    return [dict(zip(HEADERS, row, strict=False)) for row in rows]


def mismatches(expected, found):
    """The outputs that differ, where `found(name)` gives a number, a word, None or NaN."""

    def same(want, got):
        if want is None:
            return got is None or got != got
        return got == want if isinstance(want, str) else got is not None and abs(got - want) < 1e-8

    return {name: (want, found(name)) for name, want in expected.items() if not same(want, found(name))}
