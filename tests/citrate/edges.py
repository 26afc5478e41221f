"""Worked values and band edges from the paper, for Python, the Excel functions and both engines.

Each case is (inputs, outputs), and None stands for an output that must be empty.
"""

GLUCONATE = {"calcium_product": "gluconate-10"}
NO_DOSE = {"calcium_step_ml_h": None, "calcium_bolus_ml": None, "citrate_step_ml_h": None}
REPEAT = {**NO_DOSE, "calcium_advice": "repeat now", "citrate_advice": "review", "status": "check"}
GAS = {"systemic_ica": 1.1, "post_filter_ica": 0.45}
CALL = "call the doctor"
REFUSED = {"status": "refused"}

CASES = [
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
            {
                "calcium_advice": advice, "calcium_step_ml_h": step, "calcium_bolus_ml": bolus,
                "status": "ok" if 0.8 <= value <= 1.5 else "check",
            },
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
    *(
        (
            {"systemic_ica": value, "post_filter_ica": 0.45, "hours_on_citrate": 30, "earlier_alert": "no"},
            {"action": action, "citrate_advice": advice, "next_check_hours": hours, "status": status},
        )
        for value, action, advice, hours, status in [
            (0.65, CALL, "review", 1, "check"), (0.799, CALL, "review", 1, "check"),
            (0.8, None, "review", 1, "check"), (0.894, None, "review", 1, "check"),
            (0.895, None, "increase", 6, "ok"), (1.5, None, "increase", 6, "ok"),
            (1.501, CALL, "increase", 1, "check"), (2.4, CALL, "increase", 1, "check"),
        ]
    ),
    ({"systemic_ica": 0.85, "post_filter_ica": 0.2}, {"citrate_advice": "reduce", "next_check_hours": 1}),
    ({"total_ca": 2.9, "systemic_ica": 1.1, "hours_on_citrate": 30}, {"next_check_hours": 1}),
    (GAS, {"citrate_advice": "increase", "action": "rule out an earlier alert", "status": "check"}),
    ({**GAS, "earlier_alert": "no"}, {"citrate_advice": "increase", "action": None, "status": "ok"}),
    ({**GAS, "earlier_alert": "yes"}, {"accumulation_alert": "yes", "citrate_advice": "review"}),
    ({**GAS, "earlier_alert": "yes", "total_ca": 2.2}, {"citrate_advice": "increase", "status": "ok"}),
    ({"systemic_ica": 0.95, "calcium_rate": 8, **GLUCONATE}, {"calcium_new_ml_h": 8.8, "status": "ok"}),
    ({"systemic_ica": 0.95, "calcium_rate": 8}, {"calcium_new_ml_h": None}),
    ({"systemic_ica": 1.3, "calcium_rate": 0.8, **GLUCONATE}, {"calcium_new_ml_h": None, "status": "check"}),
    ({"post_filter_ica": 0.2, "citrate": 200}, {"citrate_new_ml_h": None}),
]  # fmt: skip

# Made up for the tests. They are nobody's protocol.
CITRATE_STEPS = [[0, 0.19, -20], [0.2, 0.4, 0], [0.41, 3, 15]]
CALCIUM_STEPS = [[0, 0.99, 0.5, 3], [1, 1.3, 0], [1.31, 3, -0.25]]
PER_CENT_STEPS = [[0, 0.99, None, None, 25], [1, 1.3, 0], [1.31, 3, None, None, -10]]
HEADERS = ("from_mmol_l", "to_mmol_l", "step_ml_h", "bolus_ml", "step_pct")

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
    "one step": [[0, 0.99, 1, None, 10], [1, 3, 0]],
    "100 per cent": [[0, 0.99, 1], [1, 3, None, None, -101]],
    "run the wrong way": [[0, 0.99, None, None, -10], [1, 3, 1]],
}


def entries(rows):
    """As a site file gives them."""
    return [{key: cell for key, cell in zip(HEADERS, row, strict=False) if cell is not None} for row in rows]


def mismatches(expected, found):
    """The outputs that differ, where `found(name)` gives a number, a word, None or NaN."""

    def same(want, got):
        if want is None:
            return got is None or got != got
        return got == want if isinstance(want, str) else got is not None and abs(got - want) < 1e-8

    return {name: (want, found(name)) for name, want in expected.items() if not same(want, found(name))}
