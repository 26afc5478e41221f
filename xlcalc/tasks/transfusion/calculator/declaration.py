"""The calculator around a transfusion model: the starter, or a hospital's own."""

from dataclasses import replace

from xlcalc.core.calculator import Bars, Calculator, KnownAnswer
from xlcalc.core.operands import where
from xlcalc.core.steps import Check, Status, Step
from xlcalc.models import Model, wire
from xlcalc.tasks.transfusion.calculator.estimates import HEADS, LARGE_UNITS, estimates
from xlcalc.tasks.transfusion.calculator.inputs import ANTIBODIES, HB, PROCEDURE, PROCEDURE_GROUP, SPECIALTY
from xlcalc.tasks.transfusion.calculator.ordering import SCREEN, SENSITIVITY, ordering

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

# The order rules have their own, fuller notes for these.
_REPLACED_CHECKS = {
    *(f"model_unseen_{role.name}" for role in (SPECIALTY, PROCEDURE_GROUP, PROCEDURE)),
    *(f"model_imputed_{role.name}" for role in (PROCEDURE, HB)),
}


def from_model(model: Model) -> Calculator:
    wired = wire(model, {}, tuple(HEADS))
    found = estimates(model, wired.values)
    sensitivity = replace(SENSITIVITY, value=SENSITIVITY.checked(model.number("sensitivity")))
    rules = ordering(model, {wanted.name: wanted for wanted in wired.inputs}, found, sensitivity)
    headline = (found.p_any, found.p_4plus, found.expected_units, rules.order)
    recalibrated = Check(
        "recalibrated", abs(found.shift) > 0, "Recalibrated to the site's transfusion rate.", Status.OK
    )
    return Calculator(
        name="transfusion",
        title="Red-cell use and blood order",
        purpose="Estimates the chance of red cells in theatre from what is known before surgery, "
        "and marks each case no sample, type and screen, or crossmatch.",
        inputs=(*wired.inputs, ANTIBODIES),
        outputs=(*headline, found.units_below_4, found.units_below_4_sd),
        headline=headline,
        checks=(
            *rules.checks,
            *(check for check in wired.checks if check.name not in _REPLACED_CHECKS),
            recalibrated,
        ),
        chart=Bars(
            "This patient's risk",
            "Chance in theatre (%)",
            (
                Step("p_any_pct", 100 * found.p_any, "Any red cells", "%"),
                Step("p_4plus_pct", 100 * found.p_4plus, f"{LARGE_UNITS} or more units", "%"),
                Step("threshold_pct", 100 * rules.threshold, "Type and screen from", "%"),
            ),
        ),
        shares=(
            Step("sampled", where(rules.order >= SCREEN, 1, 0), "Need a sample"),
            Step("crossmatched", where(rules.order > SCREEN, 1, 0), "Need a crossmatch"),
        ),
        sources=(CITATION,),
        limits=LIMITS,
        known_answers=_examples(model),
        caution=model.text("caution"),
    )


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
