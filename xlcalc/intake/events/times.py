"""From ISO text to minutes on the hospital's clock."""

import logging

import numpy as np
import pandas as pd

from xlcalc.core.errors import XlcalcError

# A bare date stands for its noon. The offset is cut off first, as DuckDB's versions differ on it.
MACROS = r"""
CREATE MACRO offset_text(text) AS CASE
    WHEN length(text) <= 16 THEN '' WHEN text[-1] = 'Z' THEN 'Z'
    WHEN text[-6] IN ('+', '-') THEN text[-6:] WHEN text[-5] IN ('+', '-') THEN text[-5:]
    WHEN text[-3] IN ('+', '-') THEN text[-3:] ELSE '' END;
CREATE MACRO offset_minutes(zone) AS CASE
    WHEN zone = 'Z' THEN 0
    WHEN zone <> '' THEN (CASE WHEN zone[1] = '-' THEN -1 ELSE 1 END)
        * (60 * try_cast(zone[2:3] AS INTEGER)
            + CASE WHEN length(zone) > 3 THEN try_cast(zone[-2:] AS INTEGER) ELSE 0 END)
    END;
CREATE MACRO written_minutes(text) AS CASE WHEN text[5] = '-' AND text[:4] BETWEEN '1900' AND '2299' THEN
    floor(epoch(try_cast(text[:16] AS TIMESTAMP)) / 60) + CASE WHEN length(text) = 10 THEN 720 ELSE 0 END
    END;
"""
_DAYLIGHT_SAVING = 60


class Clock:
    """Converts to the site's time zone. With none, times stand as written, if their offsets allow it."""

    def __init__(self, timezone: str) -> None:
        self._timezone = timezone
        self._offsets: set[float] = set()

    def local(self, written: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """NaN is no time, or no offset."""
        zoned = ~np.isnan(written + offsets)
        if not self._timezone:
            self._offsets.update(pd.unique(offsets[zoned]))
            return written
        instants = pd.DatetimeIndex(((written - offsets)[zoned] * 60).astype("datetime64[s]"), tz="UTC")
        local = written.copy()
        local[zoned] = instants.tz_convert(self._timezone).tz_localize(None).asi8 // 60
        return local

    def check(self) -> None:
        remedy = 'Name the time zone in the site file, as timezone = "Europe/Berlin" under [platelets].'
        if self._offsets and max(self._offsets) - min(self._offsets) > _DAYLIGHT_SAVING:
            raise XlcalcError(f"The times are in several time zones, so their days are unclear. {remedy}")
        if self._offsets == {0}:
            logging.getLogger("xlcalc").info("The times are in UTC, so days end at midnight UTC. %s", remedy)
