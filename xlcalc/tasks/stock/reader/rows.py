"""A table's rows, summed by date. Every row is used, or counted under a reason."""

from collections import Counter

import numpy as np
import pandas as pd

from xlcalc.core.errors import XlcalcError
from xlcalc.intake.columns.finding import option
from xlcalc.intake.columns.headers import words
from xlcalc.intake.columns.values import read_dates, read_entries, read_labels, read_numbers
from xlcalc.intake.lists.value_words import BagState, may_deny, state_of
from xlcalc.intake.options import Reading
from xlcalc.tasks.stock.policy.rules import MOST_UNITS
from xlcalc.tasks.stock.reader.columns import AMOUNTS, Columns

_NO_AMOUNTS = words("id patient case age ward station weekday year month week hour ml")
_LARGEST_DOSE = 20  # units in the row of one bag
_TOTALS = ("total", "all", "sum", "summe", "gesamt")


class DatedRows:
    def __init__(self, columns: Columns, reading: Reading) -> None:
        self._columns, self._table, self._reading = columns, columns.table, reading
        self.left_out: Counter[str] = Counter()
        self._times = self._read_times()
        for role in ("unit_id", "wasted", "short", "used"):
            columns.choose(role)
        self._rows = pd.DataFrame({"day": self._times.dt.normalize()})
        repeats = self._rows["day"].dropna().value_counts()
        self.is_log = bool(columns.found["unit_id"] or columns.named.get("used") == []) or self._has_parts(
            repeats
        )
        if not columns.found["used"] and not self.is_log:
            raise columns.missing("used")
        self._keep_platelets()
        for role in AMOUNTS:
            if columns.found[role]:
                self._rows[role] = sum(self._amounts(header) for header in columns.found[role])
        self._check_dates()
        if self.is_log:
            self._read_log()
        else:
            self._read_totals()

    def by_day(self) -> pd.DataFrame:
        return self._rows.groupby("day").sum(min_count=1)

    def _leave_out(self, rows: pd.Series, reason: str) -> None:
        rows = rows.reindex(self._rows.index)
        self.left_out += Counter({reason: int(rows.sum())})
        self._rows = self._rows[~rows]

    def _read_times(self) -> pd.Series:
        """A header such as "Issued" or "Day" may stand over dates or over something else."""
        headers = self._columns.candidates("date")
        times = {header: read_dates(self._table[header], **self._reading) for header in headers}
        dated = [one for one in headers if 2 * times[one].count() > self._table[one].count()]
        header = self._columns.choose("date", dated or self._columns.named.get("date", []))
        if header is None:
            raise self._columns.missing("date")
        return times[header]

    def _has_parts(self, repeats: pd.Series) -> bool:
        """Whether a date's rows are parts of its total, and not the same total entered again."""
        if not len(repeats) or (repeats > 1).mean() < (0.3 if self._columns.found["used"] else 0.1):
            return False
        if not self._columns.found["used"]:
            return True
        amounts = read_numbers(self._table[self._columns.found["used"][0]], **self._reading)
        small, days = amounts.median() <= 2, self._rows["day"]
        if not small and amounts.groupby(days).nunique().max() == 1 < amounts.nunique():
            return False
        telling = self._table[self._columns.others].assign(time=self._times)
        if telling.duplicated().sum() < (repeats - 1).sum() / 2:
            return True
        doubled = repeats.max() == 2 and self._table.duplicated().sum() == (repeats > 1).sum()
        return small and not doubled

    def _keep_platelets(self) -> None:
        headers = self._columns.holding("product") if self.is_log else None
        if self._columns.choose("product", headers):
            self._leave_out(self._columns.meanings("product") == "other", "of other products")
            if self._rows.empty:
                raise XlcalcError(f"No row of “{self._columns.found['product'][0]}” names platelets.")

    def _amounts(self, header: str) -> pd.Series:
        column = self._table[header].loc[self._rows.index]
        labels, numbers = read_entries(column), read_numbers(column, **self._reading)
        wrong = labels.notna() & ~numbers.between(0, MOST_UNITS)
        if wrong.any():
            day = self._rows["day"][wrong].iloc[0]
            raise XlcalcError(
                f"“{header}” holds “{labels[wrong].iloc[0][:40]}”"
                f" {'in a row with no date' if pd.isna(day) else f'on {day:%Y-%m-%d}'}, which is no number of"
                f" units from 0 to {MOST_UNITS}. Correct it, or clear it if it is not known."
            )
        return numbers

    def _check_dates(self) -> None:
        header = self._columns.found["date"][0]
        undated = self._rows["day"].isna()
        if not self.is_log:
            self._leave_out(
                undated & self._rows.drop(columns="day").isna().all(axis=1), "with neither date nor units"
            )
        if len(unread := self._rows.index[self._rows["day"].isna()]):
            row = ", ".join(map(str, self._table.loc[unread[0]].dropna()))
            raise XlcalcError(
                f"“{header}” holds no date in {len(unread):,} row(s), such as “{row[:60]}”. Correct or delete"
                " them."
            )

    def _read_totals(self) -> None:
        for header in filter(may_deny, self._columns.others):
            raise XlcalcError(
                f"“{header}” may count units that came back. Subtract them from the units used, or if that "
                f'is done, give --ignore "{header}".'
            )
        if self._columns.choose("state"):
            self._apply_states()
        self._leave_out(self._rows.duplicated(), "that repeat another")
        if (twice := self._rows["day"].duplicated()).any():
            raise XlcalcError(
                f"{self._rows['day'][twice].iloc[0]:%Y-%m-%d} has more than one row, with different figures. "
                "Keep one row for each day."
            )

    def _read_log(self) -> None:
        columns = self._columns
        columns.choose("state", columns.holding("state"))
        self._check_others()
        if "used" not in self._rows:
            self._rows["used"] = 1.0
        elif "wasted" in self._rows:
            self._rows["used"] = self._rows["used"].mask(
                self._rows["used"].isna() & (self._rows["wasted"] > 0), 0
            )
        if (blank := self._rows["used"].isna()).any():
            raise XlcalcError(
                f"A row of {self._rows['day'][blank].iloc[0]:%Y-%m-%d} has no number of units. Fill it in or"
                " delete it."
            )
        if columns.found["unit_id"]:
            self._keep_last_of_each_unit(columns.found["unit_id"][0])
        elif columns.found["state"]:
            self._check_one_row_a_unit(columns.found["state"][0])
        if columns.found["state"]:
            self._apply_states()

    def _check_others(self) -> None:
        """No column that could change what a row counts for is passed over."""
        for header in self._columns.others:
            column = self._table[header]
            ignore = f'--ignore "{header}"'
            labels = read_labels(column.drop_duplicates()).dropna()
            if may_deny(header) or any(map(may_deny, labels[labels.str.contains("[A-Za-z]{4}")])):
                raise XlcalcError(
                    f"“{header}” may mark units that were not used. Say what its entries stand for, as in "
                    f'{option("--column", "state", header)} --code state="no=used,yes=neither", or give'
                    f" {ignore}."
                )
            if labels.str.lower().isin(_TOTALS).any():
                raise XlcalcError(
                    f"“{header}” marks rows of totals, which would count twice. Delete those rows."
                )
            amounts = pd.to_numeric(labels.str.replace(",", "."), errors="coerce").dropna()
            counts_units = not self._columns.found["used"] and "used" not in self._columns.named
            if (
                counts_units
                and 2 * len(amounts) > len(labels)
                and not words(header) & _NO_AMOUNTS
                and amounts.max() <= MOST_UNITS
                and (amounts != 1).any()
            ):
                raise XlcalcError(
                    f"“{header}” may hold the units used. If so, give {option('--column', 'used', header)}. "
                    f"If each row is one unit, give {ignore}."
                )

    def _check_one_row_a_unit(self, header: str) -> None:
        states = set(map(state_of, read_labels(self._table[header]).dropna().unique()))
        later = states & {BagState.GIVEN, BagState.RETURNED}
        if BagState.ISSUED in states and later and "unit_id" not in self._columns.named:
            raise XlcalcError(
                f"By “{header}”, a unit may have one row for its issue and another for what became of it. "
                'Give --column unit_id="HEADER" for its number, or --column unit_id= if each has one row.'
            )

    def _keep_last_of_each_unit(self, header: str) -> None:
        if self._rows["used"].max() > _LARGEST_DOSE:
            raise XlcalcError(
                f"“{self._columns.found['used'][0]}” is too large to count units. "
                "If each row is one unit, give --column used= instead."
            )
        self._leave_out(self._table.duplicated() & self._table[header].notna(), "that repeat another")
        order = self._times[self._rows.index].sort_values(kind="stable").index
        keys = [header, *self._columns.found["product"]]
        units = self._table.loc[order, keys].apply(read_labels).dropna(subset=header)
        stated = self._columns.found["state"]
        state = (
            read_labels(self._table.loc[units.index, stated[0]]).fillna("")
            if stated
            else pd.Series("", units.index)
        )
        again = state == state.groupby([units[key] for key in keys]).shift()
        if again.any() and "unit_id" not in self._columns.named:
            raise XlcalcError(
                f"The unit “{units[header][again].iloc[0]}” is entered twice in “{header}”. If it came back"
                f" and was issued again, give {option('--column', 'unit_id', header)} to count only its last"
                " row. If it was split, give --column unit_id= to count every row."
            )
        earlier = units.duplicated(keep="last").reindex(self._rows.index, fill_value=False)
        self._leave_out(earlier, "of units that have a later row")

    def _apply_states(self) -> None:
        meanings, units = self._columns.meanings("state")[self._rows.index], self._rows["used"]
        self.left_out += Counter({"of units neither used nor wasted": int((meanings == "neither").sum())})
        if (meanings == "wasted").any():
            self._rows["wasted"] = np.where(meanings == "wasted", units, self._rows.get("wasted", 0))
        self._rows["used"] = units.where(meanings == "used", 0)
