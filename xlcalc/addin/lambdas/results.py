"""A function's table of results, from its screened inputs."""

from collections.abc import Mapping

from xlcalc.addin.functions.generated import FunctionRecipe, Kind
from xlcalc.addin.lambdas.columns import MISSING, ZEROS, ColumnPrinter
from xlcalc.addin.lambdas.syntax import VALUE_ERROR, LambdaNames, call, lambda_, literal, local
from xlcalc.core.calculator import Calculator, inputs_under
from xlcalc.core.formula import quoted
from xlcalc.core.inputs import Input
from xlcalc.core.screening import tolerates_missing
from xlcalc.core.steps import Check, Output, Status, Step
from xlcalc.sheets.calculator.screening import NONE, NOT_USED, screened_value

CASES = local("cases_")

_ENTRY, _LABEL, _BLANK = map(local, ("entry", "label", "blank"))


class ResultTable:
    """`values` holds the LET names so far, and gains the rest. `entries` are the screened inputs' names."""

    def __init__(
        self,
        names: LambdaNames,
        recipe: FunctionRecipe,
        calculator: Calculator,
        entries: Mapping[Input, str],
        values: dict[str, str],
    ) -> None:
        self._names, self._recipe, self._entries = names, recipe, entries
        roots = [*recipe.steps, *(check.when for check in recipe.checks)]
        self._printer = printer = ColumnPrinter(names, recipe.stem, calculator, roots, values)
        values[ZEROS] = f"_xlfn.SEQUENCE({CASES})*0"
        for wanted, entry in entries.items():
            printer.texts[wanted] = printer.named(f"IFERROR({entry}*1,{MISSING})", f"{wanted.name}_")
        self._unusable = printer.named(printer.joined("+", map(self._stops, entries), "0"), "unusable_")
        refusals = printer.joined("+", (printer.text(c.when) for c in self._checks(Status.REFUSED)), "0")
        # The IF keeps out the errors of a case that has no numbers.
        self._refused = printer.named(f"IF({self._unusable},1,{refusals})", "refused_")
        all_blank = printer.joined("*", map(self._blank, entries), "1")
        self._empty = printer.named(f"{ZEROS}+{all_blank}", "empty_")

    def formula(self) -> str:
        """A row for each case."""
        recipe, printer = self._recipe, self._printer
        columns = [f"IF({self._refused},{VALUE_ERROR},{self._shown(step)})" for step in recipe.steps]
        if recipe.kind in (Kind.ALL, Kind.NOTES):
            status, notes = self._status_and_notes()
            both = f'{status}&IF({notes}="","",": ")&{notes}'
            columns += [status, notes] if recipe.kind is Kind.ALL else [both]
        columns = [printer.named(f'IF({self._empty},"",{column})') for column in columns]
        table = call("_xlfn.HSTACK", *columns) if len(columns) > 1 else columns[0]
        if recipe.headed:
            headers = self._names.array(f"{recipe.name.lower()}_headers", recipe.headers, across=True)
            return call("_xlfn.VSTACK", headers, table)
        return table

    def _stops(self, wanted: Input) -> str:
        entry = self._entries[wanted]
        faulty = f"({entry}<>{literal(NONE)})*({entry}<>{literal(NOT_USED)})"
        without_number = 1 if wanted in self._recipe.required else faulty
        return f"_xlfn.IFNA({self._printer.texts[wanted]}*0,{without_number})"

    def _blank(self, wanted: Input) -> str:
        """A single value that serves several cases does not make an empty row a case."""
        blank = lambda_([_ENTRY, _BLANK, CASES], f"IF(ROWS({_ENTRY})<{CASES},1,({_ENTRY}={_BLANK})*1)")
        word = literal(screened_value(wanted, None, 1))
        return call(self._names.part("is_blank", blank), self._entries[wanted], word, CASES)

    def _shown(self, step: Step) -> str:
        printer = self._printer
        shown = printer.text(step)
        if isinstance(step, Output) and step.choices:
            words = (
                self._names.constant(f"{self._recipe.stem}_{step.name}_word_{place}", quoted(word))
                for place, word in enumerate(step.choices, start=1)
            )
            shown = call("CHOOSE", shown, *words)
        used = inputs_under(step)
        optional = (entry for w, entry in self._entries.items() if w in used and tolerates_missing(w))
        spoilt = printer.joined("+", (f"({entry}={literal(NOT_USED)})" for entry in optional), "0")
        return f'_xlfn.IFNA({shown},IF({spoilt},{MISSING},""))'

    def _checks(self, status: Status) -> list[Check]:
        return [check for check in self._recipe.checks if check.status is status]

    def _status_and_notes(self) -> tuple[str, str]:
        printer = self._printer
        refusals, doubts, remarks = (
            printer.named(self._raised(status)) for status in (Status.REFUSED, Status.CHECK, Status.OK)
        )
        refused, flagged, ok = (literal(status.word) for status in (Status.REFUSED, Status.CHECK, Status.OK))
        checks = f'IF({self._unusable},"",IF({self._refused},{refusals},{doubts}&{remarks}))'
        return (
            printer.named(f'IF({self._refused},{refused},IF({doubts}="",{ok},{flagged}))', "status_"),
            printer.named(f"TRIM({self._cell_notes()}&{checks})", "notes_"),
        )

    def _cell_notes(self) -> str:
        note = f'IF(IFERROR({_ENTRY}*0=0,{_ENTRY}={literal(NONE)}),"",{_LABEL}&" "&{_ENTRY}&". ")'
        name = self._names.part("cell_note", lambda_([_LABEL, _ENTRY], note))
        each = (call(name, quoted(wanted.label), entry) for wanted, entry in self._entries.items())
        return self._printer.joined("&", each, '""')

    def _raised(self, status: Status) -> str:
        def note(check: Check) -> str:
            text = self._names.constant(f"{self._recipe.stem}_note_{check.name}", quoted(f"{check.note} "))
            return f'IF({self._printer.text(check.when)},{text},"")'

        return self._printer.joined("&", map(note, self._checks(status)), '""')
