"""Remembering what xlcalc wrote, to tell its own untouched outputs from a user's work.

A file is known by the digest of its bytes, so no output needs a mark inside it and a CSV stays plain.
Neither record holds a name or any of the content.
"""

import hashlib
import os
import sys
from contextlib import suppress
from pathlib import Path

_STATE_FOLDER = (
    ("LOCALAPPDATA", "~/AppData/Local") if sys.platform == "win32" else ("XDG_STATE_HOME", "~/.local/state")
)
_ATTRIBUTE = "user.xlcalc"


def remember(path: Path, kind: str) -> None:
    """In the user's list, which outlasts copying; and on the file, where a colleague's xlcalc sees it.

    If neither can be kept, the only cost is that replacing the file needs --force.
    """
    entry = f"{_digest(path)} {kind}"
    with suppress(OSError):
        _ledger().parent.mkdir(parents=True, exist_ok=True)
        with _ledger().open("a", encoding="utf-8") as ledger:
            ledger.write(f"{entry}\n")
    with suppress(OSError):
        if sys.platform == "win32":
            Path(f"{path}:{_ATTRIBUTE}").write_bytes(entry.encode())
        elif sys.platform == "linux":
            os.setxattr(path, _ATTRIBUTE, entry.encode())


def kinds_of(path: Path) -> set[str]:
    """As what xlcalc wrote exactly these bytes. Empty if it never did."""
    entries = []
    with suppress(OSError):
        if sys.platform == "win32":
            entries.append(Path(f"{path}:{_ATTRIBUTE}").read_bytes())
        elif sys.platform == "linux":
            entries.append(os.getxattr(path, _ATTRIBUTE))
    with suppress(OSError):
        entries += _ledger().read_bytes().splitlines()
    start = f"{_digest(path)} ".encode()
    return {entry[len(start) :].decode(errors="replace") for entry in entries if entry.startswith(start)}


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:32]


def _ledger() -> Path:
    variable, default = _STATE_FOLDER
    return Path(os.path.expanduser(os.environ.get(variable) or default), "xlcalc", "written.txt")
