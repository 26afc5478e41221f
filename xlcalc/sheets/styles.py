"""The look of every workbook."""

from typing import Any

NAVY, RED, TEAL, AMBER, GREEN = "#1F3A5F", "#A3243B", "#2A7F8E", "#9A5B00", "#1E6B41"
INK, GREY, RULE, PANEL, ENTRY = "#1F2933", "#5F6B7A", "#D5DBE3", "#F1F4F8", "#FFF9E3"
SERIES_COLOURS = (NAVY, RED, TEAL, AMBER, GREEN, GREY)
STATUS_COLOURS = {"ok": GREEN, "check": AMBER, "refused": RED}

BASE: dict[str, Any] = {"font_name": "Calibri", "font_size": 11, "font_color": INK, "valign": "vcenter"}
_RULED = {"bottom": 1, "bottom_color": RULE}

STYLES: dict[str, dict[str, Any]] = {
    "plain": {},
    "title": {"font_size": 18, "bold": True, "font_color": "#FFFFFF", "bg_color": NAVY},
    "heading": {"font_size": 12, "bold": True, "font_color": NAVY, "bottom": 2, "bottom_color": NAVY},
    "header": {"bold": True, "font_color": NAVY, "bg_color": PANEL, "text_wrap": True, **_RULED},
    "cell": _RULED,
    "text": {"text_wrap": True, "valign": "top"},
    "wrapped": {"text_wrap": True, "valign": "top", **_RULED},
    "quiet": {"font_size": 10, "font_color": GREY},
    "warning": {"bold": True, "font_color": RED},
    "entry": {"bg_color": ENTRY, "locked": False, "border": 1, "border_color": RULE},
    "panel": {"bg_color": PANEL},
    "figure": {"bg_color": PANEL, "font_size": 26, "bold": True, "font_color": NAVY, "align": "left"},
}


def number_format(decimals: int = 0, percent: bool = False) -> str:
    places = "." + "0" * decimals if decimals else ""
    return f"0{places}%" if percent else f"#,##0{places}"
