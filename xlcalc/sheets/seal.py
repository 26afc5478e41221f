"""The record, inside a workbook, of what its fixed cells held when it was written.

A copy is checked against its own seal, so a workbook from any release can be verified.
"""

import base64
import hashlib
import json
import re
import zlib
from dataclasses import dataclass, field
from typing import Any

from xlcalc.core.errors import XlcalcError

SHEET = "Seal"
FORMAT = 1
MARKER = "xlcalc seal "
_PIECE_CHARACTERS = 8000
_LARGEST_BYTES = 100_000_000

_TOKEN = re.compile(
    r'(?P<text>"(?:[^"]|"")*")'
    r"|'(?P<sheet>(?:[^']|'')*)'"
    r"|(?P<cell>\$?[A-Z]{1,3})(?P<row>\d+)(?![\w(.])"
    r"|(?P<truth>TRUE|FALSE)\(\)"
    r"|(?P<name>[A-Za-z_$][\w.$]*)"
    r"|(?P<number>(?:\d+\.?\d*|\.\d+)(?:[Ee][-+]?\d+)?)"
    r"|\s+"
)
_ONE_CELL_RANGE = re.compile(r"(\$[A-Z]+(?:\$\d+|\[-?\d+\])):\1(?!\d)")


def formula_digest(formula: str, row: int) -> str:
    """The same down a filled column, and however a program spells the formula when it saves."""

    def plain(token: re.Match[str]) -> str:
        if token["cell"]:
            return f"{token['cell']}[{int(token['row']) - row}]"
        if token["number"]:
            return f"{float(token['number']):.12g}"
        word = token["sheet"] or token["truth"] or token["name"] or ""
        return token["text"] or word.upper().removeprefix("_XLFN.")

    spelled = _ONE_CELL_RANGE.sub(r"\1", _TOKEN.sub(plain, formula.removeprefix("=")))
    return hashlib.sha256(spelled.encode()).hexdigest()[:16]


@dataclass
class Seal:
    identity: dict[str, str] = field(default_factory=dict)
    # By sheet, counted from 0: [first row, last row, column, digest] and [row, column, value].
    formulas: dict[str, list[list[Any]]] = field(default_factory=dict)
    values: dict[str, list[list[Any]]] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)

    def _content(self) -> bytes:
        return json.dumps({"format": FORMAT, **vars(self)}, separators=(",", ":")).encode()

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self._content()).hexdigest()[:12]

    def pieces(self) -> list[str]:
        packed = base64.b32encode(zlib.compress(self._content(), 9)).decode()
        return [
            MARKER + packed[at : at + _PIECE_CHARACTERS] for at in range(0, len(packed), _PIECE_CHARACTERS)
        ]

    @classmethod
    def from_pieces(cls, pieces: list[str]) -> "Seal":
        """Raises ValueError if they are damaged."""
        packed = base64.b32decode("".join(piece.removeprefix(MARKER) for piece in pieces))
        try:
            content = json.loads(zlib.decompressobj().decompress(packed, _LARGEST_BYTES))
            if content.pop("format") != FORMAT:
                raise XlcalcError("This workbook was written by a newer xlcalc. Upgrade to verify it.")
            return cls(**content)
        except (zlib.error, AttributeError, KeyError, TypeError, RecursionError) as error:
            raise ValueError("damaged seal") from error
