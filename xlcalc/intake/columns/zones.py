"""From times with an offset to times on the hospital's clock."""

from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from xlcalc.core.errors import XlcalcError

_DAYLIGHT_SAVING = 60  # minutes
_REMEDY = "Name the hospital's time zone, as --timezone Europe/Berlin or as timezone under [read]."


def checked_timezone(name: str, value: Any) -> str:
    try:
        return value if value == "" else ZoneInfo(value).key
    except (KeyError, ValueError, TypeError, OSError) as error:
        raise XlcalcError(f'{name} is {value!r}. Name a time zone, such as "Europe/Berlin".') from error


class Clock:
    """Converts one source's times to the site's zone. With none, they stand as written."""

    def __init__(self, timezone: str) -> None:
        self._timezone = timezone
        self.ignored: set[float] = set()  # the offsets of the times that stand as written

    def local(self, written: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """In whole minutes. NaN is no time, or no offset."""
        zoned = ~np.isnan(written + offsets)
        if not self._timezone:
            self.ignored.update(pd.unique(offsets[zoned]))
            return written
        instants = pd.DatetimeIndex(((written - offsets)[zoned] * 60).astype("datetime64[s]"), tz="UTC")
        local = written.copy()
        local[zoned] = instants.tz_convert(self._timezone).tz_localize(None).asi8 // 60
        return local

    @property
    def in_several_zones(self) -> bool:
        return bool(self.ignored) and max(self.ignored) - min(self.ignored) > _DAYLIGHT_SAVING

    def check(self, source: str) -> None:
        if self.in_several_zones:
            raise XlcalcError(f"The times of {source} are in several time zones. {_REMEDY}")

    def check_beside(self, source: str, other: "Clock", other_source: str) -> None:
        """A time with an offset other than UTC's is taken to be on the same clock as one with none."""
        self.check(source)
        other.check(other_source)
        if self.ignored and other.ignored:
            alike = bool(self.ignored & other.ignored)
        else:
            alike = self.ignored | other.ignored != {0}
        if not alike:
            raise XlcalcError(
                f"The times of {source} ({self._zone}) and of {other_source} ({other._zone}) "
                f"may not be on the same clock. {_REMEDY}"
            )

    @property
    def _zone(self) -> str:
        hours = (f"UTC{offset / 60:+g}" if offset else "UTC" for offset in sorted(self.ignored))
        return " and ".join(hours) or "no zone stated"
