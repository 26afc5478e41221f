"""The scratch database, and the one form in which FHIR and long tables wait in it."""

import glob
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd

from xlcalc.core.errors import XlcalcError
from xlcalc.core.quantities import SEX
from xlcalc.intake.lists.tally import RowTally
from xlcalc.tasks.platelets.reader.codes import Coding

_MEMORY_LIMIT = "1500MB"
_MOST_THREADS = 4  # each holds buffers of its own


@dataclass(frozen=True)
class Scratch:
    database: duckdb.DuckDBPyConnection
    folder: Path  # private, and removed afterwards

    def store(self, name: str, queries: list[tuple[str, dict[str, object]]]) -> None:
        """Keep the rows of the queries on disk, as the view `name`."""
        for query, parameters in queries:
            with tempfile.NamedTemporaryFile(
                prefix=name, suffix=".parquet", dir=self.folder, delete=False
            ) as file:
                stored = {"stored": file.name}
            self.database.execute(f"COPY ({query}) TO $stored (FORMAT parquet)", parameters | stored)
        self.open(name)

    def open(self, name: str) -> None:
        """The Parquet files whose names begin so, as a view."""
        files = [literal_path(path) for path in self.folder.glob(f"{name}*.parquet")]
        self.database.read_parquet(files, hive_partitioning=False).create_view(name)


@dataclass(frozen=True)
class Staged:
    """Describes the view `facts`, with the columns

    kind, concept  what happened; `codings` gives the codes of a concept
    subject        to whom; an index of `subjects`
    time, until    as text; `until` is when a count was reported, or the end of a stay, perhaps UNKNOWN_END
    value, unit    a number and its unit as text; after a tab, another spelling to try
    fault          why the source itself rules the row out, or NULL
    """

    patients: pd.DataFrame  # id, record_number, male, born
    subjects: pd.DataFrame  # subject, patient (a row of `patients`)
    codings: Callable[[str], list[Coding]]
    tally: RowTally
    simulated: bool
    forbidden: Sequence[str] = ()  # the types of resource that a server withheld


@contextmanager
def scratch() -> Iterator[Scratch]:
    """Patient data that does not fit in memory spills only into a folder that no other user may open."""
    with tempfile.TemporaryDirectory(prefix="xlcalc-") as folder:
        settings: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "preserve_insertion_order": False,
            "memory_limit": _MEMORY_LIMIT,
            "threads": min(os.cpu_count() or 1, _MOST_THREADS),
            "temp_directory": str(Path(folder, "spill")),
        }
        with duckdb.connect(config=settings) as database:
            database.execute("SET enable_progress_bar = false")
            try:
                yield Scratch(database, Path(folder))
            except (duckdb.InvalidInputException, duckdb.IOException, duckdb.OutOfMemoryException) as error:
                cause = str(error).splitlines()[0].partition("Error: ")[2].rstrip(". ")
                raise XlcalcError(
                    f"Cannot read the events: {cause}. Check that the export is whole and in UTF-8, "
                    "and that the temporary folder has room."
                ) from error
            except RuntimeError as error:
                if isinstance(error.__cause__, KeyboardInterrupt):  # how DuckDB reports Ctrl-C
                    raise KeyboardInterrupt from error
                raise


def literal_path(path: Path) -> str:
    """DuckDB reads * ? and [ in a path as wildcards, and a prefix such as s3: as a remote store."""
    return glob.escape(str(path.absolute()))


def as_male(sexes: pd.Series) -> pd.Series:
    """1, 0, or NaN for any other word."""
    male = {word: float(code == SEX.codes["male"]) for word, code in SEX.codes.items()}
    return sexes.astype("str").str.lower().map(male).astype(float)
