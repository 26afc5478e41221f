"""Looking into an xlsx package for what calamine does not tell, or cannot take."""

import html
import io
import logging
import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from xml.etree import ElementTree

import numpy as np

from xlcalc.intake.columns.finding import listed
from xlcalc.intake.files.details import Cell, Details, says_more

WORKBOOK = "xl/workbook.xml"

_BLOCK_BYTES = 4_000_000
_PREFIX = re.compile(rb"<(/?)x:")  # as Microsoft's own library writes every tag
_PLACE = rb"([A-Z]{1,3})(\d+)"
_MERGE = re.compile(rb'<mergeCell ref="%b:%b"' % (_PLACE, _PLACE))
_DIMENSION = re.compile(rb'<dimension ref="[A-Z]+\d+:%b"' % _PLACE)
_CELL = rb'<c (?:[^>]*? )?r="%b"' % _PLACE
_FILLED_CELL = re.compile(rb"%b[^>]*(?<!/)>.*?</c>" % _CELL, re.DOTALL)
_FORMULA = re.compile(rb"%b([^>]*)><f[^>]*?(?:/>|>([^<]*)</f>)(?:<v ?/>|<v>([^<]*)</v>)?</c>" % _CELL)
_SMALL_PART_BYTES = 200_000
_SPARSE_AREA = 1_000_000
_FAR_ROWS, _FAR_COLUMNS = 1000, 100
_MOST_STRAYS, _MOST_STRAYS_IN_A_ROW = 20, 3


def details_of(package: zipfile.ZipFile, sheet: str) -> Details:
    details, part, book = Details(), _part_of(package, sheet), package.read(WORKBOOK)
    if part is None:
        return details
    details.counts_from_1904 = bool(re.search(rb'date1904="(1|true)"', book))
    formats = _telling_formats(package)
    styled = re.compile(rb'<c (?=(?:[^>]*? )?s="(%b)")(?:[^>]*? )?r="%b"' % (b"|".join(formats), _PLACE))
    zeros: defaultdict[bytes, dict[Cell, str]] = defaultdict(dict)
    calculated = set()
    for xml in _blocks(package, part):
        details.merged += [(_cell(a, b), _cell(c, d)) for a, b, c, d in _MERGE.findall(xml)]
        for style, letters, row in styled.findall(xml) if formats else ():
            details.formats[_cell(letters, row)] = formats[style]
        for letters, row, attributes, formula, result in _FORMULA.findall(xml) if b"<f" in xml else ():
            if result not in (b"", b"0") or b't="str"' in attributes:
                calculated.add(letters)
            else:
                found = zeros[letters] if result else details.uncalculated
                found[_cell(letters, row)] = html.unescape(formula.decode(errors="replace"))
    # Programs that cannot calculate store 0 for every result, and ask for a calculation on opening.
    if re.search(rb'fullCalcOnLoad="(1|true)"', book):
        for letters in zeros.keys() - calculated:
            details.uncalculated |= zeros[letters]
    return details


def _cell(letters: bytes, row: bytes) -> Cell:
    return int(row) - 1, sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def _blocks(package: zipfile.ZipFile, part: str) -> Iterator[bytes]:
    """The part in pieces, none of which ends inside a cell or a tag."""
    rest = b""
    with package.open(part) as stream:
        while block := stream.read(_BLOCK_BYTES):
            xml = _plain(rest + block)
            end = max(xml.rfind(b"<row"), xml.rfind(b"<mergeCell "), len(xml) - _BLOCK_BYTES, 0)
            yield xml[:end]
            rest = xml[end:]
    yield rest


def _plain(xml: bytes) -> bytes:
    return _PREFIX.sub(rb"<\1", xml) if b"<x:" in xml[:5000] + xml[-5000:] else xml


def _part_of(package: zipfile.ZipFile, sheet: str) -> str | None:
    try:
        book = ElementTree.fromstring(package.read(WORKBOOK))
        links = ElementTree.fromstring(package.read("xl/_rels/workbook.xml.rels"))
    except (KeyError, ElementTree.ParseError):
        return None
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    for entry in book.iterfind(".//{*}sheet"):
        if entry.get("name") == sheet:
            target = targets.get(next((v for key, v in entry.items() if key.endswith("}id")), None), "")
            part = target[1:] if target.startswith("/") else f"xl/{target}"
            return part if part in package.namelist() else None
    return None


def _telling_formats(package: zipfile.ZipFile) -> dict[bytes, str]:
    """By the number of each style that has one."""
    try:
        styles = ElementTree.fromstring(package.read("xl/styles.xml"))
    except (KeyError, ElementTree.ParseError):
        return {}
    codes = {one.get("numFmtId"): one.get("formatCode", "") for one in styles.iterfind("{*}numFmts/*")}
    by_style = (codes.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/*"))
    return {b"%d" % number: code for number, code in enumerate(by_style) if says_more(code)}


def without_strays(package: zipfile.ZipFile, sheet: str) -> io.BytesIO | None:
    """A copy without the few cells far from the table, if any: calamine would hold every cell between."""
    part = _part_of(package, sheet)
    if part is None or not _may_be_sparse(package, part):
        return None
    plain = _plain(package.read(part))
    places = np.array([_cell(*found) for found in _FILLED_CELL.findall(plain)], int).reshape(-1, 2)
    last_row, last_column = _before_gap(places[:, 0], _FAR_ROWS), _before_gap(places[:, 1], _FAR_COLUMNS)
    strays = places[(places[:, 0] > last_row) | (places[:, 1] > last_column)]
    if not 0 < len(strays) <= _MOST_STRAYS or max(Counter(strays[:, 0]).values()) > _MOST_STRAYS_IN_A_ROW:
        return None
    names = []

    def kept(cell: re.Match[bytes]) -> bytes:
        row, column = _cell(cell[1], cell[2])
        if row <= last_row and column <= last_column:
            return cell[0]
        names.append((cell[1] + cell[2]).decode())
        return b""

    copy = repacked(package, {part: _FILLED_CELL.sub(kept, plain)})
    logging.getLogger("xlcalc").info("Left out, as stray cells far from the table: %s.", listed(names, 5))
    return copy


def _may_be_sparse(package: zipfile.ZipFile, part: str) -> bool:
    size = package.getinfo(part).file_size
    with package.open(part) as stream:
        stated = _DIMENSION.search(_plain(stream.read(5000)))
    if not stated:
        return size < _SMALL_PART_BYTES
    row, column = _cell(*stated.groups())
    return (row + 1) * (column + 1) > max(_SPARSE_AREA, size // 4)


def _before_gap(places: np.ndarray, gap: int) -> int:
    used = np.unique(places)
    return int([*used[:-1][np.diff(used) > gap], used.max(initial=0)][0])


def repacked(package: zipfile.ZipFile, changed: Mapping[str, bytes]) -> io.BytesIO:
    """The same parts in a plain zip, with none of the first one's dates and extra fields."""
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as target:
        for name in package.namelist():
            target.writestr(name, changed[name] if name in changed else package.read(name))
    copy.seek(0)
    return copy
