"""From daily totals, or a log of the units issued, to an unbroken run of days."""
