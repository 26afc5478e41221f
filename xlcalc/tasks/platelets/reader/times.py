"""From ISO text to minutes on the hospital's clock."""

import logging

from xlcalc.core.errors import XlcalcError
from xlcalc.intake.columns.zones import Clock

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


def check(clock: Clock) -> None:
    """With no time zone, times stand as written, if their offsets allow it."""
    remedy = 'Name the time zone in the site file, as timezone = "Europe/Berlin" under [read].'
    if clock.in_several_zones:
        raise XlcalcError(f"The times are in several time zones, so their days are unclear. {remedy}")
    if clock.ignored == {0}:
        logging.getLogger("xlcalc").info("The times are in UTC, so days end at midnight UTC. %s", remedy)
