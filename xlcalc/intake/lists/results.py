"""The results of a few tests from a list: a row for each result, or a column for each test."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property

import numpy as np
import pandas as pd

from xlcalc.core.errors import XlcalcError
from xlcalc.intake.columns.finding import listed, option
from xlcalc.intake.columns.headers import spelling
from xlcalc.intake.columns.numerals import distinct_cells
from xlcalc.intake.lists import header_words, value_words
from xlcalc.intake.lists.lab_tests import LabTest, values_of
from xlcalc.intake.lists.layout import ListColumn
from xlcalc.intake.lists.reader import TimedList, candidates, for_each_text, texts_of

Owners = Callable[[pd.DataFrame], pd.Series]  # each row's patient: missing for none, and -1 for a stranger

_TEST = ("code", "label", "unit")
_RESULT_ROLES = (*_TEST, "value", "status", "cancelled", "specimen", "comment")
_DOUBTS = (
    "",
    "has no time of collection, so another of its times was used",
    "has a comment from the laboratory that casts doubt on it",
)


class ResultList:
    def __init__(self, source: TimedList, tests: Mapping[str, LabTest], further: Sequence[str] = ()) -> None:
        """`further` names columns to keep beside the results."""
        self.source, self.tests = source, tests
        self._further = {f"further {header}": header for header in further}
        self._groups: list[tuple[str, ...]] = []  # each code, label and unit that may fit a test
        self._codes = {name: source.settings.lab_codes(name) for name in tests}
        self._name_of = cache(self._test_named)
        self._roles = {role: source.roles[role] for role in _RESULT_ROLES if role in source.roles}
        spare = [column for header, column in source.columns.items() if header not in source.roles.values()]
        # In a wide list the header names the test.
        is_long = "value" in self._roles and self._roles.keys() & {"code", "label"}
        self._wide = [
            c.header for c in spare if not is_long and c.is_numeric and self._name_of("", c.header, "")
        ]
        for role in ("code", "label", "value") if self._wide else ():
            self._roles.pop(role, None)
        self._recognise([column for column in spare if not (column.is_date or column.is_clock)])
        self._names_tests = bool(self._wide or self._roles.keys() & {"code", "label"})

    def _recognise(self, spare: list[ListColumn]) -> None:
        """Under an unknown header, a column may still name the test or give the status."""
        source, roles = self.source, self._roles
        spare = [column for column in spare if not column.says(header_words.HARMLESS) or column.says("name")]
        for column in spare if "status" not in source.named else ():
            ranks = set(map(value_words.result_rank, column.texts))
            if value_words.VOID in ranks and None not in ranks and max(map(len, column.texts)) > 1:
                roles.setdefault("status", column.header)
        if self._wide or "value" not in roles or roles.keys() & {"code", "label"} or "label" in source.named:
            return
        others = [c for c in spare if c.header not in roles.values() and len(c.texts) > 1]
        if naming := [c for c in others if any(self._name_of("", text, "") for text in c.texts)]:
            roles["label"] = naming[0].header
        elif others := [column for column in others if not column.says(header_words.HARMLESS)]:
            source.ask(
                f"No column of {source.name} clearly names each row's test. Give "
                f"{source.offer('label', others[0].header)} or the like, or "
                f"{source.offer('label', '')} if all "
                "rows are of one test."
            )
            source.settle()

    def read(self, identifier: str, owners: Owners) -> pd.DataFrame:
        """patient, time, timed, test, value, typed and doubt, for each result that counts.

        The value is NaN where it cannot be read, and so may the time be.
        """
        source, tally = self.source, self.source.tally
        source.require(identifier, *["value"] * (not self._wide))
        times = {header: header for moment in source.timing for header in moment.headers}
        batches = self._batches(**times, **self._further, identifier=source.roles[identifier])
        rows = self._named(pd.concat(map(self._of_tests, batches)))
        if self._wide:
            tally.read, tally.noun, rows = tally.read * len(self._wide), "result", rows.reset_index(drop=True)
        self._check_tests()
        rows["patient"] = owners(rows)
        rows = tally.without(rows, rows["patient"].isna(), "no patient")
        rows = tally.without(rows, rows["patient"] == -1, "a patient who is not among the cases")
        rows = self._measured(self._valid(rows))
        rows["time"], stand_in = source.best_times(rows)
        source.settle()
        rows["timed"] = rows["time"] != rows["time"].dt.normalize()
        commented = _saying(rows["comment"], value_words.DOUBTFUL_SAMPLE) if "comment" in rows else False
        rows["doubt"] = pd.Categorical.from_codes(np.maximum(stand_in, 2 * commented), _DOUBTS)
        return self._current(rows)[
            ["patient", "time", "timed", "test", "value", "typed", "doubt", *self._further]
        ]

    def report(self, identifier: str, used: int) -> None:
        time = self.source.timing[0]
        roles = {role: [header] for role, header in self._roles.items()}
        understood = {identifier: [self.source.roles[identifier]], "time": time.headers, "tests": self._wide}
        self.source.report(understood | roles, used)
        if time.event in ("received", "resulted") and "time" not in self.source.roles:
            logging.getLogger("xlcalc").warning(
                "%s has no time of collection, so “%s” stands in for it.", self.source.name, time.date
            )

    def further_columns(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows[list(self._further)].rename(columns=self._further)

    def _batches(self, **more: str) -> Iterator[pd.DataFrame]:
        """With a role's name for each column."""
        roles = self._roles | more
        for batch in self.source.batches([*roles.values(), *self._wide]):
            rows = pd.DataFrame(
                {name: batch[header] for name, header in roles.items()}, batch.index, copy=False
            )
            yield from [rows.assign(label=header, value=batch[header]) for header in self._wide] or [rows]

    def _test_named(self, code: str, label: str, unit: str) -> str:
        for name, codes in self._codes.items():
            if {code.casefold(), label.casefold()} & {given.strip().casefold() for given in codes}:
                return name if self.tests[name].may_be_in(unit) else ""
        named = (
            name
            for name, test in self.tests.items()
            if not self._codes[name] and test.is_named(code, label, unit)
        )
        return next(named, "")

    def _of_tests(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows whose code or label may be one of the tests. Most are not."""
        if not self._names_tests:
            return rows
        keys, places = _combinations(rows, _TEST[:2])
        possible = np.array([bool(self._name_of(*key, "")) for key in keys], bool)
        return self.source.tally.without(rows, ~possible[places], "another test")

    def _named(self, rows: pd.DataFrame) -> pd.DataFrame:
        """With each row's `test`, and a `group` for its code, label and unit."""
        self._groups, places = _combinations(rows, _TEST)
        only = "" if self._names_tests else next(iter(self.tests))
        names = pd.Categorical(
            [only or self._name_of(*key) or None for key in self._groups], list(self.tests)
        )
        rows = rows.drop(columns=list(_TEST), errors="ignore").assign(group=places, test=names.take(places))
        return self.source.tally.without(rows, rows["test"].isna(), "another test")

    @cached_property
    def _every_test(self) -> Counter[tuple[str, ...]]:
        """The rows of each code, label and unit. It reads the list again, so it is for questions alone."""
        found: Counter[tuple[str, ...]] = Counter()
        for rows in self._batches():
            keys, places = _combinations(rows, _TEST)
            found.update(dict(zip(keys, np.bincount(places).tolist(), strict=True)))
        return found

    def _check_tests(self) -> None:
        if not self._names_tests:
            return
        for name, test in self.tests.items():
            found = [key for key in self._groups if self._name_of(*key) == name]
            labels = {(label or code).casefold(): label or code for code, label, _ in found}
            several = len(labels) > 1 and not all(map(test.is_plainly, labels.values()))
            one_label = len(labels) == 1 < len({code.casefold() for code, _, _ in found})
            if self._codes[name] and not found and test.required:
                self.ask_which(name, f"No row has the code {listed(self._codes[name])} given for")
            elif not found and test.required:
                self.ask_which(
                    name, "No test is named as", [key for key in self._every_test if test.has_unit(key[2])]
                )
            elif (several or one_label) and not self._codes[name]:
                self.ask_which(name, "Several tests could be", found)
            elif found and not self._codes[name]:
                logging.getLogger("xlcalc").info(
                    "In %s, taking %s as %s.", self.source.name, listed(labels.values()), name
                )

    def ask_which(self, name: str, cause: str, among: list[tuple[str, ...]] | None = None) -> None:
        keys = sorted(among or self._every_test, key=lambda key: ("mol" in key[2], -self._every_test[key]))
        lines = candidates({"  ".join(filter(None, key)): self._every_test[key] for key in keys})
        ask = f"Give {option('--lab-code', name, 'CODE')} with a code or name; repeat it for several."
        self.source.ask("\n".join([f"{cause} {name} in {self.source.name}. {ask} The candidates:", *lines]))

    def _valid(self, rows: pd.DataFrame) -> pd.DataFrame:
        """With the `rank` of each row's status."""
        source = self.source
        if "specimen" in rows:
            rows = source.tally.without(
                rows, _saying(rows["specimen"], value_words.NOT_BLOOD), "not a blood sample"
            )
        if "cancelled" in rows:
            marked = for_each_text(
                rows["cancelled"], lambda text: text and value_words.answer_of(text) is not False, bool
            )
            rows = source.tally.without(rows, marked, "cancelled")
        if "status" not in rows:
            return rows.assign(rank=0)
        return rows.assign(rank=status_ranks(source, rows["status"]))

    def _measured(self, rows: pd.DataFrame) -> pd.DataFrame:
        """With each `value` in its input's unit, and without the rows that say that there is none."""
        values, absent = np.full(len(rows), np.nan), np.zeros(len(rows), bool)
        for group, places in rows.groupby("group").indices.items():
            name, (code, label, unit) = rows["test"].iloc[places[0]], self._groups[group]
            try:
                values[places], absent[places] = values_of(
                    self.source,
                    self.tests[name],
                    rows["value"].iloc[places],
                    name,
                    code or label or self._roles["value"],
                    unit,
                )
            except XlcalcError as error:
                self.source.ask(f"In {self.source.name}: {error.for_command}")
        return self.source.tally.without(rows.assign(typed=rows["value"], value=values), absent, "no result")

    def _current(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Without results that are void or replaced, and with each of the others once."""
        tally, sample = self.source.tally, ["patient", "time", "test"]
        if "status" in rows:
            void = rows["rank"] == value_words.VOID
            withdrawn = void.groupby([rows[key] for key in (*sample, "value")], dropna=False).transform("any")
            rows = tally.without(
                rows, withdrawn, "the status “" + texts_of(rows["status"]).where(void, "withdrawn") + "”"
            )
            best = rows.groupby([*sample, "group"], dropna=False)["rank"].transform("max")
            # With a date alone, two rows may be two samples.
            rows = tally.without(
                rows, (rows["rank"] < best) & rows["timed"], "replaced by a final or corrected result"
            )
        return tally.without(rows, rows.duplicated([*sample, "value"]), "the same result twice")


def status_ranks(source: TimedList, statuses: pd.Series) -> np.ndarray:
    """Asks about any that is neither known nor explained."""
    said = {
        code.casefold(): rank
        for key, rank in (("valid", 1), ("void", value_words.VOID))
        for code in source.settings.lab_codes(key)
    }
    ranks = for_each_text(
        statuses, lambda text: said.get(text.casefold(), value_words.result_rank(text)), float
    )
    if unknown := list(texts_of(statuses)[np.isnan(ranks)].unique()):
        offers = " or ".join(option("--lab-code", key, unknown[0]) for key in ("valid", "void"))
        source.ask(
            f"In {source.name}, it is unclear whether results with the status "
            f"{listed(unknown, 12)} count. "
            f"Say so for each, as in {offers}."
        )
    return ranks


def _saying(column: pd.Series, pattern: str) -> np.ndarray:
    return for_each_text(column, lambda text: re.search(pattern, spelling(text)) is not None, bool)


def _combinations(rows: pd.DataFrame, roles: Sequence[str]) -> tuple[list[tuple[str, ...]], np.ndarray]:
    """The different combinations of these columns' texts, and the place of each row's among them."""
    keys: list[tuple[str, ...]] = [()] * bool(len(rows))
    places = np.zeros(len(rows), np.intp)
    for role in roles:
        if role not in rows:
            keys = [(*key, "") for key in keys]
            continue
        cells, own = distinct_cells(rows[role])
        texts = cells.fillna("").str.strip().tolist()
        if len(keys) > 1:
            places, found = pd.factorize(places * len(texts) + own)
        else:
            places, found = own, np.arange(own.max(initial=-1) + 1)
        keys = [(*keys[pair // len(texts)], texts[pair % len(texts)]) for pair in found.tolist()]
    return keys, places
