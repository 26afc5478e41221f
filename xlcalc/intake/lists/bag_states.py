"""Whether each bag was given: by its last state, and only if that is known to mean given."""

import logging
import re
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from xlcalc.core.cells import DASHES, MISSING_WORDS
from xlcalc.intake.columns.finding import listed, option
from xlcalc.intake.columns.values import read_identifiers
from xlcalc.intake.lists.reader import TimedList, candidates, for_each_text, texts_of
from xlcalc.intake.lists.value_words import BagState as State
from xlcalc.intake.lists.value_words import answer_of, may_deny, state_of

_BLANK = "blank"  # stands for an empty cell in --lab-code
_DATED_STATES = {
    "ordered": State.ORDERED,
    "crossmatched": State.CROSSMATCHED,
    "issued": State.ISSUED,
    **dict.fromkeys(("started", "given", "ended"), State.GIVEN),
    "returned": State.RETURNED,
}
_DENIED = {State.GIVEN: State.RETURNED, State.ISSUED: State.CANCELLED}
_SEQUENCE_DIGITS = 2
_MOST_REPEATED = 0.2


@dataclass
class StateColumns:
    states: list[str]  # the headers of columns that name a state
    flags: dict[str, State]  # the headers of columns of yes and no, and the state that each affirms


def bag_numbers(rows: pd.DataFrame, header: str | None) -> pd.Series | str:
    """Empty for a stand-in such as "n/a" or 0000."""
    if not header:
        return ""
    numbers = read_identifiers(rows[header]).fillna("").str.upper().str.replace(" ", "")
    return numbers.where(numbers.str.contains("[1-9]"), "")


def check_bag_numbers(source: TimedList, header: str, bags: pd.DataFrame) -> None:
    """A product's or an order's number would make many bags one."""
    may_be_another = not source.columns[header].says(r"bag|unit|don|din|konserve|beutel|spende")
    once = bags["state"].isin([State.BLANK, State.GIVEN, *[State.ISSUED] * may_be_another])
    own = bags[once & (bags["bag"].str.len() > _SEQUENCE_DIGITS)]
    own = own if may_be_another else own.drop_duplicates(["bag", "identifier", "time"])
    repeated = own["bag"][own.duplicated(["bag", "product", "word"])]
    if "bag" not in source.named and len(repeated) > _MOST_REPEATED * len(own):
        source.ask(
            f"In {source.name}, numbers under “{header}” are given more than once, "
            f"such as “{repeated.iloc[0]}”. "
            f"Give {source.offer('bag', header)} if each is one bag, or {source.offer('bag', '')} if not."
        )


def rows_given(source: TimedList, rows: pd.DataFrame) -> pd.Index:
    """For a list of any product whose roles name its patient, code, status and bag."""
    roles = source.roles
    columns = StateColumns([roles["status"]] if "status" in roles else [], {})
    if columns.states and (texts_of(rows[roles["status"]]) == "").all():
        columns.states = []
    patients = texts_of(rows[roles["patient"]])
    bags = row_states(source, columns, rows).assign(
        identifier=patients,
        patient=patients,
        product=texts_of(rows[roles["code"]]),
        bag=bag_numbers(rows, roles.get("bag")),
        time=source.times(rows, source.timing[0]),
        amount=1.0,
    )
    every_state, bags = set(bags["state"].tolist()), last_states(source, bags, in_ml=False)
    given = were_given(source, columns, bags, every_state, in_ml=False) & (
        bags["state"] != State.CONTRADICTORY
    )
    return without_the_rest(source, bags, given).index


def without_the_rest(source: TimedList, bags: pd.DataFrame, given: pd.Series) -> pd.DataFrame:
    reasons = ("not given (" + bags["word"] + ")").mask(bags["passed_on"], "the bag went to another patient")
    return source.tally.without(bags, ~given, reasons)


