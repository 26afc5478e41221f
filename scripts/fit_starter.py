"""`python -m scripts.fit_starter clinical_data.csv` refits the starter transfusion model on VitalDB."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from xlcalc.core.site import Site
from xlcalc.fitting.task import Request
from xlcalc.models import save_model
from xlcalc.stats.discrimination import auroc
from xlcalc.tasks.transfusion.calculator import STARTER
from xlcalc.tasks.transfusion.calculator.inputs import PROCEDURE, PROCEDURE_GROUP
from xlcalc.tasks.transfusion.calculator.ordering import SENSITIVITY
from xlcalc.tasks.transfusion.fitting.cohort import read_cohort
from xlcalc.tasks.transfusion.fitting.developing import Plan, develop
from xlcalc.tasks.transfusion.fitting.hybrid import LOGISTIC
from xlcalc.tasks.transfusion.report import described

CREDIT = "VitalDB: Lee et al., Sci Data 9:279 (2022), doi 10.13026/czw8-9p62. Licence CC BY 4.0."
REPEATS = 5

ORDER = (
    "specialty", "procedure_group", "procedure", "approach", "anaesthesia", "emergency", "asa",
    "age", "sex", "weight", "hb_pre", "platelets", "albumin",
)  # fmt: skip
RENAMED = {
    "opname": {"Lung sgmentectomy": "Lung segmentectomy", "subtotal colectomy": "Subtotal colectomy"},
    "ane_type": {"Sedationalgesia": "Sedation"},
}

# The inputs and these settings were chosen with all of the sample in view.
PLAN = Plan(
    replace(
        LOGISTIC,
        highest={"platelets": 200},
        fallbacks=(PROCEDURE.name, PROCEDURE_GROUP.name),
    ),
    choose=lambda data: dict.fromkeys(data.places, 1.0),
    seed=0,
    sensitivity=SENSITIVITY.value,
    site=Site(),
)

# A value for each of ORDER.
EXAMPLES = {
    "Made-up liver resection": (
        "General surgery", "Hepatic", "Hemihepatectomy", "Open", "General", "no", "2",
        67, "female", 64, 112, 170, 37,
    ),
    "Made-up cholecystectomy": (
        "General surgery", "Biliary/Pancreas", "Cholecystectomy", "Videoscopic", "General", "no", "1",
        44, "male", 78, 148, 250, 44,
    ),
    "Made-up liver transplant": (
        "General surgery", "Transplantation", "Liver transplantation", "Open", "General", "no", "3",
        58, "male", 70, 92, 60, 28,
    ),
    "A specialty that it never saw": (
        "Cardiac surgery", "Others", "Valve replacement", "Open", "General", "no", "3",
        71, "female", 66, 128, 210, 40,
    ),
}  # fmt: skip
LIMITS = (
    "This starter model comes from one hospital's non-cardiac surgery in adults. It has seen no orthopaedic "
    "and almost no obstetric surgery, and has not been tested at any other hospital.",
    "Set the local transfusion rate to recalibrate it. With your own history, `xlcalc fit transfusion` is "
    "better.",
    "It learnt from the procedure, approach and anaesthesia as recorded, which may differ from those "
    "planned.",
)


def read(source):
    """The cohort, with VitalDB's misspelt names put right."""
    cases = (source if isinstance(source, pd.DataFrame) else pd.read_csv(source)).replace(RENAMED)
    cohort, _ = read_cohort(Request(source=cases, outcome="intraop_rbc", patient="subjectid", features=ORDER))
    return replace(cohort, headers={})


def fit(source):
    cohort = read(source)
    repeats = [develop(cohort, replace(PLAN, seed=seed)) for seed in range(REPEATS)]
    model = repeats[0].model
    area = np.mean([auroc(cohort.data.y > 0, repeat.held_out["p_any"]) for repeat in repeats])
    return replace(
        model,
        name="Blood order: the VitalDB starter model",
        facts={
            **described(cohort),
            "Data": f"A sample, by patient, of {CREDIT} Only coefficients are kept.",
            "Validated by": f"{REPEATS} repeats of five folds by patient. Its inputs and settings were "
            "chosen on the same sample, which flatters the figure a little.",
        },
        validation={"AUROC for any red cells, out of fold": round(area, 3)},
        limits=LIMITS,
        extras={
            **model.extras,
            # One split's thresholds rest on its dozen lowest-risk transfused patients, so they are averaged.
            "thresholds": np.mean([repeat.model.numbers("thresholds") for repeat in repeats], axis=0).round(
                4
            ),
            "caution": "From one hospital's non-cardiac surgery (VitalDB). For red cells given in theatre.",
            "examples": list(EXAMPLES),
            **{f"example {name}": values for name, *values in zip(ORDER, *EXAMPLES.values(), strict=True)},
        },
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("--output", type=Path, default=STARTER)
    arguments = parser.parse_args()
    save_model(fit(arguments.source), arguments.output)
