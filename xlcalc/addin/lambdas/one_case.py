"""The LAMBDAs that work out one case from its screened inputs."""

import numpy as np

from xlcalc.addin.functions.generated import Recipe, inputs_under
from xlcalc.addin.lambdas.syntax import VALUE_ERROR, Names, any_of, call, lambda_, let, literal, local
from xlcalc.core.constants import Constant, TableColumn, TableRow
from xlcalc.core.formula import Printer, quoted
from xlcalc.core.inputs import Input
from xlcalc.core.operands import Operand, walk
from xlcalc.core.screening import tolerates_missing
from xlcalc.core.site import Site
from xlcalc.core.steps import Block, Check, Output, Status, Step
from xlcalc.sheets.calculator.screening import NONE, NOT_USED

BOTH = 3  # the notes LAMBDA gives the status, the notes, or both

_WHICH, _ENTRY, _LABEL = map(local, ("which", "entry", "label"))


class OneCase:
    """Each LAMBDA takes the place of the result that is wanted, then the recipe's inputs."""

    def __init__(self, names: Names, recipe: Recipe, site: Site) -> None:
        self._names, self._recipe = names, recipe
        self._calculator = site.applied_to(recipe.calculator)
        self._printer = Printer(self._reference)

    def values(self) -> str:
        body = call("CHOOSE", _WHICH, *map(self._result, self._recipe.steps))
        for check in self._checks(Status.REFUSED):
            body = f"IF({self._holds(check)},{VALUE_ERROR},{body})"
        return self._defined(
            f"{self._recipe.name.lower()}_case", f"IF({self._unusable()},{VALUE_ERROR},{body})"
        )

    def notes(self) -> str:
        cells, refusals, doubts = map(local, ("cell_notes", "refusals", "doubts"))
        refused, flagged, ok = (literal(status.word) for status in (Status.REFUSED, Status.CHECK, Status.OK))
        status, remarks = f'IF({doubts}="",{ok},{flagged})', self._raised(Status.OK)
        body = let({doubts: self._raised(Status.CHECK)}, self._report(status, f"{cells}&{doubts}&{remarks}"))
        body = f'IF({refusals}="",{body},{self._report(refused, f"{cells}&{refusals}")})'
        body = let({refusals: self._raised(Status.REFUSED)}, body)
        body = f"IF({self._unusable()},{self._report(refused, cells)},{body})"
        return self._defined(f"{self._recipe.stem}_notes_case", let({cells: self._cell_notes()}, body))

    def _defined(self, name: str, body: str) -> str:
        return self._names.part(name, lambda_([_WHICH, *map(self._reference, self._recipe.inputs)], body))

    def _checks(self, status: Status) -> list[Check]:
        return [check for check in self._recipe.checks if check.status is status]

    def _own_lambda(self, name: str, root: Operand, body: str) -> str:
        """A call that works out `body` from the inputs under `root`."""
        parameters = [self._reference(wanted) for wanted in self._inputs(root)]
        return self._names.staged(f"{self._recipe.stem}_{name}", parameters, self._steps(root), body)

    def _inputs(self, root: Operand) -> list[Input]:
        used = inputs_under(root)
        return [wanted for wanted in self._recipe.inputs if wanted in used]

    def _holds(self, check: Check) -> str:
        return self._own_lambda(f"if_{check.name}", check.when, self._printer.text(check.when))

    def _unusable(self) -> str:
        return any_of(
            f"ISTEXT({entry})"
            if wanted in self._recipe.required
            else f"AND(ISTEXT({entry}),{entry}<>{literal(NONE)},{entry}<>{literal(NOT_USED)})"
            for wanted in self._recipe.inputs
            for entry in [self._reference(wanted)]
        )

    def _result(self, step: Step) -> str:
        return self._own_lambda(f"get_{step.name}", step, self._shown(step))

    def _shown(self, step: Step) -> str:
        value = shown = self._reference(step)
        if isinstance(step, Output) and step.choices:
            shown = call("CHOOSE", value, *map(quoted, step.choices))
        # The printer knows whether a step can be missing.
        if self._printer.text(step.given) == "TRUE":
            return shown
        optional = filter(tolerates_missing, self._inputs(step))
        spoilt = any_of(f"{self._reference(wanted)}={literal(NOT_USED)}" for wanted in optional)
        return f'IF(ISNUMBER({value}),{shown},IF({spoilt},NA(),""))'

    def _cell_notes(self) -> str:
        note = f'IF(OR(ISNUMBER({_ENTRY}),{_ENTRY}={literal(NONE)}),"",{_LABEL}&" "&{_ENTRY}&". ")'
        name = self._names.part("cell_note", lambda_([_LABEL, _ENTRY], note))
        return "&".join(call(name, quoted(w.label), self._reference(w)) for w in self._recipe.inputs)

    def _raised(self, status: Status) -> str:
        def note(check: Check) -> str:
            return self._names.constant(f"{self._recipe.stem}_note_{check.name}", quoted(f"{check.note} "))

        return "&".join(f'IF({self._holds(c)},{note(c)},"")' for c in self._checks(status)) or '""'

    def _report(self, status: str, notes: str) -> str:
        word, text = local("status"), local("notes")
        both = f'IF({text}="",{word},{word}&": "&TRIM({text}))'
        report = lambda_([_WHICH, word, text], call("CHOOSE", _WHICH, word, f"TRIM({text})", both))
        return call(self._names.part("report", report), _WHICH, status, notes)

    def _steps(self, root: Operand) -> dict[str, str]:
        formulas = {}
        for operand in walk([root]):
            if isinstance(operand, Step):
                formulas[self._reference(operand)] = self._printer.step(operand)
            elif isinstance(operand, Block):
                formulas[self._reference(operand)] = call(
                    "_xlfn.HSTACK", *map(self._reference, operand.steps)
                )
        return formulas

    def _reference(self, operand: Operand) -> str:
        stem, calculator = self._recipe.stem, self._calculator
        match operand:
            case Input() if operand not in self._recipe.inputs:
                return literal(NONE)
            case Input():
                return local(f"{operand.name}_")
            case Step():
                return local(operand.name)
            case Constant():
                value = operand.number(calculator.value_of(operand))
                return self._names.constant(f"{stem}_{operand.name}", literal(value))
            case TableColumn() | TableRow():
                return self._table_part(operand)
            case Block():
                return local(f"{operand.steps[0].name}_block")
        raise TypeError(f"Not an operand: {operand!r}")

    def _table_part(self, part: TableColumn | TableRow) -> str:
        rows = np.asarray(self._calculator.value_of(part.table), float)
        name = f"{self._recipe.stem}_{part.table.name}"
        if isinstance(part, TableRow):
            return self._names.array(f"{name}_row_{part.index + 1}", rows[part.index], across=True)
        return self._names.array(f"{name}_column_{part.index + 1}", rows[:, part.index])
