"""Which column holds what, and what the words in a log stand for."""

import re
from collections.abc import Mapping, Sequence

import pandas as pd

from xlcalc.core.errors import XlcalcError, unknown_name
from xlcalc.intake.columns.finding import columns_called, find_column, listed, option
from xlcalc.intake.columns.headers import spelling
from xlcalc.intake.columns.values import read_labels
from xlcalc.intake.lists.value_words import BagState, BloodProduct, product_of, state_of
from xlcalc.intake.settings import Settings

_PLATELETS = r"platelets?|pltp|plts?|thrombo[cz]yt\w*|thrombos?|[ap]?tks?"
_GIVEN = r"transfused|issued|used|given|administered|completed|transfundiert|ausgegeben|verabreicht"
_WASTED = (
    r"wasted?|wastage|discard(ed|s)?|expired|outdated?|outdates|destroyed|verfall(en)?|verworfen|vernichtet"
)
_FILLER = re.compile(
    rf"\b({_PLATELETS}|of|daily|per day|total|number|no|nr|n|units?|doses?|bags?|einheiten)\b"
)
_DATE = r"date ?time|date|datum|time|timestamp|zeitpunkt|day|tag"
AMOUNTS = ("used", "wasted", "short")
_HEADERS = {
    "date": (
        rf"((issue|transfusion|use|usage|{_GIVEN}) )?({_DATE})( (of )?(issue|transfusion|use|{_GIVEN}))?"
        rf"|({_GIVEN})( at| on| am)?|(ausgabe|transfusions)(datum|zeitpunkt)"
    ),
    "used": (
        rf"|{_GIVEN}|use|usage|demand|issues|transfusions|quantity|qty|amount|count|verbrauch|anzahl|menge"
    ),
    "wasted": _WASTED,
    "short": r"short|shortages?|purchased?|purchases|bought( in)?|zukauf",
    "unit_id": (
        r"(unit|bag|pack|donation|component|product) (id|no|nr|number)|din|unit|bag|konserven ?(nr|nummer)"
    ),
    "state": r"(unit |final |product )?(status|state|fate|disposition)|verbleib",
    "product": r"(blood )?(product|component)( type| name| description| code)?|produkt|praeparat",
}
_MEANINGS = {"state": ("used", "wasted", "neither"), "product": ("platelets", "other")}
_LEFT_THE_SHELF = (BagState.ISSUED, BagState.GIVEN, BagState.COMPLETED, BagState.INTERRUPTED)
_STAYED = (BagState.ORDERED, BagState.CROSSMATCHED, BagState.CANCELLED, BagState.RETURNED)
_NO_AMOUNT = ("", "no", "nr", "number", "platelet count", "plt count")
_MOST_KINDS = 200  # of states or products
_WHAT = {
    "date": "the date",
    "used": "the units used",
    "wasted": "the units wasted",
    "short": "the units bought in",
    "unit_id": "the unit's number",
    "state": "what became of the unit",
    "product": "the product",
}


def _fits(header: str, role: str) -> bool:
    words = spelling(header)
    if role in AMOUNTS:
        if words in _NO_AMOUNT or _fits(header, "unit_id"):
            return False
        words = " ".join(_FILLER.sub("", words).split())
    return bool(re.fullmatch(_HEADERS[role], words))


def fitness(headers: Sequence[str]) -> int:
    """For choosing a workbook's sheet."""
    return sum(any(_fits(header, role) for header in headers) for role in ("date", "used"))


class Columns:
    """The header for each role, or none."""

    def __init__(self, table: pd.DataFrame, settings: Settings) -> None:
        self.table, self._settings = table, settings
        self.named: dict[str, list[str]] = {}
        for role, entry in settings.entries("columns").items():
            names = entry.texts
            if role not in _HEADERS:
                if not entry.from_site:
                    raise unknown_name("--column", role, _HEADERS)
            elif not entry.from_site or all(columns_called(table.columns, name) for name in names if name):
                self.named[role] = [find_column(table, name) for name in names if name]
        self.ignored = settings.ignored_in(table)
        self.found = dict(self.named)

    @property
    def others(self) -> list[str]:
        taken = {header for headers in self.found.values() for header in headers} | self.ignored
        return [header for header in self.table if header not in taken and self.table[header].notna().any()]

    def candidates(self, role: str) -> list[str]:
        if role in self.named:
            return self.named[role]
        return [header for header in self.others if _fits(header, role)]

    def choose(self, role: str, headers: list[str] | None = None) -> str | None:
        """Only amounts that the user named may have several columns, which are added up."""
        headers = self.candidates(role) if headers is None else headers
        if len(headers) > 1 and (role not in self.named or role not in AMOUNTS):
            raise XlcalcError(
                f"Any of {listed(headers)} could hold {_WHAT[role]}. Say which, as in"
                f" {option('--column', role, headers[0])}."
            )
        self.found[role] = headers
        return headers[0] if headers else None

    def missing(self, role: str) -> XlcalcError:
        return XlcalcError(
            f'No column is known to hold {_WHAT[role]}. Name it with --column {role}="HEADER". '
            f"The columns are {listed(self.table.columns)}."
        )

    def holding(self, role: str) -> list[str]:
        """By their header, or else because they name products or states."""
        if role in self.named or self.candidates(role):
            return self.candidates(role)
        texts = (header for header in self.others if self.table[header].dtype.kind not in "iufM")
        return [
            header for header in texts if _recognised(read_labels(self.table[header]), role).notna().any()
        ]

    def meanings(self, role: str) -> pd.Series:
        """What each row's state or product stands for. One that is not known stops the run."""
        header, choices = self.found[role][0], _MEANINGS[role]
        labels = read_labels(self.table[header]).fillna("")
        entry = self._settings.entries("codes").get(role)
        codes: Mapping[str, str] = {
            str(code).casefold(): word for code, word in (entry.value if entry else {}).items()
        }
        for word in set(codes.values()) - set(choices):
            raise unknown_name(f"kind of {role}", word, choices)
        meanings = labels.str.casefold().map(codes).astype(object).fillna(_recognised(labels, role))
        if len(unknown := labels[meanings.isna()].unique()):
            *first, last = choices
            example = option("--code", role, f"{unknown[0]}={first[0]}")
            raise XlcalcError(
                f"In “{header}”, it is not known what {listed(unknown, 8)} stands for. "
                f"Say for each whether it is {', '.join(first)} or {last}, as in {example}."
            )
        return meanings

    def __str__(self) -> str:
        return ", ".join(
            f"{listed(headers)} as {_WHAT[role]}" for role, headers in self.found.items() if headers
        )


def _state(label: str) -> str | None:
    state = state_of(label)
    if state is BagState.RETURNED and re.search(rf"\b({_WASTED})\b", spelling(label)):
        return "wasted"
    return "used" if state in _LEFT_THE_SHELF else "neither" if state in _STAYED else None


def _product(label: str) -> str | None:
    product = product_of(label)
    if product is BloodProduct.OTHER and re.search(rf"\b({_PLATELETS})\b", spelling(label)):
        return None if re.search("poor|free|frei|arm", spelling(label)) else "platelets"
    return None if product in (BloodProduct.UNKNOWN, BloodProduct.PERHAPS_BLOOD) else "other"


def _recognised(labels: pd.Series, role: str) -> pd.Series:
    meaning = _state if role == "state" else _product
    return labels.map({label: meaning(label) for label in labels.dropna().unique()[:_MOST_KINDS]}).astype(
        object
    )
