"""The worked cases, calculated by hand from the published equations.

The woman's Hb falls by 3 g/L more than a fifth, which is 11.8 g: her donors' limits of 51.3 and 139.8 g move
by 0.7 and 1.65 times that, and by another fifth of the 100 g in two units.
"""

OUTPUTS = (
    "blood_volume_ml", "hb_loss_g", "hb_loss_low_g", "hb_loss_high_g", "hb_balance_g",
    "meunier_ml", "mercuriali_rbc_ml", "gross_ml", "bourke_ml", "ward_ml",
)  # fmt: skip
MAN = {"sex": "M", "height_cm": 180, "weight_kg": 80, "hb_pre_g_l": 150, "hb_post_g_l": 120}
WOMAN = {"sex": "F", "height_cm": 165, "weight_kg": 65, "hb_pre_g_l": 135, "hb_post_g_l": 105}
CASES = [
    (MAN | {"hct_pre_pct": 45, "hct_post_pct": 36}, "ok",
     (5319.1, 134.8, 90.5, 179.0, 159.6, 1329.8, 478.7, 1182.0, 1242.3, 1186.9)),
    (WOMAN, "ok", (3933.1, 95.5, 43.0, 159.2, 118.0, 1123.8, 338.6, 983.3, 899.3, 988.5)),
    (WOMAN | {"rbc_units": 2}, "check",
     (3933.1, 195.5, 123.0, 279.2, 218.0, 1957.1, 625.6, 1816.6, 1732.6, 1821.8)),
    (MAN | {"hb_post_g_l": 150}, "check", (5319.1, 61.8, 0, 106.0, 0, 0, 0, 0, 0, 0)),
]  # fmt: skip
