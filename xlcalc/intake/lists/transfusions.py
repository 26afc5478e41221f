"""The red cells that a blood bank's list shows as given."""

import logging
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from xlcalc.core.cells import DASHES
from xlcalc.core.red_cells import UNIT_VOLUME
from xlcalc.intake.columns.finding import listed, option
from xlcalc.intake.lists import bag_states
from xlcalc.intake.lists.bag_columns import AmountColumn, BagColumns, unit_is_ml
from xlcalc.intake.lists.reader import TimedList, candidates, for_each_text, texts_of
from xlcalc.intake.lists.results import Owners
from xlcalc.intake.lists.value_words import BagState, BloodProduct, count_in, product_of

_MOST_UNITS_IN_A_ROW, _LEAST_ML = 40, 50
_MISSING_ML = (999, 9999, 99999)
_BAG_ML = (200, 400)  # a list's usual volume, if it is that of one bag
_MOST_WITH_NO_PATIENT = 0.05
_FURTHER_BAG = r"[,;/+&\n][A-Z]*\d{4}"  # in a cell that lists several
_PASTED_ROWS = 3
_PRODUCT_KEYS = (BloodProduct.RED_CELLS, BloodProduct.SALVAGED, BloodProduct.OTHER)
_EVENT = ["patient", "time", "timed"]


@dataclass(frozen=True)
class Transfusions:
    """Each table has patient, time and timed. An amount that cannot be read is NaN, and such a time NaT."""

    given: pd.DataFrame  # with `amount`, and the same in whole bags as `units`
    in_ml: bool
    salvaged: pd.DataFrame | None  # with `amount` in mL
    crossmatched: pd.DataFrame | None  # with `units`
    of_nobody: pd.Series  # the times of red cells given with no patient
    everyone: pd.DataFrame  # identifier, patient and time, whatever the product and state


