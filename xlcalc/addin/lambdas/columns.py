"""Printing operands as formulas that work out a whole column of cases at once.

A value is a column, or one value that serves every case. A missing one is #N/A, which arithmetic passes on
as NumPy does NaN. No other error is caught, so a damaged name shows.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from xlcalc.addin.lambdas.syntax import LambdaNames, call, lambda_, literal, local
from xlcalc.core.calculator import Calculator
from xlcalc.core.constants import Constant, TableColumn, TableRow
from xlcalc.core.operands import Call, Literal, Operand, walk
from xlcalc.core.operations import ATOM, LIMIT_DECIMALS, OPERATIONS
from xlcalc.core.steps import Block, Step

MISSING = "NA()"
ZEROS = local("zeros_")  # one for each case

_LONGEST_TEXT = 400  # a longer one gets a name, which bounds each formula's length and nesting
_FIRST, _SECOND = local("one_"), local("other_")
# These work on each element of a column, in Excel and in IronCalc. Others go case by case, through MAP.
_AS_IN_A_CELL = ("where", "abs", "ln", "exp", "sqrt", "floor")
_ON_COLUMNS = {
    "and": "({}*{})",
    "or": "({}+{}>0)",
    "not": "({}*1=0)",
    "given": "_xlfn.IFNA({}*0=0,FALSE)",
    "or_else": "_xlfn.IFNA({},{})",
    # Not 0.5: INT looks at 15 digits only, and would round a large whole number up.
    "settle": f"(INT({{}}*1E{LIMIT_DECIMALS}+0.49)/1E{LIMIT_DECIMALS})",
}
_CHOOSING = {"min": "<", "max": ">"}
# Both sides of an IF are worked out, so a row may be out of range. Row 0 would give the whole table.
_IN_A_CASE = {"pick": "INDEX({0},MAX(1,MIN(ROWS({0}),{1})))"}


class ColumnPrinter:
    """Gathers in `values` the LET names that its formulas use, each after those that it needs."""

    def __init__(
        self,
        names: LambdaNames,
        stem: str,
        calculator: Calculator,
        roots: Sequence[Operand],
        values: dict[str, str],
    ) -> None:
        self._names, self._stem, self._calculator = names, stem, calculator
        self._uses = Counter([*roots, *(arg for operand in walk(roots) for arg in operand.args)])
        self.values = values
        self.texts: dict[Operand, str] = {}  # an input that is not entered here is missing

    def text(self, root: Operand) -> str:
        for operand in walk([root]):
            if operand not in self.texts:
                self.texts[operand] = self._printed(operand)
        return self.texts[root]

    def named(self, formula: str, name: str = "") -> str:
        name = local(name or f"part_{len(self.values) + 1}_")
        self.values[name] = formula
        return name

    def joined(self, symbol: str, texts: Iterable[str], if_none: str) -> str:
        """However many there are."""
        whole = ""
        for text in texts:
            whole = self._short(f"({whole}{symbol}{text})") if whole else text
        return whole or if_none

    def _short(self, text: str) -> str:
        return self.named(text) if len(text) > _LONGEST_TEXT else text

    def _printed(self, operand: Operand) -> str:
        match operand:
            case Literal() if not np.isnan(operand.value):
                return f"({literal(operand.value)})" if operand.value < 0 else literal(operand.value)
            case Constant():
                value = operand.number(self._calculator.value_of(operand))
                return self._names.constant(f"{self._stem}_{operand.name}", literal(value))
            case TableColumn() | TableRow():
                return self._table_part(operand)
            case Step():
                return self.named(self.texts[operand.args[0]], f"{operand.name}_is")
            case Call():
                text = self._operation(operand)
                return self.named(text) if self._uses[operand] > 1 else self._short(text)
        return MISSING

    def _operation(self, operand: Call) -> str:
        name, texts = operand.operation, [self.texts[arg] for arg in operand.args]
        operation = OPERATIONS[name]
        if operation.columns:
            return MISSING  # it looks at other cases, and in a LAMBDA each stands alone
        if operation.binding != ATOM:
            text = operation.text.join(texts)
            return f"_xlfn.IFNA({text},FALSE)" if operation.logical else f"({text})"
        if name in _CHOOSING:
            chosen = f"IF({_FIRST}{_CHOOSING[name]}{_SECOND},{_FIRST},{_SECOND})"
            return call(self._names.part(name, lambda_([_FIRST, _SECOND], chosen)), *texts)
        if name in _ON_COLUMNS or name in _AS_IN_A_CELL:
            return _ON_COLUMNS.get(name, operation.text).format(*texts)
        text = self._case_by_case(operand, _IN_A_CASE.get(name, operation.text).format)
        first = operand.args[0]
        if isinstance(first, TableColumn) and first.table.headers[first.index] in first.table.may_be_blank:
            found = lambda_([_FIRST], f'IF({_FIRST}="",{MISSING},{_FIRST})')
            return call(self._names.part("found", found), text)
        return text

    def _case_by_case(self, operand: Call, formula: Callable[..., str]) -> str:
        """A call of a LAMBDA that maps the cell's formula over the arguments that differ between cases."""
        passed: dict[str, Operand] = {}
        mapped: dict[str, str] = {}

        def in_a_case(arg: Operand) -> str:
            if isinstance(arg, Block):
                return call("_xlfn.HSTACK", *map(in_a_case, arg.steps))
            parameter = local(f"all_{len(passed) + 1}")
            passed[parameter] = arg
            if isinstance(arg, TableColumn | TableRow):
                return parameter
            return mapped.setdefault(parameter, local(f"one_{len(passed)}"))

        each = formula(*map(in_a_case, operand.args))
        body = call("_xlfn.MAP", *mapped, lambda_(list(mapped.values()), each))
        name = self._names.part(f"{operand.operation}_of_{len(passed)}", lambda_(list(passed), body))
        # MAP does not stretch a single value to the length of the other arguments.
        stretch = f"+{ZEROS}" if len(mapped) > 1 else ""
        return call(name, *(self.texts[arg] + stretch * (key in mapped) for key, arg in passed.items()))

    def _table_part(self, part: TableColumn | TableRow) -> str:
        rows = np.asarray(self._calculator.value_of(part.table), float)
        name = f"{self._stem}_{part.table.name}"
        if isinstance(part, TableRow):
            return self._names.array(f"{name}_row_{part.index + 1}", rows[part.index], across=True)
        return self._names.array(f"{name}_column_{part.index + 1}", rows[:, part.index])
