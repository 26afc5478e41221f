"""Asking the same equations what they would give if one operand were another."""

from collections.abc import Sequence

from xlcalc.core.operands import Call, Operand, walk
from xlcalc.core.steps import Block, Step


def substituted(roots: Sequence[Operand], old: Operand, new: Operand, tag: str, label: str) -> list[Operand]:
    """A copy of each root. Only steps that depend on `old` get new cells, named by `tag` and `label`."""
    copies: dict[Operand, Operand] = {old: new}

    def copied(step: Step, value: Operand) -> Step:
        return Step(f"{step.name}_{tag}", value, f"{step.label}, {label}", step.unit)

    for operand in walk(roots):
        if operand is old or not any(arg in copies for arg in operand.args):
            continue
        args = [copies.get(arg, arg) for arg in operand.args]
        if isinstance(operand, Block):
            # A block's cells are neighbours, so its unchanged steps need cells of their own too.
            pairs = zip(operand.steps, args, strict=True)
            copies[operand] = Block(
                [
                    arg if arg is not step and isinstance(arg, Step) else copied(step, arg)
                    for step, arg in pairs
                ]
            )
        elif isinstance(operand, Step):
            copies[operand] = copied(operand, args[0])
        elif isinstance(operand, Call):
            copies[operand] = Call(operand.operation, *args)
    return [copies.get(root, root) for root in roots]
