"""The calculator around a transfusion model: the starter, or a hospital's own."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from xlcalc.core.calculator import Bars, Calculator, KnownAnswer
from xlcalc.core.inputs import Blank, Input, spelling_key
from xlcalc.core.operands import maximum
from xlcalc.core.steps import Check, Status, Step
from xlcalc.models import Model, wire
from xlcalc.models.as_calculator import described
from xlcalc.tasks.transfusion.calculator.estimates import HEADS, LARGE_UNITS, estimates
from xlcalc.tasks.transfusion.calculator.floors import as_number
from xlcalc.tasks.transfusion.calculator.inputs import (
    ANAESTHESIA,
    ANTIBODIES,
    APPROACH,
    EMERGENCY,
    HB,
    PLATELETS,
    PROCEDURE,
)
from xlcalc.tasks.transfusion.calculator.ordering import SENSITIVITY, ordering
from xlcalc.tasks.transfusion.calculator.orders import MINIMUM_ORDERS, SCREEN
from xlcalc.tasks.transfusion.calculator.recognising import Recognised, recognise

CITATION = (
    "Wang et al., Sci Rep 2022: the hybrid of Gaussian-process classification and regression. "
    "Neither its data nor its model is public."
)
LIMITS = (
    "Probabilities and units are for red cells given in theatre. They say nothing of transfusion on the "
    "ward.",
    "The model learns what a hospital did, which is not always what its patients needed.",
    "The order follows a risk. It knows nothing of anticoagulants, bleeding disorders, refusal of blood "
    "or how fast your blood bank can issue.",
)

# The safety rules ask for these, whether or not the model uses them.
_ALWAYS_ASKED = (EMERGENCY, HB, PLATELETS)


@dataclass(frozen=True, eq=False, kw_only=True)
class OrderCalculator(Calculator):
    fitted: Model

    def with_settings(self, values: Mapping[str, Any], site_name: str = "") -> Calculator:
        """Procedures that only the site's minimum orders name join the list to choose from."""
        listed = values.get(MINIMUM_ORDERS)
        if isinstance(listed, dict) and MINIMUM_ORDERS in self.tables:
            known = self.input(PROCEDURE.name).codes
            further = {key: name for name in listed if (key := spelling_key(name)) and key not in known}
            if further:
                logging.getLogger("xlcalc").info(
                    "The model does not list %s. Their minimum orders apply to rows spelt exactly so.",
                    ", ".join(f"“{name}”" for name in further.values()),
                )
                wider = described(from_model(self.fitted, list(further.values())), self.fitted)
                return Calculator.with_settings(replace(wider, settings=self.settings), values, site_name)
        return super().with_settings(values, site_name)


def from_model(model: Model, further_procedures: Sequence[str] = ()) -> Calculator:
    recognised = recognise(model, further_procedures)
    others = [declared for declared in model.inputs if declared.name not in recognised]
    features = {name: one.value for name, one in recognised.items()}
    wired = wire(replace(model, inputs=others), features, tuple(HEADS))
    asked = {w.name: recognised[w.name].asked if w.name in recognised else w for w in model.inputs}
    taken = {wanted.name for wanted in asked.values()}
    added = [_for_rules_alone(wanted) for wanted in _ALWAYS_ASKED if wanted.name not in taken]
    found = estimates(model, wired.values)
    sensitivity = replace(SENSITIVITY, value=SENSITIVITY.checked(model.number("sensitivity")))
    known = [*(one.asked for one in recognised.values()), *added]
    rules = ordering(model, known, asked, wired.values, found, sensitivity)
    sampled = as_number("sampled", rules.order >= SCREEN, "Need a sample")
    crossmatched = as_number("crossmatched", rules.order > SCREEN, "Need a crossmatch")
    headline = (found.p_any, found.p_4plus, found.expected_units, rules.order)
    recalibrated = Check(
        "recalibrated", abs(found.shift) > 0, "Recalibrated to the site's transfusion rate.", Status.OK
    )
    return OrderCalculator(
        fitted=model,
        name="transfusion",
        title="Red-cell use and blood order",
        purpose="Gives the chance of red cells in theatre, and the blood order, from what is known before.",
        inputs=(*asked.values(), ANTIBODIES, *added),
        outputs=(*headline, found.units_below_4, found.units_below_4_sd, found.predicted_units),
        headline=headline,
        checks=(*rules.checks, *_input_checks(recognised), *wired.checks, recalibrated),
        chart=Bars(
            "This patient's risk",
            "Chance in theatre (%)",
            (
                Step("p_any_pct", 100 * found.p_any, "Any red cells", "%"),
                Step("p_4plus_pct", 100 * found.p_4plus, f"{LARGE_UNITS} or more units", "%"),
                Step("threshold_pct", 100 * rules.threshold, "Type and screen from", "%"),
            ),
        ),
        shares=(sampled, crossmatched),
        totals=(
            Step("samples", sampled, "Samples to take"),
            Step("crossmatches", crossmatched, "Patients to crossmatch"),
            Step("units_crossmatched", maximum(0, rules.order - SCREEN), "Units to crossmatch"),
        ),
        sources=(CITATION,),
        limits=LIMITS,
        known_answers=_examples(model),
        caution=model.text("caution"),
    )


def _for_rules_alone(wanted: Input) -> Input:
    absent = f"Without {wanted.column}, every order is by default at least a type and screen."
    return replace(wanted, if_absent=absent)


def _input_checks(recognised: Mapping[str, Recognised]) -> Iterator[Check]:
    """For the known quantities that have no fuller note among the order rules."""
    ruled = {wanted.name for wanted in (PROCEDURE, *_ALWAYS_ASKED)}
    for wanted in (one.asked for one in recognised.values()):
        if wanted.blank is Blank.IMPUTE and wanted.name not in ruled:
            note = f"{wanted.label} is blank, so it was imputed."
            yield Check(f"model_imputed_{wanted.name}", ~wanted.given, note, Status.OK)
        if wanted.name in (APPROACH.name, ANAESTHESIA.name):
            note = f"The model does not know this {wanted.label.lower()}."
            yield Check(f"model_unseen_{wanted.name}", wanted.equals(0), note)


def _examples(model: Model) -> tuple[KnownAnswer, ...]:
    """Made-up patients, where the model file has a value of each input for each."""
    if "examples" not in model.extras:
        return ()
    keys = {wanted: f"example {wanted.name}" for wanted in model.inputs}
    columns = [model.texts(key) if w.choices else model.numbers(key).tolist() for w, key in keys.items()]
    return tuple(
        KnownAnswer(label, {wanted.name: value for wanted, value in zip(keys, values, strict=True)}, {})
        for label, *values in zip(model.texts("examples"), *columns, strict=False)
    )
