"""Finding and checking the files of an export."""

import gzip
import zlib
from pathlib import Path

from xlcalc.core.errors import XlcalcError

LARGEST_BUNDLE = 100_000_000  # bytes; a Bundle is parsed whole
_BY_LINE = (".ndjson", ".jsonl")
_BESIDE_THE_OUTPUT = ("error", "errors", "deleted")  # where export clients put such files
_BLOCK = 1 << 20


def fhir_files(path: Path) -> list[Path]:
    """The file, or those of the folder. None for a file that is not named like FHIR."""
    if not path.exists():
        raise XlcalcError(f"There is no file or folder {path}.")
    if not path.is_dir():
        return [path] if _is_fhir(path) else []
    folders = [path, *(inner for name in _BESIDE_THE_OUTPUT if (inner := path / name).is_dir())]
    files = sorted(
        file
        for folder in folders
        for file in folder.iterdir()
        if _is_fhir(file) and not file.name.startswith(".")
    )
    if not files:
        raise XlcalcError(f"The folder {path} holds no .ndjson, .ndjson.gz or .json file.")
    return files


def _suffix(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).suffix.lower()


def _is_fhir(path: Path) -> bool:
    return _suffix(path) in (*_BY_LINE, ".json") and path.is_file()


def is_by_line(path: Path) -> bool:
    return _suffix(path) in _BY_LINE


def bundle_size(path: Path) -> int:
    size = unpacked_size(path, LARGEST_BUNDLE)
    if size > LARGEST_BUNDLE:
        raise XlcalcError(
            f"{path} is over the limit of {LARGEST_BUNDLE // 10**6} MB for one Bundle. Export it as NDJSON, "
            "or name it .ndjson if it has one resource a line."
        )
    return size


def unpacked_size(path: Path, enough: float = float("inf")) -> int:
    """Also tests a gzip file's checksum, which DuckDB does not."""
    if path.suffix != ".gz":
        return path.stat().st_size
    size = 0
    try:
        with gzip.open(path) as file:
            while size <= enough and (block := file.read(_BLOCK)):
                size += len(block)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise XlcalcError(f"{path} is damaged or cut short. Copy or export it again.") from error
    return size
