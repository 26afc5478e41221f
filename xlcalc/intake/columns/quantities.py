"""From a column of measurements to an input's cells, in a unit that is stated or beyond doubt."""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from xlcalc.core import units
from xlcalc.core.cells import Cells, Floats, Problem, read_cell
from xlcalc.core.errors import XlcalcError
from xlcalc.core.inputs import Blank, Input
from xlcalc.core.screening import limits_of
from xlcalc.core.units import BRACKETED, Unit
from xlcalc.intake.columns.choices import code_key
from xlcalc.intake.columns.codes import (
    LONG_CODES,
    NONE_WORDS,
    SMALL_AND_ROUGH,
    legend,
    missing_codes,
    says_missing,
)
from xlcalc.intake.columns.finding import option
from xlcalc.intake.columns.headers import spelling, unnumbered
from xlcalc.intake.columns.numerals import Numerals
from xlcalc.intake.columns.plausible_units import plausible_units, share_possible
from xlcalc.intake.settings import Entry

# Units that xlcalc does not convert. Under one of them, numbers must not pass for a unit that it does.
_FOREIGN = """g mg oz st stone ft feet mm min minutes minuten days tage weeks wochen months monate dl umol meq
    ml units"""
FOREIGN_UNITS = frozenset(_FOREIGN.split())


@dataclass
class Quantity:
    """A column on its way to `cells`."""

    wanted: Input
    header: str
    numerals: Numerals
    unit: Unit | None = None
    basis: str = ""  # why that unit
    stated: bool = False
    option_name: str = ""  # in --unit NAME=UNIT, where it is not the input's
    label: str = ""  # of the column, in a statistics program's file
    typed_units: dict[int, Unit | None] = field(default_factory=dict)  # None: no unit of this input

    def __post_init__(self) -> None:
        own = self.wanted.unit
        found = {text: own and own.find(text) for text in set(self.numerals.units.values())}
        self.typed_units = {place: found[text] for place, text in self.numerals.units.items()}

    @property
    def bare(self) -> Floats:
        """Each row's number, where no unit is typed beside it."""
        values = self.numerals.values.copy()
        values[list(self.typed_units)] = np.nan
        if self.wanted.unit == units.ML:
            values[np.isin(values, LONG_CODES)] = np.nan  # they say nothing of the unit
        return values[self.numerals.places]

    def take_stated_unit(self, said: Entry | None) -> None:
        """From the option, else the header, else the site file, else most of the cells."""
        own = self.wanted.unit
        if own is None:
            return
        given = own.parse(str(said.value), self.wanted.label) if said else None
        in_header = own.named_in(unnumbered(self.header)) or own.named_in(self.label)
        if said and not said.from_site:
            self.unit, self.basis = (
                given,
                "from --unit" + (", not the header" if in_header not in (None, given) else ""),
            )
        elif in_header:
            self.unit = in_header
        elif said:
            self.unit, self.basis = given, "from the site file"
        else:
            self._refuse_foreign_unit()
        self.stated = self.unit is not None
        if self.unit == units.PERCENT and plausible_units(self.wanted, self.bare) == [units.FRACTION]:
            self.unit, self.basis = units.FRACTION, "a percent-formatted cell holds a fraction"
        if self.unit is None and self.typed_units:
            self._take_unit_of_cells()

    def _refuse_foreign_unit(self) -> None:
        if self.header == self.wanted.label:
            return
        endings = [
            ending
            for text in (self.header, self.label)
            for ending in (*BRACKETED.findall(text), *spelling(text).split()[1:][-1:])
        ]
        if any(set(spelling(ending).split()) & FOREIGN_UNITS for ending in endings):
            raise XlcalcError(
                f"“{self.header}” seems to be in a unit that xlcalc does not convert for {self.wanted.name}. "
                f"Convert the column if so, then give {self._offers(self._family)}."
            )

    def _take_unit_of_cells(self) -> None:
        rows = np.bincount(self.numerals.places, minlength=len(self.numerals.values))
        counts: Counter[Unit] = Counter()
        for place, unit in self.typed_units.items():
            if unit:
                counts[unit] += rows[place]
        bare = np.isfinite(self.bare).sum()
        if counts and (not bare or (len(counts) == 1 and counts.total() > bare)):
            self.unit, self.basis = counts.most_common(1)[0][0], "from the cells"

    @property
    def _family(self) -> tuple[Unit, ...]:
        return self.wanted.unit.convertible if self.wanted.unit else ()

    def candidates(self, *, imperial: bool = False) -> list[Unit]:
        return plausible_units(self.wanted, self.bare, imperial=imperial)

    def question(self, candidates: Collection[Unit], *, imperial: bool = False) -> XlcalcError:
        values = self.bare
        symbols = " or ".join(unit.symbol for unit in candidates)
        beside = " beside heights in inches" if imperial else ""
        return XlcalcError(
            f"“{self.header}” states no unit, and values near {np.nanmedian(values):.4g}{beside} "
            f"could be {symbols}. Give {self._offers(candidates)}."
        )

    def _offers(self, candidates: Collection[Unit]) -> str:
        return " or ".join(
            option("--unit", self.option_name or self.wanted.name, unit.symbol) for unit in candidates
        )

    def settle_thousands(self) -> None:
        """Where the file does not show whether 1.200 is 1200, ask, unless one of the two is impossible."""
        low, high = limits_of(self.wanted)
        for place in self.numerals.doubtful:
            unit = self.typed_units.get(place) or self.unit or self.wanted.unit
            small = self.numerals.values[place] * self._factor(unit)
            if not low <= small * 1000 <= high:
                continue
            if low <= small <= high or not (self.unit or place in self.typed_units):
                raise self.numerals.doubt(f"“{self.header}”", place)
            self.numerals.values[place] = round(self.numerals.values[place] * 1000)

    def _factor(self, unit: Unit | None) -> float:
        return unit.factor_to(self.wanted.unit) if unit and self.wanted.unit else 1.0

    def misfit(self) -> str:
        """Advice where most values are impossible in the stated unit, and possible in another."""
        if not self.unit or not self.stated or share_possible(self.wanted, self.bare, self.unit) >= 0.5:
            return ""
        better = [unit for unit in self.candidates() if share_possible(self.wanted, self.bare, unit) > 0.5]
        advice = f"Most of “{self.header}” is impossible in {self.unit.symbol}. Try {self._offers(better)}."
        return advice if better else ""

    def cells(self, codes: Mapping[str, Any]) -> Cells:
        read, factor = self.numerals, self._factor(self.unit)
        values, problems = read.values * factor, dict[int, Problem]()
        for place in [*read.others, *self.typed_units]:
            reading = self._with_unit(place) if place in self.typed_units else self._word(place, codes)
            values[place] = math.nan if isinstance(reading, Problem) else reading
            if isinstance(reading, Problem):
                problems[place] = reading
        for code, amount in self._numeric_codes(codes, factor).items():
            places = np.flatnonzero(read.values == code)
            values[places] = amount * factor
            if math.isnan(amount):
                problem = Problem(f"{code:g}", "is taken as a code for missing", missing=True)
                problems |= dict.fromkeys(places.tolist(), problem)
        rows = np.flatnonzero(np.isin(read.places, list(problems))).tolist() if problems else []
        by_row = {row: problems[read.places[row]] for row in rows}
        return Cells(values[read.places], by_row, self.header, self.unit or self.wanted.unit)

    def _numeric_codes(self, codes: Mapping[str, Any], factor: float) -> dict[float, float]:
        """The amount that each stands for, or NaN: the usual codes, then the header's, then the user's."""
        rows = self.numerals.values[self.numerals.places]
        meant = dict.fromkeys(missing_codes(self.wanted, rows, factor), math.nan)
        stated = legend(f"{self.header} {self.label}")
        meant |= {float(code): math.nan for code, word in stated.items() if says_missing(word)}
        for code, word in codes.items():
            if (number := _number(code)) is not None:
                meant[number] = 0 if code_key(word) in NONE_WORDS else _number(str(word), math.nan)
        return meant

    def _with_unit(self, place: int) -> float | Problem:
        unit, typed = self.typed_units[place], str(self.numerals.cells[place])
        if unit is None:
            return Problem(typed, "is not a number" + (" in a known unit" if self.wanted.unit else ""))
        if self.stated and self.unit and unit != self.unit and unit.family != units.PERCENT.family:
            return Problem(typed, f"is not in the column's unit, {self.unit.symbol}")
        return self.numerals.values[place] * self._factor(unit)

    def _is_rough(self, text: str) -> bool:
        """A "minimal" loss must not refuse its case, or an audit would lack the smallest bleeds."""
        optional_volume = self.wanted.blank is Blank.OPTIONAL and self.wanted.unit == units.ML
        return optional_volume and bool(SMALL_AND_ROUGH.fullmatch(text.strip().lower()))

    def _word(self, place: int, codes: Mapping[str, Any]) -> float | Problem:
        typed = self.numerals.cells[place]
        # Our own CSV guards a dash with an apostrophe.
        text = str(codes.get(code_key(typed), "-" if typed == "'-" else typed))
        if self.wanted.blank is Blank.NONE_GIVEN and code_key(text) in NONE_WORDS:
            return 0
        if self._is_rough(text):
            return Problem(text, "is no exact amount", missing=True)
        reading = read_cell(text, self.wanted)
        if text.startswith("="):
            return Problem(
                text, "is a formula that was never calculated (open the file in Excel and save it)"
            )
        if isinstance(reading, Problem) and not reading.missing and says_missing(text):
            return Problem(text, "is missing", missing=True)
        return reading if isinstance(reading, Problem) else reading * self._factor(self.unit)


