import re
import zipfile

import pytest

from scripts.regenerate import ROOT, WRITERS


def content(path):
    if path.suffix != ".xlsx":
        return path.read_text(encoding="utf-8")
    # Compression, and a stored value's last digits, differ between machines.
    with zipfile.ZipFile(path) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    rounded = lambda number: b"v>%.9f<" % float(number[1])  # noqa: E731
    return {name: re.sub(rb"v>(-?\d[\d.]*(?:[Ee][-+]?\d+)?)<", rounded, part) for name, part in parts.items()}


@pytest.mark.parametrize("name", WRITERS)
def test_a_generated_file_is_not_stale(name, tmp_path):
    fresh = tmp_path / (ROOT / name).name
    WRITERS[name](fresh)
    current = content(fresh) == content(ROOT / name)
    assert current, "run: python -m scripts.regenerate"


def test_every_committed_workbook_is_generated():
    found = {
        f"{folder}/{path.name}"
        for folder in ("workbooks", "templates")
        for path in (ROOT / folder).glob("*.xlsx")
    }
    assert found == {name for name in WRITERS if name.endswith(".xlsx")}
