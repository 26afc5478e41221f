"""Zipping XlsxWriter's parts ourselves: it compresses slowly, and `bulk` has rows to splice in."""

import zipfile
from collections.abc import Iterable, Iterator
from io import BytesIO
from pathlib import Path
from typing import Any, Protocol

from xlsxwriter import Workbook
from xlsxwriter.packager import Packager


class Spliced(Protocol):
    """Rows that go into one part as it is written."""

    @property
    def part(self) -> str: ...

    @property
    def most_bytes(self) -> int: ...

    def filled(self, xml: bytes) -> Iterator[Any]: ...


class _KeepingPackager(Packager):
    def _create_package(self) -> list[Any]:
        super()._create_package()
        return []


class Package(Workbook):
    def __init__(self) -> None:
        options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
        super().__init__(BytesIO(), options)
        self._parts = _KeepingPackager()

    def _get_packager(self) -> Packager:
        return self._parts

    def save(self, path: Path, spliced: Iterable[Spliced] = ()) -> None:
        self.close()
        by_part = {rows.part: rows for rows in spliced}
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target:
            for content, name, is_binary in self._parts.filenames:
                data, rows = (
                    content.getvalue() if is_binary else content.getvalue().encode(),
                    by_part.get(name),
                )
                content.close()
                # Excel takes ZIP64 headers badly, so only a part that may pass 2 GB gets them.
                with target.open(name, "w", force_zip64=rows is not None and rows.most_bytes > 2e9) as part:
                    for piece in rows.filled(data) if rows else [data]:
                        part.write(piece)
