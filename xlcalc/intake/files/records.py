"""A REDCap export has a row for each event and each repeat of a form. This makes one row a record."""

import logging
import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from xlcalc.core.errors import XlcalcError
from xlcalc.core.plurals import counted
from xlcalc.intake.columns.blood import may_record_blood
from xlcalc.intake.columns.codes import LONG_CODES, NONE_WORDS
from xlcalc.intake.columns.headers import spelling, words
from xlcalc.intake.columns.numerals import read_numerals
from xlcalc.intake.columns.values import read_identifiers, read_labels
from xlcalc.intake.files.layout import is_blank, unique
from xlcalc.intake.files.tables import DECIMAL

# As in an export of raw data, and of labels.
_ROLES = {"event name": "event", "repeat instrument": "form", "repeat instance": "instance"}
_ARM = re.compile(r"_arm_(\d+)[a-z]?$| \(Arm (\d+):.*\)$")
_ALWAYS_BY_EVENT = {"hb", "hct", "ebl", "bloodloss", "drain", "ica", "ca"}
_VOLUMES = {"ebl", "bloodloss", "drain"}
_RED_CELLS = {"rbc", "prbc", "salvaged"}
_SAYS_WHICH_PRODUCT = {"product", "produkt", "component", "type", "praeparat"}
_SAYS_WHETHER_GIVEN = {"status", "state", "fate", "outcome", "verbleib"}
_NO_AMOUNT = {"id", "date", "datum", "time", "zeit", "complete", "yn", "any"}
_MOST_SHOWN = 5


def one_row_a_record(table: pd.DataFrame, holds_cases: Callable[[Sequence[str]], bool]) -> pd.DataFrame:
    """Any other table stays as it is.

    A repeating form whose columns pass `holds_cases`, such as one for each operation, keeps its rows.
    """
    roles = {_ROLES.get(spelling(header).removeprefix("redcap ")): header for header in table.columns}
    roles.pop(None, None)
    raw = any(spelling(header).startswith("redcap ") for header in roles.values())
    if not (raw or "instance" in roles or (table.shape[1] > 1 and table.columns[1] == "Event Name")):
        return table
    others = table.columns.drop(list(roles.values()))
    if others.empty:
        return table
    # REDCap puts it first, under any name.
    identifier = next((header for header in others if spelling(header) == "record id"), others[0])
    table = table.reset_index(drop=True)
    record = read_identifiers(table[identifier])
    if record.isna().any():
        raise XlcalcError(
            f"Data row {record.isna().argmax() + 1:,} of this REDCap export has no “{identifier}”, so it "
            "cannot be joined to its record. Export it again, with the record's identifier first."
        )
    if record.is_unique:
        return table
    event, form, instance = (
        read_labels(table[roles[role]]).fillna("") if role in roles else pd.Series("", table.index, "str")
        for role in ("event", "form", "instance")
    )
    fields = table.drop(columns=[identifier, *roles.values()])
    filled = pd.DataFrame({name: ~is_blank(column) for name, column in fields.items()}, table.index)
    source = form.where(form != "", event).where(instance != "", "")
    case_form = next(
        (
            name
            for name in source.unique()
            if name and holds_cases(fields.columns[filled[source == name].any()])
        ),
        None,
    )
    cases = np.flatnonzero(source == case_form) if case_form else np.array([], int)
    own = fields.columns[filled.iloc[cases].any()]
    stage = event.str.replace(_ARM, "", regex=True)
    records = _Records(record, stage, source, filled, table.attrs.get(DECIMAL))
    parts = [part for name in fields.columns.drop(own) for part in records.gathered(fields[name])]
    parts += records.entries_without_amounts()
    arm = event.str.extract(_ARM).bfill(axis=1)[0]
    if arm.nunique() > 1:
        parts.append(arm.groupby(record, sort=False).first().rename("arm"))
    # A record with no such form keeps one row.
    rows = np.sort([*cases, *np.flatnonzero(~record.duplicated() & ~record.isin(record.iloc[cases]))]).astype(
        int
    )
    ids = record.iloc[rows]
    columns = [
        table[identifier].iloc[rows],
        *(fields[name].iloc[rows].where(np.isin(rows, cases)) for name in own),
    ]
    columns += [_for_each_case(part, ids) for part in parts]
    joined = pd.concat([column.reset_index(drop=True) for column in columns], axis=1)
    joined.columns, joined.attrs = pd.Index(unique(joined.columns)), table.attrs
    logging.getLogger("xlcalc").info(
        "A REDCap export: its %s are read as %s.", counted(len(table), "row"), counted(len(joined), "case")
    )
    return joined


