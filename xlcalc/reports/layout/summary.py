"""A sheet of wrapped paragraphs under headings, such as a report's first."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from xlcalc.sheets.sheet import Sheet

Entries: TypeAlias = Sequence[tuple[str | int, str]]

SIMULATED = "SIMULATED DATA: these figures are no evidence about patients."


def write_summary(
    sheet: Sheet, title: str, subtitle: str, caution: str, blocks: Mapping[str, Entries], key_width: int = 26
) -> None:
    sheet.set_widths([key_width, 122 - key_width])
    sheet.title(title, subtitle)
    sheet.put(2, 0, caution, "warning", indent=1)
    row = 3
    for heading, entries in blocks.items():
        if entries:
            row = _write_entries(sheet, sheet.heading(row, heading), entries) + 1


def _write_entries(sheet: Sheet, top: int, entries: Entries) -> int:
    among_counts = any(isinstance(key, int) for key, _ in entries)
    look = {"num_format": "#,##0", "align": "right", "indent": 2} if among_counts else {}
    for row, (key, text) in enumerate(entries, start=top):
        sheet.put(row, 0, key, "wrapped", bold=True, **look)
        sheet.put(row, 1, text, "wrapped")
    return top + len(entries)