def row_states(source: TimedList, columns: StateColumns, rows: pd.DataFrame) -> pd.DataFrame:
    """Each row's `state`, from all the columns that bear on it, and the `word` that decided it."""
    states, words = np.full(len(rows), State.BLANK), np.full(len(rows), _BLANK, object)
    given = np.zeros(len(rows), bool)

    def add(found: np.ndarray, texts: object) -> None:
        np.copyto(words, texts, where=found > states)  # type: ignore[arg-type]
        np.maximum(states, found, out=states)
        np.logical_or(given, found == State.GIVEN, out=given)

    said = _answers(source)
    for header in columns.states:
        own = for_each_text(rows[header], lambda text: said.get(text.casefold(), state_of(text)), int)
        add(own, texts_of(rows[header]).to_numpy(object))
    for header, state in columns.flags.items():
        texts = texts_of(rows[header]).to_numpy(object)
        own = for_each_text(rows[header], partial(_flag, header=header, state=state, said=said), int)
        add(own, np.where(own == State.UNKNOWN, texts, f"{header}: " + texts))
    dated = {m.date: _DATED_STATES[m.event] for m in source.moments if m.event in _DATED_STATES}
    # One column of times is merely when. Several tell how far each bag got.
    stages = set(dated.values()) - {State.RETURNED}
    tells = len(stages) > 1 and "time" not in source.roles and bool(stages & {State.ISSUED, State.GIVEN})
    open_rows = states == State.BLANK
    for header, state in dated.items():
        filled = for_each_text(rows[header], lambda text: any(map(str.isdigit, text)), bool)
        if state is State.RETURNED:
            add(filled * state, "returned")
        elif tells and (source.timing[0].event != "plain"):
            confirms = (states == State.ISSUED) & (state is State.GIVEN)
            add((filled & (open_rows | confirms)) * state, state.name.lower())
    states[given & (states >= State.CANCELLED)] = State.CONTRADICTORY
    return pd.DataFrame({"state": states, "word": words}, rows.index)


def _answers(source: TimedList) -> dict[str, State]:
    return {
        code.strip().casefold(): state
        for key, state in (("given", State.GIVEN), ("not_given", State.RETURNED))
        for code in source.settings.lab_codes(key)
    }


def _flag(text: str, header: str, state: State, said: dict[str, State]) -> State:
    legend = {code: answer_of(word) for code, word in re.findall(r"(\d) ?[=:] ?(\w+)", header)}
    answer = legend.get(text) if legend else answer_of(text)
    if answer is None and state is State.RETURNED and re.search(r"(?i)reason|why|grund|\bby\b", header):
        return State.BLANK if text.casefold() in ("", *DASHES, *MISSING_WORDS, "none") else state
    if answer is None:
        return said.get(text.casefold(), state_of(text))
    return state if answer else _DENIED.get(state, State.BLANK)


def last_states(source: TimedList, bags: pd.DataFrame, in_ml: bool) -> pd.DataFrame:
    """One row for each bag and patient: its last state, at the time when that began.

    `bags` has bag, product, identifier, time, state and amount. `held` is added: it was ever crossmatched.
    """
    bags = bags.assign(held=(bags["state"] > State.ORDERED) & (bags["state"] != State.CANCELLED))
    numbered = bags["bag"] != ""
    if not numbered.any():
        return bags.assign(passed_on=False)
    own = bags[numbered].sort_values(["time", "state"], kind="stable")
    # "Unit 1" and "Unit 2" start again with each patient and day.
    if own["bag"].str.len().max() <= _SEQUENCE_DIGITS:
        own["bag"] = own["bag"] + " " + own["identifier"] + " " + own["time"].dt.date.astype("str").fillna("")
    # The halves of a double donation share a number, and each reaches the same state as another product.
    product = own["product"].str.lower().str.strip(". ")
    halves = product.groupby([own["bag"], own["state"]]).transform("nunique") > 1
    bag = own.groupby([own["bag"], product.where(halves.groupby(own["bag"]).transform("any"), "")]).ngroup()
    holder = own["identifier"].mask(own["identifier"] == "").groupby(bag).ffill().groupby(bag).bfill()
    spell = own.groupby([bag, holder.fillna("")]).ngroup()
    place = pd.Series(np.arange(len(own)), own.index)
    last = place.groupby(spell).transform("max")
    running = own["state"].isin([State.GIVEN, State.INTERRUPTED, State.COMPLETED, State.BLANK])
    ends_given = running.groupby(spell).transform("last")
    began = own["time"].where(running & (place > place.where(~running, -1).groupby(spell).transform("max")))
    tied = (own["state"] == State.GIVEN) & (own["time"] == own["time"].groupby(spell).transform("last"))
    unclear = tied.groupby(spell).transform("any") & (own["state"] >= State.CANCELLED)
    amounts = own["amount"].where(running & (own["amount"] > 0)).groupby(spell)
    one_amount = amounts.transform("max").where(amounts.transform("nunique") == 1)
    latest = own.assign(
        time=own["time"].mask(ends_given, began.groupby(spell).transform("min")),
        state=own["state"].mask(unclear, State.CONTRADICTORY),
        held=own["held"].groupby(spell).transform("any"),
        patient=own["patient"].groupby(spell).transform("first"),
        amount=own["amount"].mask(ends_given & (amounts.transform("count") > 0) & in_ml, one_amount),
        passed_on=last < place.groupby(bag).transform("max"),
    )
    latest = source.tally.without(latest, place < last, "an earlier row of the same bag")
    return pd.concat([latest, bags[~numbered].assign(passed_on=False)]).sort_index()