class TransfusionList:
    def __init__(self, source: TimedList, identifier: str) -> None:
        source.require(identifier)
        self.source, self.columns, self._identifier = source, BagColumns(source), identifier
        self._said = {
            code.strip().casefold(): product
            for product in _PRODUCT_KEYS
            for code in source.settings.lab_codes(product.value)
        }
        self._product_named = cache(self._product)
        self._used = 0

    def read(self, owners: Owners) -> Transfusions:
        source, columns, tally = self.source, self.columns, self.source.tally
        rows = self._rows()
        self._refuse_repeated_rows(rows)
        bags = self._bags(rows, owners)
        everyone = bags[["identifier", "patient", "time"]]
        bags = tally.without(bags, bags["kind"] == BloodProduct.OTHER, "another product, " + bags["product"])
        in_ml = self._measure(bags, rows.loc[bags.index])
        for header in columns.bag:
            bag_states.check_bag_numbers(source, header, bags)
        for header, state in columns.flags.items():
            if state is BagState.RETURNED:  # of several units, "1" may be one of them or all
                bags.loc[(texts_of(rows[header]) == "1") & (bags["amount"] > 1) & (not in_ml), "state"] = (
                    BagState.CONTRADICTORY
                )
        every_state = set(bags["state"].tolist())
        bags = bag_states.last_states(source, bags, in_ml)
        bags = tally.without(bags, bags["patient"] == -1, "a patient who is not among the cases")
        crossmatched = self._crossmatched(bags, rows, every_state)
        bags = tally.without(bags, bags["amount"] == 0, "no red cells")
        given = bag_states.were_given(source, columns, bags, every_state, in_ml)
        bags = bag_states.without_the_rest(source, bags, given)
        self._check_products(bags)
        bag_states.ask_about_comments(source, columns.comments, rows.loc[bags.index])
        nobody = self._of_nobody(bags)
        bags = tally.without(bags, bags["patient"].isna(), "no patient")
        source.settle()
        self._used = len(bags)
        bags["amount"] = bags["amount"].mask(bags["state"] == BagState.CONTRADICTORY)
        red, salvaged = (bags[bags["kind"] == kind] for kind in _PRODUCT_KEYS[:2])
        red = red.assign(units=_whole_bags(red["amount"]) if in_ml else red["amount"])
        return Transfusions(
            red[[*_EVENT, "amount", "units"]],
            in_ml,
            salvaged[[*_EVENT, "amount"]] if source.settings.lab_codes("salvaged") else None,
            crossmatched,
            nobody,
            everyone,
        )

    def report(self) -> None:
        source, columns = self.source, self.columns
        understood = {
            self._identifier: [source.roles[self._identifier]],
            "time": source.timing[0].headers,
            "product": columns.products,
            "amount": [column.header for column in columns.amounts],
            "less": [column.header for column in columns.returned],
            "state": [*columns.states, *columns.flags],
            "bag": columns.bag,
        }
        source.report(understood, self._used)
        logger = logging.getLogger("xlcalc")
        if not columns.amounts:
            logger.info("%s has no amounts, so each bag or row counts as one unit.", source.name)
        if not (columns.products or columns.names_red_cells):
            logger.info("%s names no products, so every row counts as red cells.", source.name)

    def _rows(self) -> pd.DataFrame:
        """Of other products, only as much as shows which patients and days the list covers."""
        source, parts = self.source, []
        patient = source.roles[self._identifier]
        times = [header for moment in source.moments for header in moment.headers]
        for batch in source.batches([patient, *times, *self.columns.headers]):
            names = self._products_in(batch)
            other = for_each_text(names, self._product_named) == BloodProduct.OTHER
            spare = other & batch[patient].where(other).duplicated()
            parts.append(source.tally.without(batch, spare, "another product, " + names))
        return pd.concat(parts)

    def _refuse_repeated_rows(self, rows: pd.DataFrame) -> None:
        """With no bag numbers, like rows are several units, unless a whole stretch stands twice."""
        if self.columns.bag or len(rows) < 2 * _PASTED_ROWS:
            return
        places = pd.Series(rows.index, rows.index)
        distance = places - places.groupby(
            pd.util.hash_pandas_object(rows.astype("str"), index=False)
        ).transform("first")
        runs = rows[self.source.roles[self._identifier]][distance >= _PASTED_ROWS].groupby(
            distance.ne(distance.shift()).cumsum()
        )
        for _, run in runs if (runs.size() >= _PASTED_ROWS).any() else ():
            if len(run) >= _PASTED_ROWS and run.nunique() > 1:
                self.source.ask(
                    f"From data row {run.index[0] + 1:,}, {self.source.name} repeats "
                    "earlier rows, as when two exports "
                    "overlap. Remove the repeats, or add a column of bag numbers."
                )
                return

    def _products_in(self, rows: pd.DataFrame) -> pd.Series:
        """What all the product columns say, with a tab between them."""
        texts = [texts_of(rows[header]) for header in self.columns.products]
        return sum(("\t" + text for text in texts), pd.Series("", rows.index, "str")).str.strip()

    def _product(self, names: str) -> BloodProduct:
        columns, parts = self.columns, names.split("\t")
        if said := next(
            (self._said[part.casefold()] for part in parts if part.casefold() in self._said), None
        ):
            return said
        if not names and (not columns.products or "blank" in self._said):
            return self._said.get("blank", BloodProduct.RED_CELLS)
        product = product_of(" / ".join(parts))
        if product is BloodProduct.UNKNOWN and names and BloodProduct.RED_CELLS in self._said.values():
            return BloodProduct.OTHER  # the user has named the red cells among codes that say nothing
        return BloodProduct.PERHAPS_BLOOD if product is BloodProduct.SALVAGED else product

    def _bags(self, rows: pd.DataFrame, owners: Owners) -> pd.DataFrame:
        source, columns = self.source, self.columns
        identifiers = rows[source.roles[self._identifier]]
        bags = bag_states.row_states(source, columns, rows).assign(
            identifier=texts_of(identifiers),
            patient=owners(pd.DataFrame({"identifier": identifiers})),
            time=source.best_times(rows)[0],
            bag=bag_states.bag_numbers(rows, next(iter(columns.bag), None)),
            product=self._products_in(rows),
        )
        # A row that records a return may name the bag alone.
        named = (
            bags["product"]
            .mask(bags["product"] == "")
            .groupby(bags["bag"].mask(bags["bag"] == ""))
            .transform("first")
        )
        bags["product"] = bags["product"].mask(bags["product"] == "", named).fillna("")
        kinds = for_each_text(bags["product"], self._product_named)
        return bags.assign(
            kind=kinds,
            timed=bags["time"] != bags["time"].dt.normalize(),
        )

    def _check_products(self, bags: pd.DataFrame) -> None:
        source, unclear = self.source, ~bags["kind"].isin(_PRODUCT_KEYS)
        if unclear.any():
            counts = bags["product"][unclear].replace("", "blank").value_counts()
            example = bags["product"][unclear].mode()[0].partition("\t")[0] or "blank"
            question = (
                f"It is unclear which products of {source.name} are red cells. Say so for each, as in "
                f"{option('--lab-code', 'rbc', example)}, or with salvaged= or other=:"
            )
            source.ask("\n".join([question, *candidates(counts.to_dict())]))

    def _measure(self, bags: pd.DataFrame, rows: pd.DataFrame) -> bool:
        """Adds each row's `amount`, and says whether the red cells are in mL."""
        columns, salvaged = self.columns, (bags["kind"] == BloodProduct.SALVAGED).to_numpy()
        if not columns.amounts:
            counts = for_each_text(bags["product"], count_in, float)
            bags["amount"] = np.where(
                salvaged, np.nan, np.where(bags["bag"] == "", counts, bags["bag"].str.count(_FURTHER_BAG) + 1)
            )
            bags["amount"] -= sum(self._amounts(column, rows, salvaged)[0] for column in columns.returned)
            return False
        read = [self._amounts(column, rows, salvaged) for column in (*columns.amounts, *columns.returned)]
        forms = {bool(form) for values, ml in read for form in np.unique(ml[(values > 0) & ~salvaged])}
        in_ml = forms == {True}
        signs = [1] * len(columns.amounts) + [-1] * len(columns.returned)
        total = np.zeros(len(rows))
        for sign, (values, ml) in zip(signs, read, strict=True):
            converted = ml & ~salvaged & (not in_ml)
            values[converted] = _whole_bags(pd.Series(values[converted]))
            total += sign * np.where(salvaged & ~ml, np.nan, values)
        blank = np.all([texts_of(rows[column.header]) == "" for column in columns.amounts], axis=0)
        if not (
            columns.names_red_cells or columns.crossmatched or columns.amounts[0].state is BagState.GIVEN
        ):
            total[blank] = np.where((bags["bag"][blank] != "") & (not in_ml), 1, np.nan)
        bags["amount"] = np.where(total >= 0, total, np.nan)
        return in_ml

    def _amounts(
        self, column: AmountColumn, rows: pd.DataFrame, salvaged: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's number, 0 for a blank, and whether it is in mL."""
        source, cells = self.source, rows[column.header]
        read = source.numerals(cells)
        read.values[read.doubtful] = np.round(read.values[read.doubtful] * 1000) if column.in_ml else np.nan
        values = read.values[read.places]
        values[texts_of(cells).isin(["", *DASHES])] = 0
        typed = np.full(len(read.values), "", object)
        typed[list(read.units)] = list(read.units.values())
        units = pd.Series(typed[read.places], rows.index, "str")
        for header in self.columns.unit:
            units = units.mask(units == "", texts_of(rows[header]))
        ml, stated = for_each_text(units, unit_is_ml, float), (units != "").to_numpy()
        values[stated & np.isnan(ml) & (values != 0)] = np.nan
        ml = np.where(stated, ml == 1, salvaged | self._column_in_ml(column, values[~stated & ~salvaged]))
        possible = np.where(ml, ~np.isin(values, _MISSING_ML), values <= _MOST_UNITS_IN_A_ROW)
        return np.where(possible & (values >= 0), values, np.nan), ml

    def _column_in_ml(self, column: AmountColumn, values: np.ndarray) -> bool:
        said = self.source.settings.entries("units").keys() & {"rbc_units", "donor_red_cells"}
        words = self.source.columns[column.header]
        if words.says(r"\bmls?\b|\bcc\b") or words.says(r"units|bags|packs|anzahl|einheiten|stueck"):
            return column.in_ml
        if len(said) == 1:
            return "donor_red_cells" in said
        values = values[(values > 0) & (values != 99) & ~np.isin(values, _MISSING_ML)]
        if (values <= _MOST_UNITS_IN_A_ROW / 2).all() and not (column.in_ml and len(values)):
            return False
        if not (values >= _LEAST_ML).all() and not (column.in_ml and np.median(values) >= _LEAST_ML):
            self.source.ask(
                f"“{column.header}” of {self.source.name} could be units or mL. "
                "Give --unit rbc_units=units or --unit donor_red_cells=mL."
            )
        return True

    def _crossmatched(
        self, bags: pd.DataFrame, rows: pd.DataFrame, every_state: set[int]
    ) -> pd.DataFrame | None:
        """With no bag numbers, a crossmatched row and a transfused row may be one bag or two."""
        red = bags[(bags["kind"] == BloodProduct.RED_CELLS) & bags["patient"].notna()]
        rows, columns = rows.loc[red.index], self.columns
        moments = [moment for moment in self.source.moments if moment.event == "crossmatched"]
        if columns.crossmatched:
            units = sum(
                self._amounts(column, rows, np.zeros(len(rows), bool))[0] for column in columns.crossmatched
            )
        elif moments or (columns.bag and BagState.CROSSMATCHED in every_state):
            units = red["held"] * (1.0 if columns.bag or not columns.amounts else red["amount"])
        else:
            return None
        time = red["time"].fillna(self.source.times(rows, moments[0])) if moments else red["time"]
        return red[_EVENT].assign(time=time, units=units).query("units != 0")

    def _of_nobody(self, bags: pd.DataFrame) -> pd.Series:
        nobody = bags["patient"].isna()
        if nobody.sum() > _MOST_WITH_NO_PATIENT * self.source.tally.read:
            places = listed(bags.index[nobody] + 1, 5).replace("“", "").replace("”", "")
            self.source.ask(
                f"{self.source.name} has red cells given with no patient (data rows {places}). "
                "Fill in the patient on every row, or remove those rows."
            )
        return bags["time"][nobody]


def _whole_bags(millilitres: pd.Series) -> pd.Series:
    """Part of a bag is a bag."""
    usual = millilitres[millilitres > 0].median()
    bag = usual if _BAG_ML[0] <= usual <= _BAG_ML[1] else float(UNIT_VOLUME.value)
    return (millilitres / bag).round().clip(lower=1).mask(millilitres == 0, 0)
