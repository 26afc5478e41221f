"""The columns of a transfusion list that say what was given, how much, and whether it was."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from xlcalc.core.units import ML, RED_CELL_UNITS
from xlcalc.intake.columns.finding import listed
from xlcalc.intake.lists import header_words as words
from xlcalc.intake.lists.bag_states import StateColumns
from xlcalc.intake.lists.layout import ListColumn
from xlcalc.intake.lists.reader import TimedList
from xlcalc.intake.lists.value_words import (
    RED_CELLS,
    BagState,
    BloodProduct,
    answer_of,
    product_of,
    state_of,
)

_BLOOD_GROUP = r"(?i)^(ab|a|b|o|0) ?(rh ?d?)? ?\(?([+-]|pos|neg)"
_SMALL_COUNT = r"^1?\d([.,]0+)?$"
_FEW_CODES = 6
_YES_AND_NO = r"\b(y n|yes no|j n|ja nein|0 1|1 0|flag|yn|was|is|\d (yes|no|ja|nein))\b"
_BEST_AMOUNTS = (BagState.GIVEN, BagState.BLANK, BagState.ISSUED)


@dataclass(frozen=True)
class AmountColumn:
    header: str
    state: BagState  # what its header says of these units, or BLANK
    of_red_cells: bool  # its header says so
    in_ml: bool
    is_total: bool


class BagColumns(StateColumns):
    """Asks about any other column that could change the count."""

    def __init__(self, source: TimedList) -> None:
        self._source = source
        timed = {header for moment in source.moments for header in moment.headers}
        spoken_for = {header for headers in source.named.values() for header in headers}
        spoken_for |= {source.roles.get(role) for role in ("patient", "case")} | timed
        self._free = [
            column
            for header, column in source.columns.items()
            if header not in spoken_for and column.texts and not (column.is_date or column.is_clock)
        ]
        self.unit = self._take(
            "unit", lambda c: c.is_called(words.ROLES["unit"][0]) and any(map(_is_unit, c.texts))
        )
        self.bag = self._take("bag", self._numbers_bags)[:1]
        self.flags = {column.header: state for column in self._free if (state := _flagged_state(column))}
        self._free = [column for column in self._free if column.header not in self.flags]
        self.states = self._take("status", _holds_states)
        self.products = [*self._take("label", _holds_products), *source.named.get("code", ())]
        if not self.products:
            self.products = self._take("label", _may_hold_products)
        self.is_wide = any(_names_a_product(column) for column in self._free)
        self._take_amounts()
        texts = [c.header for c in self._free if not c.is_numeric and not c.says(r"name|\bid\b|indi[ck]at")]
        self.comments = source.named.get("comment", texts)
        self._ask_about_the_rest()

    @property
    def headers(self) -> list[str]:
        amounts = [column.header for column in (*self.amounts, *self.returned, *self.crossmatched)]
        return [*self.unit, *self.bag, *self.flags, *self.states, *self.products, *amounts, *self.comments]

    def _take(self, role: str, fits: Callable[[ListColumn], bool]) -> list[str]:
        if role in self._source.named:
            return self._source.named[role]
        taken = [column.header for column in self._free if fits(column)]
        self._free = [column for column in self._free if column.header not in taken]
        return taken

    def _numbers_bags(self, column: ListColumn) -> bool:
        numbered = column.says(r"\b(no|nr|number|id)\b|nummer") or "#" in column.header
        called = column.is_called(words.BAG_ROLES["bag"][0]) or column.is_called(r"charge(n(nr|nummer))?")
        return called and (column.holds(r"\d{3}") or (numbered and not _mostly(column, _is_product)))

    def _take_amounts(self) -> None:
        source = self._source
        self._free = [
            c for c in self._free if not (_names_a_product(c) and product_of(c.header) is BloodProduct.OTHER)
        ]
        found = [amount for column in self._free if (amount := _amount_in(column))]
        self._free = [column for column in self._free if column.header not in {a.header for a in found}]
        self.crossmatched = self._named_amounts(
            "crossmatched", [a for a in found if a.state is BagState.CROSSMATCHED]
        )

        def rank(amount: AmountColumn) -> tuple[object, ...]:
            return not amount.of_red_cells, _BEST_AMOUNTS.index(amount.state), amount.in_ml, amount.is_total

        usable = [a for a in found if a.state in _BEST_AMOUNTS and not (self.bag and a.is_total)]
        best = [amount for amount in usable if rank(amount) == min(map(rank, usable))]
        self.amounts = self._named_amounts("value", best)
        given = any(amount.state is BagState.GIVEN for amount in self.amounts)
        self.returned = [a for a in found if a.state in (BagState.RETURNED, BagState.CANCELLED) and not given]
        if "value" not in source.named and (len(best) > 1 or (found and not best and not self.states)):
            self._ask_about_amounts([amount.header for amount in best or found])

    def _named_amounts(self, role: str, otherwise: list[AmountColumn]) -> list[AmountColumn]:
        if role not in self._source.named:
            return otherwise
        columns = [self._source.columns[header] for header in self._source.named[role]]
        return [
            _amount_in(column)
            or AmountColumn(
                column.header, BagState.BLANK, column.says(RED_CELLS), column.says(words.VOLUME), False
            )
            for column in columns
        ]

    def _ask_about_amounts(self, headers: list[str]) -> None:
        source = self._source
        source.ask(
            f"In {source.name}, {listed(headers)} may say how much was given. Name "
            "the column of red cells given, "
            f"as in {source.offer('value', headers[0])}, and repeat that to add up several. "
            f"If each row is one unit, give {source.offer('value', '')}."
        )

    def _ask_about_the_rest(self) -> None:
        source = self._source
        blood = [c for c in self._free if _names_a_product(c) and not c.says(r"\b(age|alter|days|tage)\b")]
        unknown = [
            c for c in self._free if not (c.says(words.HARMLESS) or c.holds(_BLOOD_GROUP) or c in blood)
        ]
        counts = [
            c for c in unknown if c.is_numeric and (c.says(f"{words.AMOUNT}|{words.VOLUME}") or _may_count(c))
        ]
        if self.amounts or self.bag:
            counts = []
        if "value" not in source.named and (blood or counts):
            self._ask_about_amounts([column.header for column in (*self.amounts, *blood, *counts)])
        coded = [c for c in unknown if c not in counts and 1 < len(c.texts) <= _FEW_CODES]
        for role, is_known in (
            ("status", self.states or self.flags),
            ("label", self.products or self.is_wide),
        ):
            if coded and not is_known and role not in source.named:
                header = coded[0].header
                source.ask(
                    f"In {source.name}, {listed(column.header for column in coded)} may say "
                    f"{'whether a bag' if role == 'status' else 'which product'} was given. "
                    f"Give {source.offer(role, header)} if so, or {source.offer(role, '')} if no column does."
                )


def _mostly(column: ListColumn, fits: Callable[[str], bool]) -> bool:
    return 2 * sum(map(fits, column.texts)) >= len(column.texts)


def _is_unit(text: str) -> bool:
    return unit_is_ml(text) is not None


def unit_is_ml(text: str) -> bool | None:
    """False for a unit that counts bags, and None for any other."""
    bags = RED_CELL_UNITS.find(text) or re.fullmatch(
        r"(?i)(st|stk|stück|ea|each|te|e|einheit|beutel|packs?)\.?", text
    )
    return True if ML.find(text) == ML else False if bags else None


def _is_product(text: str) -> bool:
    return product_of(text) is not BloodProduct.UNKNOWN


def _names_a_product(column: ListColumn) -> bool:
    counted = column.is_numeric or _mostly(column, lambda text: answer_of(text) is not None)
    return counted and _is_product(column.header)


def _holds_products(column: ListColumn) -> bool:
    if column.is_called(words.PRODUCT_COLUMN):
        return not column.holds(_BLOOD_GROUP) and not (
            column.words.endswith("s") and column.holds(_SMALL_COUNT)
        )
    about_something_else = column.says(r"indi[ck]ation|reason|grund|diagnos") or column.is_called(
        words.ROLES["comment"][0]
    )
    return _mostly(column, _is_product) and not about_something_else


def _may_hold_products(column: ListColumn) -> bool:
    named = column.is_called(words.PERHAPS_PRODUCT_COLUMN) and not column.holds(_BLOOD_GROUP)
    return named or column.holds(r"^E\d{4}") or any(map(_is_product, column.texts))


def _holds_states(column: ListColumn) -> bool:
    if column.is_called(words.STATE_COLUMN):
        return True
    states = [state_of(text) for text in column.texts]
    known = [state for state in states if state > BagState.CROSSMATCHED and state is not BagState.UNKNOWN]
    if column.says(words.HARMLESS):
        return False
    return bool(known) and (len(states) <= _FEW_CODES or 2 * states.count(BagState.UNKNOWN) <= len(states))


def _flagged_state(column: ListColumn) -> BagState:
    """The state that a column of yes and no affirms, as under "Transfused?"."""
    legend = re.search(r"\d (yes|ja)\b", column.words)
    if not legend and not _mostly(column, lambda text: answer_of(text) is not None and not text.isdigit()):
        named = column.says(words.AMOUNT) or not set(column.texts) <= {"0", "1"}
        if named:
            return BagState.BLANK
    state = state_of(re.sub(_YES_AND_NO, "", column.words))
    return BagState.BLANK if state in (BagState.UNKNOWN, BagState.ORDERED, BagState.CROSSMATCHED) else state


def _amount_in(column: ListColumn) -> AmountColumn | None:
    """Where every word of its header is understood."""
    rest = re.sub(rf"{RED_CELLS}|\b({words.AMOUNT_WORDS})\b", "", column.words).strip()
    state = state_of(rest)
    stray = len(rest.split()) > 2 or (
        state is BagState.UNKNOWN or column.words in ("", "no", "number", "unit")
    )
    if stray or not (column.is_numeric or column.says(words.AMOUNT)):
        return None
    total = column.says(r"\b(total|gesamt)\b")
    return AmountColumn(column.header, state, column.says(RED_CELLS), column.says(words.VOLUME), total)


def _may_count(column: ListColumn) -> bool:
    numbers_the_rows = len(column.texts) > 3 and column.texts == [
        str(n + 1) for n in range(len(column.texts))
    ]
    return column.holds(_SMALL_COUNT) and column.texts != ["1"] and not numbers_the_rows