def were_given(
    source: TimedList, columns: StateColumns, bags: pd.DataFrame, every_state: set[int], in_ml: bool
) -> pd.Series:
    """Asks about each state that leaves it open. `every_state` holds those of the whole list."""
    state, said = bags["state"], _answers(source)
    answered = bags["word"].str.casefold().map(said)
    given = state.isin([State.GIVEN, State.COMPLETED, State.CONTRADICTORY, *[State.INTERRUPTED] * in_ml])
    # A list that never says "transfused" records returns, so what was issued and stayed out was given.
    presumed = pd.Series(False, bags.index)
    if not every_state & {State.GIVEN, State.COMPLETED}:
        presumed = (state == State.ISSUED) & ~_may_have_come_back(columns, bags)
    if not (columns.states or every_state & {State.GIVEN, State.COMPLETED, State.ISSUED}):
        presumed |= (state == State.BLANK) & (not set(columns.flags.values()) & _DENIED.keys())
    if (presumed & (state == State.ISSUED)).any():
        logging.getLogger("xlcalc").info(
            "%s records no transfusions as such, so a bag that was issued and not returned counts as given.",
            source.name,
        )
    uncertain = state.isin([State.BLANK, State.ISSUED, State.INTERRUPTED, State.UNKNOWN]) & ~given
    passed_on = uncertain & bags["passed_on"]
    if (asked := uncertain & ~presumed & ~passed_on & answered.isna()).any():
        counts = bags["word"][asked].value_counts()
        offers = " or ".join(option("--lab-code", key, counts.index[0]) for key in ("given", "not_given"))
        question = (
            f"In {source.name}, it is unclear whether these bags were given. Say so for each, as in {offers}:"
        )
        source.ask("\n".join([question, *candidates(counts.to_dict())]))
    return given | (uncertain & ~passed_on & (answered != State.RETURNED))


def _may_have_come_back(columns: StateColumns, bags: pd.DataFrame) -> pd.Series:
    """With no bag number, a later return may be this very bag, or another one."""
    back = (bags["state"] >= State.CANCELLED) & (bags["bag"] == "") & bool(columns.states)
    latest = bags["time"].where(back).groupby(bags["identifier"]).transform("max")
    return (latest >= bags["time"]) & (bags["bag"] == "")


def ask_about_comments(source: TimedList, comments: list[str], rows: pd.DataFrame) -> None:
    """`rows` are those that would count."""
    for header in comments:
        if len(denying := texts_of(rows[header])[for_each_text(rows[header], may_deny, bool)].unique()):
            source.ask(
                f"In {source.name}, “{header}” says {listed(denying, 3)} of bags that would count. Give "
                f"{source.offer('status', header)} if it tells their fate, or else "
                f"{source.offer('comment', '')}."
            )
