"""Native, editable charts in one style."""

from typing import Any

from xlcalc.sheets.sheet import Area, Sheet
from xlcalc.sheets.styles import GREY, INK, RULE, SERIES_COLOURS

_FONT = {"name": "Calibri", "size": 10, "color": INK}


class Chart:
    """A chart with a title, named axes and alt text. `kind` is scatter, line, bar or column.

    `x` is the axis of categories or x values and `y` that of the values, whichever way the bars run.
    `x_options` and `y_options` are XlsxWriter's axis options. Text given here is never read as a formula.
    """

    def __init__(
        self,
        sheet: Sheet,
        kind: str,
        title: str,
        x: str,
        y: str,
        *,
        x_options: dict[str, Any] | None = None,
        y_options: dict[str, Any] | None = None,
    ) -> None:
        self._sheet, self._kind, self._description = sheet, kind, f"{title}. {y}{f' by {x}' if x else ''}."
        self._named: list[bool] = []
        self.raw = sheet.book.raw.add_chart({"type": kind})
        self.raw.set_title({"name": literal(title), "name_font": {**_FONT, "size": 12, "bold": True}})
        self.raw.set_chartarea({"border": {"color": RULE}})
        along = _axis(x, gridlines=False) | {"reverse": kind == "bar"} | (x_options or {})
        across = _axis(y, gridlines=True) | (y_options or {})
        if kind == "bar":
            # XlsxWriter names a bar chart's axes as they lie. The first bar goes on top, the scale below.
            along, across = across | {"label_position": "next_to"}, along | {"crossing": "max"}
        self.raw.set_x_axis(along)
        self.raw.set_y_axis(across)

    def points(self, name: str, x: Area, y: Area, colour: str = "", size: int = 5, **options: Any) -> None:
        colour = colour or self._next_colour()
        marker = {"type": "circle", "size": size, "fill": {"color": colour}, "border": {"none": True}}
        self._add(name, x, y, {"marker": marker, "line": {"none": True}, **options})

    def line(
        self, name: str, x: Area, y: Area, colour: str = "", dash: str = "solid", **options: Any
    ) -> None:
        line = {"color": colour or self._next_colour(), "width": 1.5, "dash_type": dash}
        self._add(name, x, y, {"marker": {"type": "none"}, "line": line, **options})

    def bars(self, name: str, x: Area, y: Area, colour: str = "", **options: Any) -> None:
        self._add(name, x, y, {"fill": {"color": colour or self._next_colour()}, "gap": 50, **options})

    def _next_colour(self) -> str:
        return SERIES_COLOURS[len(self._named) % len(SERIES_COLOURS)]

    def _add(self, name: str, x: Area, y: Area, options: dict[str, Any]) -> None:
        """A series with no name is left out of the legend."""
        self._named.append(bool(name))
        self.raw.add_series({"name": literal(name), "categories": f"={x}", "values": f"={y}", **options})

    def place(self, row: int, column: int, width: int = 640, height: int = 340, **offsets: int) -> None:
        """Sizes are in pixels; a default row is 20 high."""
        unnamed = [place for place, named in enumerate(self._named) if not named]
        legend = {"position": "bottom", "font": _FONT, "delete_series": unnamed}
        self.raw.set_legend(legend if sum(self._named) > 1 else {"none": True})
        self.raw.set_size({"width": width, "height": height})
        options = {"description": self._description, "object_position": 2, **offsets}
        self._sheet.raw.insert_chart(row, column, self.raw, options)


def literal(text: str) -> str:
    # XlsxWriter reads a name such as "=A1" or "Sheet!A1" as a reference.
    return "\u200b" + text.replace("!", "!\u200b") if text.startswith("=") or "!" in text else text


def _axis(name: str, gridlines: bool) -> dict[str, Any]:
    return {
        "name": literal(name),
        "name_font": {**_FONT, "bold": False, "color": GREY},
        "num_font": _FONT,
        "line": {"color": GREY},
        "label_position": "low",
        "major_gridlines": {"visible": gridlines, "line": {"color": RULE}},
    }
