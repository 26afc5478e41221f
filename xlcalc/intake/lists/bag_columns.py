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
    may_deny,
    product_of,
    state_of,
)

_BLOOD_GROUP = r"(?i)^(ab|a|b|o|0) ?(rh ?d?)? ?\(?([+-]|pos|neg)"
_SMALL_COUNT = r"^1?\d([.,]0+)?$"
_FEW_CODES = 6
_YES_AND_NO = r"\b(y n|yes no|j n|ja nein|0 1|1 0|flag|yn|was|is|\d (yes|no|ja|nein))\b"
_NUMBERS_SOMETHING = r"^(no|number|unit|)$|\b(?<!total )(no|nr|number|id)$"
_FLAGGED = (BagState.GIVEN, BagState.ISSUED, BagState.RETURNED, BagState.CANCELLED)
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
        spoken_for |= {source.roles.get(role, "") for role in ("patient", "case")} | timed
        self._free = [
            column
            for header, column in source.columns.items()
            if header not in spoken_for and column.texts and not (column.is_date or column.is_clock)
        ]
        self.unit = self._take(
            "unit", lambda c: c.is_called(words.ROLES["unit"][0]) and any(map(_is_unit, c.texts))
        )
        self.bag = self._take("bag", self._numbers_bags)[:1]
        staged = (
            amount
            for column in self._free
            if not set(column.texts) <= {"0", "1"} and (amount := _amount_in(column))
        )
        beside_counts = any(
            amount.state in (BagState.ISSUED, BagState.GIVEN, BagState.RETURNED) for amount in staged
        )
        self.flags = {c.header: state for c in self._free if (state := _flagged_state(c, beside_counts))}
        self._free = [column for column in self._free if column.header not in self.flags]
        self.states = self._take("status", _holds_states)
        self.products = [*self._take("label", _holds_products), *source.named.get("code", ())]
        if not self.products:
            self.products = self._take("label", _may_hold_products)
        self._is_wide = not self.products and any(map(_counts_another_product, self._free))
        self._take_amounts()
        texts = [c.header for c in self._free if not c.is_numeric and not c.says(r"name|\bid\b|indi[ck]at")]
        self.comments = source.named.get("comment", texts)
        self._ask_about_the_rest()

    @property
    def headers(self) -> list[str]:
        amounts = [column.header for column in (*self.amounts, *self.returned, *self.crossmatched)]
        return [*self.unit, *self.bag, *self.flags, *self.states, *self.products, *amounts, *self.comments]

    @property
    def names_red_cells(self) -> bool:
        """In a header, as a wide list does."""
        return any(amount.of_red_cells for amount in self.amounts)

    def _take(self, role: str, fits: Callable[[ListColumn], bool]) -> list[str]:
        if role in self._source.named:
            return self._source.named[role]
        taken = [column.header for column in self._free if fits(column)]
        self._free = [column for column in self._free if column.header not in taken]
        return taken

    def _numbers_bags(self, column: ListColumn) -> bool:
        numbered = column.says(r"\b(no|nr|number|id)\b|nummer") or "#" in column.header
        if not column.is_called(words.BAG_ROLES["bag"][0]):
            return False
        return column.holds(r"\d{3}") or (numbered and not _mostly(column, _is_product))

    def _take_amounts(self) -> None:
        source = self._source
        self._free = [column for column in self._free if not _counts_another_product(column)]
        found = [amount for column in self._free if (amount := _amount_in(column))]
        self._free = [column for column in self._free if column.header not in {a.header for a in found}]
        self.crossmatched = self._named_amounts(
            "crossmatched", [a for a in found if a.state is BagState.CROSSMATCHED]
        )

        def rank(amount: AmountColumn) -> tuple[object, ...]:
            of_all_products = self._is_wide and not amount.of_red_cells
            return of_all_products, _BEST_AMOUNTS.index(amount.state), amount.in_ml, amount.is_total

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
            f"In {source.name}, {listed(headers)} may say how much was given. Name the column of red cells "
            f"given, as in {source.offer('value', headers[0])}, and repeat that to add up several. "
            f"If each row is one unit, give {source.offer('value', '')}."
        )

    def _ask_about_the_rest(self) -> None:
        source = self._source
        blood = [c for c in self._free if _names_a_product(c) and not c.says(r"\b(age|alter|days|tage)\b")]
        counts = [c for c in self._free if c not in blood and _may_count(c)]
        unsure = blood + counts * (not self.amounts and not self.bag)
        if "value" not in source.named and (unsure or (self._is_wide and not self.amounts)):
            headers = [amount.header for amount in self.amounts] + [column.header for column in unsure]
            self._ask_about_amounts(headers or [source.headers[-1]])
        unknown = [
            c for c in self._free if not (c in unsure or c.says(words.HARMLESS) or c.holds(_BLOOD_GROUP))
        ]
        coded = [
            column.header
            for column in unknown
            if 1 < len(column.texts) <= _FEW_CODES and not column.says(r"(no|nr|number|nummer)$")
        ]
        # A date that only some bags have may be that of their return.
        sparse = [
            m.date for m in source.moments if m.event == "unknown" and source.columns[m.date].cells.hasnans
        ]
        for role, doubt, headers, is_known in (
            ("status", "whether a bag", coded + sparse, self.states or self.flags),
            ("label", "which product", coded, self.products or self._is_wide or self.names_red_cells),
        ):
            if headers and not is_known and role not in source.named:
                source.ask(
                    f"In {source.name}, {listed(headers)} may say {doubt} was given. Give "
                    f"{source.offer(role, headers[0])} if so, or {source.offer(role, '')} if no column does."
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


def _counts_another_product(column: ListColumn) -> bool:
    return _names_a_product(column) and product_of(column.header) is BloodProduct.OTHER


def _holds_products(column: ListColumn) -> bool:
    if column.is_called(words.PRODUCT_COLUMN):
        return not column.holds(_BLOOD_GROUP) and not (column.holds(_SMALL_COUNT) and column.says(r"(s|en)$"))
    about_something_else = column.says(r"indi[ck]ation|reason|grund|diagnos|comment|kommentar|bemerk|note")
    return not (about_something_else or column.is_numeric) and _mostly(column, _is_product)


def _may_hold_products(column: ListColumn) -> bool:
    named = column.is_called(words.PERHAPS_PRODUCT_COLUMN) and not column.holds(_BLOOD_GROUP)
    return named or column.holds(r"^E\d{4}") or any(map(_is_product, column.texts))


def _holds_states(column: ListColumn) -> bool:
    if column.is_called(words.STATE_COLUMN):
        return True
    if column.says(words.HARMLESS) or column.is_numeric:
        return False
    states = [state_of(text) for text in column.texts]
    known = [state for state in states if state > BagState.CROSSMATCHED and state is not BagState.UNKNOWN]
    return bool(known) and (len(states) <= _FEW_CODES or 2 * states.count(BagState.UNKNOWN) <= len(states))


def _state_named(text: str) -> BagState:
    """By a header's words, which must say nothing else: "Given in theatre" is not "Given"."""
    bare = re.sub(r"\b(to patient|units?|bags?|blood|product|konserve)\b", "", text).split()
    plain = len(bare) < 2 or (len(bare) == 2 and bare[0] in ("not", "nicht", "cross", "x"))
    return state_of(" ".join(bare)) if plain and bare != ["transfusion"] else BagState.UNKNOWN


def _flagged_state(column: ListColumn, beside_counts: bool) -> BagState:
    """The state that a column affirms by a yes, as under "Transfused?", or by any text, as "Why wasted"."""
    state = _state_named(re.sub(_YES_AND_NO, "", column.words))
    if column.says(r"reason|why|grund|\bby\b") and may_deny(
        column.words.replace("grund", " ").replace("wastage", "wasted")
    ):
        return BagState.RETURNED
    in_words = _mostly(column, lambda text: answer_of(text) is not None and not text.isdigit())
    in_digits = set(column.texts) <= {"0", "1"} and not (beside_counts or column.says(words.AMOUNT))
    if not (in_words or in_digits or column.says(r"\d (yes|ja)\b")):
        return BagState.BLANK
    return state if state in _FLAGGED else BagState.BLANK


def _amount_in(column: ListColumn) -> AmountColumn | None:
    """Where every word of its header is understood."""
    if not (column.is_numeric or column.says(f"{words.AMOUNT}|{words.VOLUME}")) or column.says(
        _NUMBERS_SOMETHING
    ):
        return None
    state = _state_named(re.sub(rf"{RED_CELLS}|\b({words.AMOUNT_WORDS})\b", "", column.words))
    if state is BagState.UNKNOWN:
        return None
    total = column.says(r"\b(total|gesamt)\b")
    return AmountColumn(column.header, state, column.says(RED_CELLS), column.says(words.VOLUME), total)


def _may_count(column: ListColumn) -> bool:
    if not column.is_numeric or column.texts == ["1"]:
        return False
    if column.says(f"{words.AMOUNT}|{words.VOLUME}"):
        return True
    bare = column.is_called("(no|nr|number|unit)?")
    in_sequence = column.texts == [str(n + 1) for n in range(min(len(column.cells), len(column.texts)))]
    numbers_the_rows = in_sequence and column.cells.is_unique and (bare or len(column.texts) > 3)
    return column.holds(_SMALL_COUNT) and not numbers_the_rows and (bare or not column.says(words.HARMLESS))
