"""Writing a file so that nothing is lost: not to a failure, and not by replacing a user's work."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from xlcalc.core import written
from xlcalc.core.errors import XlcalcError

PathLike = str | os.PathLike[str]

_KIND, _FORCE = ContextVar("kind", default=""), ContextVar("force", default=False)
_MODEL_START = b'{"xlmodel":'


@contextmanager
def writing(kind: str, *, force: bool = False) -> Iterator[None]:
    """Files written in the block replace only untouched outputs of this kind, or any file with `force`.

    The kind is the command's name. A longer one, as "workbook --cases", may replace the shorter but not the
    other way round. An inner block keeps an outer one's `force`.
    """
    earlier_kind, earlier_force = _KIND.set(kind), _FORCE.set(force or _FORCE.get())
    try:
        yield
    finally:
        _KIND.reset(earlier_kind)
        _FORCE.reset(earlier_force)


def check_output(path: PathLike, *sources: object, suffixes: tuple[str, ...] = ()) -> Path:
    """Before any work is done, refuse an output that cannot be written or that must not be replaced."""
    target = check_writable(path, *sources, suffixes=suffixes)
    _refuse_to_lose(target)
    return target


def check_writable(path: PathLike, *sources: object, suffixes: tuple[str, ...] = ()) -> Path:
    """As `check_output`, for a file that is added to rather than replaced."""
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


def check_folder(path: PathLike) -> None:
    """Refuse a folder that is read as one data set, if it holds files that are not this kind of output."""
    folder = Path(path)
    for file in folder.iterdir() if folder.is_dir() and not _FORCE.get() else ():
        if file.is_file() and not file.name.startswith(".") and _KIND.get() not in written.kinds_of(file):
            raise XlcalcError(
                f"The folder {folder} already holds {file.name}, which would be mixed with the new files or "
                "replaced. Choose an empty folder, or give --force."
            )


def _refuse_to_lose(target: Path) -> None:
    if _FORCE.get() or not target.is_file() or not target.stat().st_size or _is_model(target):
        return
    kinds = written.kinds_of(target)
    if any(_KIND.get().startswith(kind) for kind in kinds):
        return
    cause = (
        f"holds the output of `xlcalc {min(kinds)}`"
        if kinds
        else "already exists, and was either changed since xlcalc wrote it or made elsewhere"
    )
    raise XlcalcError(
        f"{target} {cause}. It was left as it is. Choose another name, or give --force to replace it."
    )


def _is_model(target: Path) -> bool:
    """Nothing can be typed into a model file, whichever computer or release made it."""
    if target.suffix.lower() != ".xlmodel":
        return False
    with target.open("rb") as stream:
        return b"".join(stream.read(100).split()).startswith(_MODEL_START)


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
        with temporary.open("rb+") as stream:
            os.fsync(stream.fileno())
        written.remember(temporary, _KIND.get())
        _refuse_to_lose(target)  # the work may have taken hours
        temporary.replace(target)
    except PermissionError as error:
        raise _locked(path) from error
    except OSError as error:
        raise XlcalcError(
            f"Cannot write {path}: {error.strerror or error}. Any earlier file of that name is unchanged."
        ) from error
    finally:
        temporary.unlink(missing_ok=True)
