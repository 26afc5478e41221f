"""Writing a file so that a failure leaves the earlier one whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from xlcalc.core.errors import XlcalcError

PathLike = str | os.PathLike[str]


def check_output(path: PathLike, *sources: object, suffixes: tuple[str, ...] = ()) -> Path:
    """Refuse an output that cannot be written, or that is one of the inputs, before any work is done."""
    target = Path(path)
    if suffixes and target.suffix.lower() not in suffixes:
        raise XlcalcError(f"The output {target} must end in {' or '.join(suffixes)}.")
    if target.is_dir():
        raise XlcalcError(f"The output {target} is a folder. Give a file name.")
    if not target.parent.is_dir():
        raise XlcalcError(f"The folder {target.parent} does not exist. Create it, or choose another output.")
    inputs = [Path(source) for source in sources if isinstance(source, str | os.PathLike)]
    if target.exists() and any(source.exists() and target.samefile(source) for source in inputs):
        raise XlcalcError(f"The output {target} is also an input. Choose another name.")
    if target.is_file():
        try:
            target.open("rb+").close()
        except PermissionError as error:
            raise _locked(target) from error
    return target


def _locked(path: PathLike) -> XlcalcError:
    return XlcalcError(
        f"Cannot write {path}. Close it if it is open in Excel, or choose a place you may write to."
    )


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` once the block has succeeded."""
    target = check_output(path).resolve()
    temporary = target.with_name(f".{os.urandom(6).hex()}.partial{target.suffix}")
    try:
        # A file of patient data that was private stays private.
        temporary.touch(mode=target.stat().st_mode & 0o777 | 0o600 if target.exists() else 0o666)
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(target)
    except PermissionError as error:
        raise _locked(path) from error
    except OSError as error:
        raise XlcalcError(
            f"Cannot write {path}: {error.strerror or error}. Any earlier file of that name is unchanged."
        ) from error
    finally:
        temporary.unlink(missing_ok=True)