def _for_each_case(part: pd.Series, ids: pd.Series) -> pd.Series:
    """An amount of the whole record cannot be shared out among its several operations."""
    column = part.reindex(ids)
    shared = ids.duplicated(keep=False).to_numpy() & column.notna().to_numpy()
    if shared.any() and _is_amount(str(part.name)):
        shared &= ~column.astype("str").str.lower().isin(NONE_WORDS).to_numpy()
        return column.astype(object).mask(shared, "for several cases: " + column.astype("str"))
    return column


def _is_amount(header: str) -> bool:
    found = words(header)
    return (may_record_blood(header) or bool(found & _VOLUMES)) and not found & _NO_AMOUNT


class _Records:
    """Each of `record`, `event` and `source` (the repeating form, or "") has a value for each row."""

    def __init__(
        self, record: pd.Series, event: pd.Series, source: pd.Series, filled: pd.DataFrame, mark: str | None
    ) -> None:
        self.record, self.event, self.source, self.filled, self.mark = record, event, source, filled, mark

    def gathered(self, column: pd.Series) -> list[pd.Series]:
        """By record. A field that changes between events becomes a column for each, as "hb (day_1)"."""
        name = str(column.name)
        given = column[self.filled[name]]
        events = self.event[given.index]
        repeating = (self.source[given.index] != "").all()
        by_event = (
            events.nunique() > 1
            and not (repeating and _is_amount(name))
            and (
                words(name) & _ALWAYS_BY_EVENT
                or _is_amount(name)
                or given.groupby(self.record).nunique().max() > 1
            )
        )
        # A lone "hb" is named by the one event at which it is taken.
        if by_event or (words(name) <= {"hb", "hct"} and events.nunique() == 1 and events.iloc[0]):
            return [
                self._one_value(given[events == one]).rename(f"{name} ({one})") for one in events.unique()
            ]
        return [self._one_value(given)]

    def _one_value(self, given: pd.Series) -> pd.Series:
        """Amounts in a repeating form add up. Other values that differ are all shown, and so unreadable."""
        name, record = str(given.name), self.record[given.index]
        first = given.groupby(record, sort=False).first()
        several = record.duplicated(keep=False)
        if not several.any() and not (_is_amount(name) and self._is_mixed(given)):
            return first
        texts = read_labels(given)
        if _is_amount(name):
            read = read_numerals(given, None, self.mark)
            amounts = pd.Series(read.values[read.places], given.index)
            unclear = amounts.isna() | amounts.isin([99, *LONG_CODES]) | (amounts < 0)
            unclear |= np.isin(read.places, [*read.units, *read.doubtful]) | self._is_mixed(given)
            sums = amounts.groupby(record, sort=False).sum().map("{:.15g}".format)
            said = texts.str.lower().isin(NONE_WORDS)
            doubtful = (unclear & ~said).groupby(record, sort=False).any()
            shown = texts[record.map(doubtful)].groupby(record, sort=False).agg(_listing)
            return sums.mask(doubtful, "not added up: " + shown.astype("str")).astype("str").rename(name)
        differing = texts[several & (texts.groupby(record).transform("nunique") > 1)]
        if differing.empty:
            return first
        shown = differing.groupby(record, sort=False).agg(_listing)
        return first.astype(object).mask(first.index.isin(shown.index), shown)

    def _is_mixed(self, given: pd.Series) -> bool:
        """Whether the form also says which product each entry was, or whether it was given at all."""
        rows = given.index[self.source[given.index] != ""]
        beside = set().union(*map(words, self.filled.columns[self.filled.loc[rows].any()]))
        names_product = words(str(given.name)) & (_RED_CELLS | _VOLUMES)
        return bool(beside & _SAYS_WHETHER_GIVEN or (beside & _SAYS_WHICH_PRODUCT and not names_product))

    def entries_without_amounts(self) -> list[pd.Series]:
        """A form of transfusions may have no amount, only an entry for each."""
        counts = []
        for form in filter(may_record_blood, self.source.unique()):
            rows = self.source == form
            if not any(map(_is_amount, self.filled.columns[self.filled[rows].any()])):
                counts.append(self.record[rows].value_counts().rename(f"{form} (entries)"))
        return counts


def _listing(texts: pd.Series) -> str:
    return " | ".join(texts.iloc[:_MOST_SHOWN]) + " | …" * (len(texts) > _MOST_SHOWN)
