"""What a calculator asks about a patient."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from enum import Enum
from functools import cached_property

from xlcalc.core.operands import Operand
from xlcalc.core.units import Unit


class Blank(Enum):
    """What an empty cell means. Unreadable text and impossible values always refuse the row."""

    REFUSE = "required"
    NONE_GIVEN = "blank means none"  # but "n/a" or an error value refuses the row
    IMPUTE = "imputed when blank"  # by the equations, with a note
    OPTIONAL = "optional"  # only the outputs that need it stay empty


class Holds(Enum):
    """What a calculator's key holds. A key that cannot be read is missing, and refuses nothing."""

    IDENTIFIER = "identifier"  # a label that stands in a sheet's Case column
    LABEL = "label"  # read as the 1-based first row with that text, whatever its case and spacing
    TIME = "time"  # read as a spreadsheet's day number


@dataclass(frozen=True, eq=False)
class Input(Operand):
    """A number in `unit`, or the 1-based place of one of `choices`. Missing when the cell is blank."""

    name: str
    label: str
    unit: Unit | None = None
    limits: tuple[float, float] | None = None  # outside them a value is impossible
    _: KW_ONLY
    blank: Blank = Blank.REFUSE
    choices: Mapping[str, tuple[str, ...]] | None = None  # each with its other spellings
    accepts_other: bool = False  # text that is none of the choices reads as 0
    unit_must_be_stated: bool = False
    help: str = ""
    cohort_only: bool = False  # collected for audits and fits, so not asked of one patient
    if_absent: str = ""  # said once when a file has no such column
    limits_note: str = ""  # why the limits are as they are: "adults only"
    alternative: str = ""  # the name of an input that may be given in its place
    also_called: tuple[
        str, ...
    ] = ()  # further headers as they are spelt, such as one that a model was fitted on
    holds: Holds | None = None  # for one of a calculator's keys

    @property
    def reads_limits(self) -> bool:
        """Whether "<5" reads as 5. Beyond an analyser's range, its limit is nearer the truth than a guess.

        Not where a rule rests on the value: read so, "<18" or "<80" would pass the rule that it fails.
        """
        return self.blank is Blank.IMPUTE and not self.choices and self.name not in ("age", "hb_pre")

    @property
    def essential(self) -> bool:
        return self.blank is Blank.REFUSE or bool(self.alternative)

    @cached_property
    def column(self) -> str:
        return self.column_in(self.unit)

    def column_in(self, unit: Unit | None) -> str:
        return f"{self.name}_{unit.suffix}" if unit and unit.suffix else self.name

    @property
    def range_text(self) -> str:
        return self.range_in(self.unit)

    def range_in(self, unit: Unit | None) -> str:
        """The possible values, in words."""
        if self.choices:
            return " or ".join(self.choices) if len(self.choices) <= 5 else "one of the listed choices"
        if self.limits is None:
            return "a number"
        low, high = self.limits
        if unit and self.unit and unit != self.unit:
            low, high = (float(f"{limit * self.unit.factor_to(unit):.4g}") for limit in self.limits)
        shown = unit or self.unit
        text = f"{low:,.12g} to {high:,.12g} {shown.symbol if shown else ''}".strip()
        return f"{text} ({self.limits_note})" if self.limits_note else text

    @cached_property
    def codes(self) -> dict[str, int]:
        """Every accepted spelling, in lower case, with its code."""
        return {
            spelling_key(spelling): code
            for code, (choice, others) in enumerate((self.choices or {}).items(), start=1)
            for spelling in (choice, *others)
        }

    def is_(self, choice: str) -> Operand:
        return self.equals(self.codes[spelling_key(choice)])


def spelling_key(text: str) -> str:
    return " ".join(text.lower().split())


# With the words that Excel saves for TRUE and FALSE in German, French, Spanish, Italian and Dutch.
YES_NO = {
    "yes": ("y", "true", "1", "ja", "j", "oui", "sí", "si", "wahr", "vrai", "verdadero", "vero", "waar"),
    "no": ("n", "false", "0", "nein", "non", "nee", "falsch", "faux", "falso", "onwaar"),
}

UNUSABLE = Input("unusable", "")  # 1 where a cell refuses the case; only a group's other rows can notice
