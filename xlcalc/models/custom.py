"""The calculator of a user's own pipeline: its declared inputs in, its heads out."""

from xlcalc.core.calculator import Calculator, Interval
from xlcalc.core.steps import Output
from xlcalc.models import Model, refused_without, wire
from xlcalc.models.building import Identifiers
from xlcalc.models.validity import require

TASK = "custom"
MOST_OUTPUTS = 100


def from_model(model: Model) -> Calculator:
    """`extras` holds the outputs' `labels` and `unit`, their `decimals`, and their `kind`."""
    wired = wire(model, {})
    labels, kind, decimals = model.texts("labels"), model.text("kind"), model.number("decimals")
    require(
        wired.inputs
        and len(labels) == len(model.heads) <= MOST_OUTPUTS
        and decimals in range(16)
        and (kind in ("numbers", "probabilities") or (kind == "interval" and len(labels) == 3)),
        f"This is not a usable model: it needs an input and 1 to {MOST_OUTPUTS} described outputs.",
    )
    names = Identifiers(["status", "notes", *(wanted.name for wanted in wired.inputs)])
    outputs = tuple(
        Output(
            # The model's own steps are all called model_...
            names.make(f"the {head}" if Identifiers().make(head).startswith("model") else head),
            wired.values[head],
            label,
            model.text("unit"),
            decimals=int(decimals),
            percent=kind == "probabilities",
            equation=f"{model.family}, with the numbers under Settings and Tables",
        )
        for head, label in zip(model.heads, labels, strict=True)
    )
    return Calculator(
        name=TASK,
        title=model.name or "Fitted model",
        purpose=f"A fitted model ({model.family}), written out as cell formulas.",
        inputs=wired.inputs,
        outputs=outputs,
        headline=outputs[:1] if kind == "interval" else outputs,
        interval=Interval(outputs[1], outputs[2], model.text("interval")) if kind == "interval" else None,
        checks=(refused_without(*outputs), *wired.checks),
    )