def _number(text: str, otherwise: Any = None) -> Any:
    number = pd.to_numeric(text, errors="coerce")
    return otherwise if math.isnan(number) else float(number)


def infer_units(quantities: Collection[Quantity]) -> dict[str, XlcalcError]:
    """Settle the units that nothing states. Returns a question for each input that stays in doubt."""
    pending = [quantity for quantity in quantities if quantity.unit is None and quantity.wanted.unit]
    questions = {}
    # Heights first, as they say something about weights; then clear cases, as they do about their like.
    pending.sort(key=lambda q: (q.wanted.name != "height", len(q.candidates())))
    for quantity in pending:
        imperial = quantity.wanted.unit == units.KG and any(other.unit == units.INCH for other in quantities)
        candidates = quantity.candidates(imperial=imperial)
        if len(candidates) == 1:
            quantity.unit = candidates[0]
            quantity.basis = "from the values" if len(candidates[0].convertible) > 1 else ""
        elif like := _other_sample(quantity, quantities, candidates):
            quantity.unit, quantity.basis = like.unit, f"as “{like.header}”"
        else:
            questions[quantity.wanted.name] = quantity.question(candidates, imperial=imperial)
    return questions


def _other_sample(
    quantity: Quantity, quantities: Collection[Quantity], candidates: list[Unit]
) -> Quantity | None:
    """One laboratory reports every Hb in the same unit."""
    if quantity.wanted.unit != units.G_L or units.G_L in candidates:
        return None
    known = [
        other
        for other in quantities
        if other.unit in units.G_L.convertible and other.wanted.name != "hb_lowest"
    ]
    alike = len({other.unit for other in known}) == 1 and known[0].unit in candidates
    return known[0] if alike else None
