"""Finding and reading every input of a table, and gathering all that is unclear into one message."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from xlcalc.core import catalogue
from xlcalc.core.cells import Cells
from xlcalc.core.errors import XlcalcError
from xlcalc.core.inputs import YES_NO, Blank, Input
from xlcalc.core.screening import cell_notes
from xlcalc.intake.columns.choices import code_key, read_choices
from xlcalc.intake.columns.finding import columns_called, find_column, listed, option
from xlcalc.intake.columns.header_index import Headers
from xlcalc.intake.columns.numerals import Numerals, at_limits, read_numerals
from xlcalc.intake.columns.quantities import Quantity, infer_units
from xlcalc.intake.columns.values import read_labels
from xlcalc.intake.files.layout import is_blank, text_of
from xlcalc.intake.files.tables import DECIMAL
from xlcalc.intake.settings import Settings

logger = logging.getLogger("xlcalc")

_MOST_LINES = 30
_DONOR_BLOOD = {"rbc_units", "donor_red_cells"}
_WITH_RULES = {"age", "hb_pre"}  # read as its limit, "<18" or "<80" would pass the rule that it fails
_NOTHING = {*YES_NO["no"], "no", "none", "nil", "keine", "-", "0.0", "0,0"}


@dataclass(frozen=True)
class Found:
    column: pd.Series  # of one cell, for a value set for all rows
    is_set: bool = False


class Understanding:
    """`elsewhere` names the inputs that lists supply."""

    def __init__(
        self, table: pd.DataFrame, inputs: Sequence[Input], settings: Settings, elsewhere: Collection[str]
    ) -> None:
        self.table, self.settings, self.elsewhere = table, settings, elsewhere
        self.inputs = [wanted for wanted in inputs if wanted.name not in elsewhere]
        self.headers = Headers(table.columns, inputs)
        self.found: dict[str, Found] = {}
        self.cells: dict[str, Cells] = {}
        self.lines: dict[str, str] = {}
        self.questions: dict[str, str] = {}
        self.remarks: list[str] = []
        self._named = settings.by_input("columns", inputs)
        self._find_columns()
        self._read_columns()
        self._consider_absent()
        listed_instead = [wanted for wanted in inputs if wanted.name in elsewhere]
        if replaced := [header for wanted in listed_instead for header in self.headers.fitting(wanted)]:
            self.remarks.append(f"Kept but not used, as the lists supply them: {listed(replaced)}.")

    @property
    def recognised(self) -> dict[str, str]:
        """The headers worth saving: those that are not the input's own."""
        return {
            wanted.name: header
            for wanted in self.inputs
            if (found := self.found.get(wanted.name)) and not found.is_set
            if (header := str(found.column.name)) not in (wanted.name, wanted.column)
        }

    def _find_columns(self) -> None:
        values = self.settings.by_input("values", self.inputs)
        chosen = {name: self._chosen(name) for name in self._named if name not in self.elsewhere}
        self._taken = {header for headers in chosen.values() for header in headers or ()}
        for wanted in self.inputs:
            value, headers = values.get(wanted.name), chosen.get(wanted.name)
            if headers is None:
                headers = [header for header in self.headers.fitting(wanted) if header not in self._taken]
            headers = self._worth_reading(wanted, headers)
            if value and not (value.from_site and headers):
                self.found[wanted.name] = Found(pd.Series([value.value], name=value.key), is_set=True)
                self.remarks += [f"--set {value.key} replaces the column {listed(headers)}."] * bool(headers)
            elif len(headers) > 1:
                offers = " or ".join(option("--column", wanted.name, header) for header in headers[:5])
                self.questions[wanted.name] = f"{len(headers)} columns fit. Give {offers}."
            elif headers:
                self.found[wanted.name] = Found(self.table[headers[0]])
        self._taken |= {str(found.column.name) for found in self.found.values() if not found.is_set}
        self._refuse_shared_columns()

    def _chosen(self, name: str) -> list[str] | None:
        """The column that the user named: none, for "", and None where the site's is not in this file."""
        entry = self._named[name]
        if not str(entry.value):
            return []
        if entry.from_site and self.headers.means_another(entry.key, str(entry.value)):
            return None
        if entry.from_site:
            return columns_called(self.table.columns, str(entry.value)) or None
        try:
            return [find_column(self.table, str(entry.value))]
        except XlcalcError as error:
            self.questions[name] = str(error)
            return []

    def _worth_reading(self, wanted: Input, headers: list[str]) -> list[str]:
        """Without empty columns, unless one is required, and without copies."""
        filled = [header for header in headers if not _is_empty(self.table[header])]
        if not filled:
            return headers[:1] if wanted.blank is Blank.REFUSE else []
        first = self.table[filled[0]]
        return [filled[0], *(header for header in filled[1:] if not self.table[header].equals(first))]

    def _refuse_shared_columns(self) -> None:
        first, second = (self.found.get(name) for name in ("hb_pre", "hb_post"))
        if first and second and first.column.name == second.column.name:
            self.questions["hb_post"] = f"“{first.column.name}” is named for both samples. Correct --column."

    def _read_columns(self) -> None:
        said_units, said_codes = (self.settings.by_input(key, self.inputs) for key in ("units", "codes"))
        codes = {name: {code_key(k): v for k, v in entry.value.items()} for name, entry in said_codes.items()}
        quantities = {}
        for wanted in self.inputs:
            if found := self.found.get(wanted.name):
                try:
                    if wanted.choices is not None:
                        self._keep(wanted, read_choices(found.column, wanted, codes.get(wanted.name, {})), "")
                        continue
                    quantity = Quantity(wanted, str(found.column.name), self._numerals(wanted, found.column))
                    quantity.take_stated_unit(said_units.get(wanted.name))
                    quantity.settle_thousands()
                    quantities[wanted.name] = quantity
                except XlcalcError as error:
                    self.questions[wanted.name] = str(error)
        self.questions |= {name: str(error) for name, error in infer_units(quantities.values()).items()}
        for name, quantity in quantities.items():
            if name not in self.questions:
                self._keep(quantity.wanted, quantity.cells(codes.get(name, {})), _unit_text(quantity))
                self.remarks += filter(None, [quantity.misfit()])

    def _numerals(self, wanted: Input, column: pd.Series) -> Numerals:
        marks = self.settings.decimal, self.table.attrs[DECIMAL]
        typed = read_numerals(column, *marks)
        if not typed.others or wanted.blank is not Blank.IMPUTE or wanted.name in _WITH_RULES:
            return typed
        limited = read_numerals(at_limits(column), *marks)
        rows = np.flatnonzero(
            np.isnan(typed.values[typed.places]) & ~np.isnan(limited.values[limited.places])
        )
        if len(rows):
            self.remarks.append(
                f"In “{column.name}”, a value such as “{column.iloc[rows[0]]}” is read as that limit "
                f"({len(rows):,} in all)."
            )
        return limited

    def _keep(self, wanted: Input, cells: Cells, unit: str) -> None:
        found = self.found[wanted.name]
        source = f"{found.column.iloc[0]} for all rows" if found.is_set else f"“{found.column.name}”"
        if found.is_set:
            for _, note, _ in cell_notes(wanted, cells):
                self.questions[wanted.name] = f"The value set for all rows cannot be used. {note}"
                return
            cells = replace(cells, values=cells.values.repeat(len(self.table)))
        self.cells[wanted.name] = cells
        self.lines[wanted.name] = f"{source}, {unit}" if unit else source

    def _consider_absent(self) -> None:
        present = {*self.found, *self.questions, *self.elsewhere}
        imputed = []
        for wanted in self.inputs:
            if wanted.name in present:
                continue
            declined = wanted.name in self._named and not self._named[wanted.name].value
            similar = [] if declined else [h for h in self.headers.resembling(wanted) if h not in self._taken]
            similar = [header for header in similar if self._holds_something(header)]
            if wanted.blank is Blank.REFUSE:
                self.questions[wanted.name] = self._missing(wanted, similar)
            elif self.headers.two_samples and wanted.name in (*_DONOR_BLOOD, "salvaged"):
                self._consider_blood(wanted, similar, present)
            else:
                if similar:
                    offer = option("--column", wanted.name, similar[0])
                    self.remarks.append(
                        f"Not used: {listed(similar, 5)}. If it is {wanted.name}, give {offer}."
                    )
                self.remarks += filter(None, [wanted.if_absent])
                imputed += [wanted.name] * (wanted.blank is Blank.IMPUTE)
        if imputed:
            self.remarks.append(f"No column, so imputed for every case: {listed(imputed, 12)}.")

    def _consider_blood(self, wanted: Input, similar: list[str], present: set[str]) -> None:
        """Blood that was given hides loss, so a column that may record it is never passed over."""
        if wanted.name in _DONOR_BLOOD and present & _DONOR_BLOOD:
            if similar:
                self.remarks.append(f"Not used, as another column gives the red cells: {listed(similar, 5)}.")
        elif similar:
            header = similar[0]
            words = not np.isfinite(read_numerals(self.table[header]).values).any()
            flag = f' with --code {wanted.name}="no=0" (refuses the other rows)' if words else ""
            self.questions[wanted.name] = (
                f"{listed(similar, 5)} may record blood given, which hides loss. "
                f"Give {option('--column', wanted.name, header)}{flag}, "
                f"or {option('--column', wanted.name, '')} if none was given between the samples."
            )
        elif wanted.if_absent and "salvaged" not in present:
            self.remarks.append(wanted.if_absent)

    def _holds_something(self, header: str) -> bool:
        return not read_labels(self.table[header]).dropna().str.lower().isin(_NOTHING).all()

    def _missing(self, wanted: Input, similar: list[str]) -> str:
        offers = [option("--column", wanted.name, header) for header in similar[:5]]
        offers = offers or [f'--column {wanted.name}="HEADER"']
        if wanted.name in ("hb_pre", "hb_post"):
            offers.append("--labs FILE to pick it from a list of lab results")
        else:
            offers.append(
                f"--set {wanted.column}={'|'.join(list(wanted.choices or ['VALUE'])[:3])} for all rows"
            )
        return f"No column for “{wanted.label}”. Give {', or '.join(offers)}."

    def _understood(self) -> list[str]:
        names = [wanted.name for wanted in self.inputs if wanted.name in self.lines]
        shown = _aligned({name: self.lines[name] for name in names[:_MOST_LINES]})
        return shown + [f"  and {len(names) - _MOST_LINES:,} more"] * (len(names) > _MOST_LINES)

    def _other_calculators(self) -> list[str]:
        """Where a required column is missing, the file may be meant for another calculator."""
        own = {wanted.name for wanted in self.inputs}
        if all(self.headers.fitting(wanted) for wanted in self.inputs if wanted.name in self.questions):
            return []
        hints = []
        for other in catalogue.calculators():
            index = Headers(self.table.columns, other.inputs)
            found = {wanted.name for wanted in other.inputs if index.fitting(wanted)}
            required = {wanted.name for wanted in other.inputs if wanted.blank is Blank.REFUSE}
            if required <= found and (required or found) - own - {*self.elsewhere}:
                hints.append(f"It has the columns for `xlcalc calc --calculator {other.name}`.")
        return hints

    def report(self, source: str) -> None:
        """Say how the columns were understood, or stop with all that is unclear."""
        understood = self._understood()
        if not self.questions:
            if understood:
                logger.info("%s", "\n".join([f"Columns of {source}:", *understood]))
            for remark in self.remarks:
                logger.warning("%s", remark)
            return
        order = {wanted.name: place for place, wanted in enumerate(self.inputs)}
        names = sorted(self.questions, key=lambda name: order.get(name, len(order)))
        needed = _aligned({name: self.questions[name] for name in names[:_MOST_LINES]})
        others = [header for header in self.table.columns if header not in self._taken]
        message = [
            f"{source} cannot be used yet.",
            *(["Understood:", *understood] if understood else []),
            "Still needed:",
            *needed,
            *[f"  and {len(names) - _MOST_LINES:,} more"] * (len(names) > _MOST_LINES),
            *[f"Other columns: {listed(others, 12)}."] * bool(others),
            *self._other_calculators(),
            "Add --save-site site.toml to keep your answers for next time.",
        ]
        raise XlcalcError("\n".join(message))


def _is_empty(column: pd.Series) -> bool:
    return not text_of(column.iloc[0]) and bool(is_blank(column).all())


def _unit_text(quantity: Quantity) -> str:
    if quantity.unit is None:
        return ""
    others = {
        unit.symbol for unit in quantity.typed_units.values() if unit not in (None, quantity.unit) and unit
    }
    basis = [
        quantity.basis,
        f"converting cells typed in {' or '.join(sorted(others))}" * bool(others and not quantity.stated),
    ]
    reasons = "; ".join(filter(None, basis))
    return f"{quantity.unit.symbol} ({reasons})" if reasons else quantity.unit.symbol


def _aligned(lines: dict[str, str]) -> list[str]:
    width = max(map(len, lines), default=0)
    return [f"  {name:<{width}}  {line}" for name, line in lines.items()]
