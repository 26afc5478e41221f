"""The site file's `[audit]` section: thresholds, targets and two settings in words."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from xlcalc.auditing.indicators import thresholds
from xlcalc.auditing.indicators.declared import INDICATORS
from xlcalc.core.constants import Constant
from xlcalc.core.errors import XlcalcError, unknown_name
from xlcalc.core.site import Site

THRESHOLDS = tuple(item for item in vars(thresholds).values() if isinstance(item, Constant))
CONSTANTS = {item.name: item for item in (*THRESHOLDS, *(indicator.target for indicator in INDICATORS))}


@dataclass(frozen=True)
class AuditSettings:
    values: Mapping[str, float] = field(default_factory=dict)  # as a calculator's `settings`
    txa_procedures: tuple[str, ...] = ()  # those expected to lose over 500 mL; none means all
    units_given: str = ""  # when the red cells were given, if not in the whole stay: "in theatre"

    def __getitem__(self, constant: Constant) -> float:
        return self.values.get(constant.name, float(constant.value))

    def worded(self, text: str) -> str:
        """An indicator's numerator or denominator, with the thresholds in force."""
        return text.format_map({name: f"{self[constant]:g}" for name, constant in CONSTANTS.items()})


def audit_settings(site: Site) -> AuditSettings:
    section = dict(site.section("audit"))
    procedures, units_given = section.pop("txa_procedures", []), section.pop("units_given", "")
    try:
        if not isinstance(procedures, list) or not isinstance(units_given, str):
            raise XlcalcError("txa_procedures must be a list in square brackets, and units_given a text.")
        for name in section.keys() - CONSTANTS.keys():
            raise unknown_name("audit setting", name, [*CONSTANTS, "txa_procedures", "units_given"])
        values = {name: float(CONSTANTS[name].checked(value)) for name, value in section.items()}
        settings = AuditSettings(values, tuple(map(str, procedures)), units_given)
        if settings[thresholds.SCREEN_FROM] > settings[thresholds.SCREEN_TO]:
            raise XlcalcError("screen_from_days must not be more than screen_to_days.")
        for indicator in INDICATORS:
            if indicator.kind == "share" and 0 < settings[indicator.target] < 1:
                raise XlcalcError(f"{indicator.target.name} is in per cent: write 90 for 90%, not 0.9.")
    except XlcalcError as error:
        raise XlcalcError(f"In {site.origin}, under [audit]: {error}") from error
    return settings
