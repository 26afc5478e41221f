"""A simulated hospital's operations, with red cells given in theatre.

Every rate and effect here is made up, so a model's scores on these cases say nothing about patients.
It holds columns that are no features, as a real export does: identifiers, the order placed, the blood lost.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

ROWS = 3000

# Specialty, group and procedure as the starter model spells them; caseload; log odds; share done open;
# units that the made-up hospital crossmatches.
_PROCEDURES = pd.DataFrame(
    [
        ("General surgery", "Biliary/Pancreas", "Cholecystectomy", 14, -5.4, 0.1, 0),
        ("General surgery", "Biliary/Pancreas", "Distal pancreatectomy", 5, -1.5, 0.9, 2),
        ("General surgery", "Breast", "Breast-conserving surgery", 10, -6.5, 1, 0),
        ("General surgery", "Colorectal", "Hemicolectomy", 10, -3.2, 0.3, 0),
        ("General surgery", "Colorectal", "Low anterior resection", 7, -2.9, 0.3, 2),
        ("General surgery", "Hepatic", "Hemihepatectomy", 4, -1.5, 0.8, 4),
        ("General surgery", "Others", "Exploratory laparotomy", 6, -2.0, 1, 2),
        ("General surgery", "Others", "Hernia repair", 9, -6.2, 0.6, 0),
        ("General surgery", "Stomach", "Distal gastrectomy", 7, -3.0, 0.3, 2),
        ("General surgery", "Thyroid", "Total thyroidectomy", 7, -6.5, 0.9, 0),
        ("General surgery", "Transplantation", "Kidney transplantation", 4, -2.4, 1, 2),
        ("General surgery", "Transplantation", "Liver transplantation", 3, 0.6, 1, 10),
        ("Thoracic surgery", "Major resection", "Lung lobectomy", 9, -2.8, 0.2, 2),
        ("Urology", "Major resection", "Radical prostatectomy", 5, -3.3, 0.2, 0),
    ],
    columns=["specialty", "procedure_group", "procedure", "caseload", "log_odds", "open", "crossmatched"],
)  # fmt: skip


def simulate(rows: int = ROWS, seed: int = 0) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    booked = _PROCEDURES.sample(
        rows, replace=True, weights="caseload", random_state=random, ignore_index=True
    )
    frailty = random.normal(0, 1, rows) + 0.2 * (booked["log_odds"].to_numpy() + 4)
    male = (random.random(rows) < 0.55) & (booked["procedure_group"] != "Breast")
    male = (male | (booked["specialty"] == "Urology")).to_numpy()
    is_open = random.random(rows) < booked["open"].to_numpy()
    emergency = random.random(rows) < expit(frailty / 2 - 2.4)
    asa = np.digitize(frailty + random.normal(0, 0.7, rows), [-0.8, 1.1, 2.7]) + 1
    hb = (np.where(male, 138, 125) - 9 * frailty + random.normal(0, 13, rows)).clip(60, 185).round()
    platelets = (240 * random.lognormal(-0.08 * frailty, 0.33)).clip(15, 900).round()
    albumin = (41 - 2.8 * frailty + random.normal(0, 3.4, rows)).clip(15, 54).round()
    log_odds = (
        booked["log_odds"].to_numpy()
        + 0.05 * (125 - hb).clip(-15)
        + 0.012 * (150 - platelets).clip(0)
        + 0.05 * (40 - albumin)
        + 0.3 * (asa - 2)
        + 0.7 * emergency
        + 0.9 * (is_open - 1)
    )
    transfused = random.random(rows) < expit(log_odds)
    units = transfused * random.geometric(1 / (1.7 + 3 * expit(log_odds - 1))).clip(max=40)

    def sometimes_blank(values: np.ndarray, share: float) -> pd.Series:
        return pd.Series(values, dtype="Int64").mask(random.random(rows) < share)

    # One operation in twenty is on the patient of the row before.
    patient = np.cumsum((random.random(rows) > 0.05) | (np.diff(male, prepend=~male[:1]) != 0))
    age = (60 + 5 * frailty + random.normal(0, 12, rows)).clip(18, 95).round().astype(int)
    return pd.DataFrame(
        {
            "case": [f"SIM-{number:05d}" for number in range(1, rows + 1)],
            "patient": [f"SIM-P{number:05d}" for number in patient],
            "surgery_date": np.datetime64("2025-01-01") + np.sort(random.integers(0, 730, rows)),
            **booked[["specialty", "procedure_group", "procedure"]],
            "approach": np.where(is_open, "Open", "Videoscopic"),
            "anaesthesia": np.where(
                (booked["procedure"] == "Hernia repair") & is_open & (asa > 1), "Spinal", "General"
            ),
            "emergency": np.where(emergency, "yes", "no"),
            "asa": asa,
            "age": age[np.searchsorted(patient, patient)],
            "sex": np.where(male, "M", "F"),
            "weight_kg": (np.where(male, 72, 60) * random.lognormal(0, 0.16, rows)).round(1),
            "hb_pre_g_l": sometimes_blank(hb, 0.02),
            "platelets_per_nl": sometimes_blank(platelets, 0.02),
            "albumin_g_l": sometimes_blank(albumin, 0.08),
            "antibodies": np.where(random.random(rows) < 0.01, "yes", "no"),
            "crossmatched_units": booked["crossmatched"],
            "theatre_loss_ml": (
                (random.lognormal(6.6 + 0.5 * booked["log_odds"], 0.6) + 350 * units) / 10
            ).round().astype(int) * 10,
            "rbc_units": units,
            "simulated": "yes",
        }
    )  # fmt: skip
