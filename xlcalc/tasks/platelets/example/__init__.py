"""A simulated hospital's platelet counts and transfusions, as FHIR or as a long table."""

import gzip
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from xlcalc.core.errors import XlcalcError
from xlcalc.core.files import PathLike, check_folder, replacing
from xlcalc.tasks.platelets.example import resources
from xlcalc.tasks.platelets.example.courses import simulate_courses
from xlcalc.tasks.platelets.example.records import long_table

ROWS = 2000  # patients
MOST_ROWS = 100_000
_BATCH_ROWS = 200_000


def simulate(rows: int = ROWS, seed: int = 0) -> pd.DataFrame:
    """The long table of `rows` patients."""
    if not 1 <= rows <= MOST_ROWS:
        raise XlcalcError(f"The platelet example holds 1 to {MOST_ROWS:,} patients, not {rows:,}.")
    table = long_table(simulate_courses(rows, seed), seed)
    names = pd.array([f"SIM-{number:06d}" for number in range(1, rows + 1)], dtype="str")
    return table.assign(patient=names.take(table["patient"].to_numpy()), simulated="yes")


def write(path: PathLike, rows: int = ROWS, seed: int = 0) -> None:
    """FHIR as one .ndjson or .ndjson.gz file, a .json Bundle or a bulk-export folder; or a .csv table."""
    target = Path(path)
    name = target.name.lower()
    if target.is_dir() or not target.suffix:
        check_folder(target)
        table = simulate(rows, seed)
        target.mkdir(exist_ok=True)
        _write_ndjson(table, {kind: target / f"Simulated{kind}.ndjson.gz" for kind in resources.TYPES})
    elif name.endswith((".ndjson", ".ndjson.gz")):
        _write_ndjson(simulate(rows, seed), dict.fromkeys(resources.TYPES, target))
    elif name.endswith(".json"):
        _write_bundle(simulate(rows, seed), target)
    elif name.endswith((".csv", ".csv.gz")):
        with replacing(target) as temporary:
            simulate(rows, seed).to_csv(temporary, index=False, float_format="%g", lineterminator="\n")
    else:
        raise XlcalcError(
            f"The output {target} must be a folder, or end in .ndjson, .ndjson.gz, .json or .csv."
        )


def _lines(table: pd.DataFrame) -> Iterator[tuple[str, list[str]]]:
    births = np.flatnonzero(table["kind"] == "birth")  # each patient's first row
    starts = births[np.unique(births // _BATCH_ROWS, return_index=True)[1]]
    for start, end in zip(starts, [*starts[1:], len(table)], strict=True):
        yield from resources.lines(table[start:end])


def _write_ndjson(table: pd.DataFrame, paths: Mapping[str, Path]) -> None:
    with ExitStack() as stack:
        files: dict[Path, Any] = {}
        for path in dict.fromkeys(paths.values()):
            files[path] = stack.enter_context(stack.enter_context(replacing(path)).open("wb"))
            if path.suffix.lower() == ".gz":
                # With no name or time in the header, one seed gives the same bytes.
                files[path] = stack.enter_context(gzip.GzipFile("", "wb", 1, files[path], mtime=0))
        for kind, lines in _lines(table):
            files[paths[kind]].write("".join(lines).encode())


def _write_bundle(table: pd.DataFrame, path: Path) -> None:
    entries = ",\n".join(f'{{"resource":{line[:-1]}}}' for _, lines in _lines(table) for line in lines)
    with replacing(path) as temporary:
        temporary.write_bytes(
            f'{{"resourceType":"Bundle","type":"collection","entry":[\n{entries}]}}\n'.encode()
        )
