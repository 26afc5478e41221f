"""open_xml.py VALIDATOR FOLDER...: checks every workbook in the folders with Microsoft's Open XML SDK."""

import json
import os
import subprocess
import sys
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

VALIDATOR, *FOLDERS = sys.argv[1:]


def faults(path: Path) -> list[str]:
    report = subprocess.run([VALIDATOR, path], stdout=subprocess.PIPE, timeout=600).stdout
    return [f"{path} {error.get('path')}: {error['description']}" for error in json.loads(report)["errors"]]


def with_planted_fault(path: Path, folder: str) -> Path:
    spoilt = Path(folder, path.name)
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(spoilt, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"<sheetData>", b'<sheetData planted="1">'))
    return spoilt


books = sorted(path for folder in FOLDERS for path in Path(folder).rglob("*.xl[sa][xm]"))
with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
    planted, *found = pool.map(faults, [with_planted_fault(books[0], scratch), *books])
if not any("planted" in fault for fault in planted):
    sys.exit("The validator did not notice a planted fault.")
if any(found):
    sys.exit("\n".join(fault for each in found for fault in each[:10]))
print(f"{len(books)} workbooks are valid, and a planted fault was found.")
