"""Which codes mean what: the defaults, and a site's own under [platelets]."""

import fnmatch
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

from xlcalc.core.errors import XlcalcError, unknown_name
from xlcalc.core.site import Site
from xlcalc.core.units import PER_NL
from xlcalc.intake.columns.zones import checked_timezone

MOST_GROUPS = 40
GROUP_KINDS = {"drugs": "drug", "conditions": "condition", "procedures": "procedure"}


class Coding(NamedTuple):
    system: str
    code: str
    name: str


class CodeGroup(NamedTuple):
    kind: str  # drug, condition or procedure
    name: str
    patterns: tuple[str, ...]


_BLOOD_CANCERS = tuple(f"C{number}*" for number in range(81, 97))
# The paper's list is in a supplement that we lack. These are ours, in ATC, ICD-10 and the German OPS.
DEFAULT_GROUPS = (
    CodeGroup("drug", "chemotherapy", ("L01*", "name:*cytarabin*", "name:*gemcitabin*")),
    CodeGroup("drug", "heparin", ("B01AB*", "name:heparin*", "name:enoxaparin*")),
    CodeGroup("drug", "linezolid", ("J01XX08", "name:linezolid*")),
    CodeGroup("condition", "blood cancer or marrow failure", (*_BLOOD_CANCERS, "D46*", "D61*")),
    CodeGroup(
        "condition", "thrombocytopenia", tuple(f"D69{dot}{n}*" for dot in (".", "") for n in range(3, 7))
    ),
    CodeGroup("condition", "liver disease", ("K70*", "K72*", "K74*")),
    CodeGroup("condition", "sepsis", ("A40*", "A41*")),
    CodeGroup("procedure", "chemotherapy course", ("8-542*", "8-543*", "8-544*")),
    CodeGroup("procedure", "stem cell transplant", ("5-411*", "8-805*")),
    CodeGroup("procedure", "extracorporeal circulation", ("8-851*", "8-852*")),
    CodeGroup("procedure", "dialysis", ("8-853*", "8-854*", "8-855*")),
    CodeGroup("procedure", "surgery", ("5-*",)),
)


@dataclass(frozen=True)
class Codes:
    count_codes: tuple[str, ...] = ("777-3", "26515-7")  # LOINC
    transfusion_codes: tuple[str, ...] = ("12719002",)  # SNOMED CT
    outpatient_classes: tuple[str, ...] = ("AMB", "VR", "HH", "FLD", "PRENC")
    count_unit: str = PER_NL.symbol  # of counts that state none
    timezone: str = ""
    groups: tuple[CodeGroup, ...] = DEFAULT_GROUPS

    def with_site(self, site: Site) -> "Codes":
        zone = checked_timezone("timezone", site.section("read").get("timezone", self.timezone))
        try:
            return replace(self, timezone=zone).with_settings(site.section("platelets"))
        except XlcalcError as error:
            raise XlcalcError(f"In {site.origin}, under [platelets]: {error}") from error

    def with_settings(self, settings: Mapping[str, Any]) -> "Codes":
        changes: dict[str, Any] = {}
        groups = self.groups
        for name, value in settings.items():
            if name in GROUP_KINDS:
                kept = (group for group in groups if group.kind != GROUP_KINDS[name])
                groups = (*kept, *_groups(name, value))
            elif name in _CHECKS:
                changes[name] = _CHECKS[name](name, value)
            else:
                raise unknown_name("platelets setting", name, [*_CHECKS, *GROUP_KINDS])
        if len(groups) > MOST_GROUPS:
            raise XlcalcError(f"There are {len(groups)} groups of codes, and the limit is {MOST_GROUPS}.")
        order = list(GROUP_KINDS.values())
        return replace(
            self, groups=tuple(sorted(groups, key=lambda group: order.index(group.kind))), **changes
        )

    def as_texts(self) -> list[str]:
        """For a model file, so that a forecast reads what the fit read. Each is a setting in JSON."""
        plain = [[name, getattr(self, name)] for name in _CHECKS]
        return [json.dumps(entry) for entry in (*plain, *self.groups)]

    @classmethod
    def from_texts(cls, texts: Sequence[str]) -> "Codes":
        settings: dict[str, Any] = {name: {} for name in GROUP_KINDS}
        try:
            for name, *rest in map(json.loads, texts):
                if len(rest) == 2:
                    settings[f"{name}s"][rest[0]] = rest[1]
                else:
                    (settings[name],) = rest
            return cls().with_settings(settings)
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise XlcalcError("The model's list of codes is damaged. Fit the model again.") from error

    def group_of(self, kind: str, codings: Sequence[Coding]) -> int | None:
        """The first group that fits."""
        for place, group in enumerate(self.groups):
            if group.kind == kind and matches(group.patterns, codings):
                return place
        return None


def matches(patterns: tuple[str, ...], codings: Sequence[Coding]) -> bool:
    """A pattern is CODE, SYSTEM|CODE or name:TEXT, in any case, where * stands for anything."""
    by_code, by_system, by_name = _compiled(patterns)
    return any(
        by_code.match(coding.code)
        or by_system.match(f"{coding.system}|{coding.code}")
        or by_name.match(coding.name)
        for coding in codings
    )


@cache
def _compiled(patterns: tuple[str, ...]) -> list[re.Pattern[str]]:
    names = [pattern[5:] for pattern in patterns if pattern.startswith("name:")]
    codes = [pattern for pattern in patterns if not pattern.startswith("name:")]
    sets = ([code for code in codes if "|" not in code], [code for code in codes if "|" in code], names)
    return [re.compile("|".join(map(_expression, texts)) or "(?!)", re.IGNORECASE) for texts in sets]


def _expression(pattern: str) -> str:
    return fnmatch.translate(re.sub(r"[?\[]", r"[\g<0>]", pattern))


def _patterns(name: str, value: Any) -> tuple[str, ...]:
    items = value if isinstance(value, list) else [value]
    if not all(type(item) in (str, int) and str(item).strip() for item in items):
        raise XlcalcError(f'{name} must be a list of codes, such as ["777-3", "26515-7"].')
    return tuple(str(item).strip() for item in items)


def _groups(name: str, value: Any) -> list[CodeGroup]:
    if not isinstance(value, dict) or not all(0 < len(label) <= 60 for label in value):
        raise XlcalcError(
            f'{name} must name groups of codes, such as {name} = {{ chemotherapy = ["L01*"] }}.'
        )
    return [CodeGroup(GROUP_KINDS[name], label, _patterns(label, codes)) for label, codes in value.items()]


def _count_unit(name: str, value: Any) -> str:
    return PER_NL.parse(str(value), "platelet counts").symbol


_CHECKS = {
    "count_codes": _patterns,
    "transfusion_codes": _patterns,
    "outpatient_classes": _patterns,
    "count_unit": _count_unit,
    "timezone": checked_timezone,
}
