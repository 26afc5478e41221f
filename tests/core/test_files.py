import errno
import signal
import subprocess
import sys

import pytest

from xlcalc import XlcalcError
from xlcalc.core.files import check_output, replacing


@pytest.fixture
def earlier(tmp_path):
    path = tmp_path / "results.csv"
    with replacing(path) as temporary:
        temporary.write_text("earlier")
    return path


@pytest.mark.parametrize(
    ("failure", "raised", "message"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), XlcalcError, "No space left"),
        (PermissionError(errno.EACCES, "Permission denied"), XlcalcError, "open in Excel"),
        (KeyboardInterrupt(), KeyboardInterrupt, None),
    ],
)
def test_a_failed_write_leaves_only_the_earlier_file(earlier, failure, raised, message):
    with pytest.raises(raised, match=message), replacing(earlier) as temporary:
        temporary.write_text("half")
        raise failure
    assert [(path.name, path.read_text()) for path in earlier.parent.iterdir()] == [
        ("results.csv", "earlier")
    ]


def test_a_killed_write_leaves_the_earlier_file(earlier):
    script = (
        "import os, sys; from xlcalc.core.files import replacing\n"
        "with replacing(sys.argv[1]) as temporary: temporary.write_text('half'); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script, earlier]).returncode == 9
    assert earlier.read_text() == "earlier"


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
@pytest.mark.parametrize("arguments", [("workbook", "--rows", "1"), ("example",)])
def test_a_full_disk_gives_a_message(tmp_path, arguments):
    import resource

    def small_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    path = tmp_path / "book.xlsx"
    path.write_text("earlier")
    command = [sys.executable, "-B", "-m", "xlcalc", *arguments, "-o", path, "--force"]
    done = subprocess.run(command, preexec_fn=small_disk, capture_output=True, text=True)
    assert (done.returncode, path.read_text(), list(tmp_path.iterdir())) == (2, "earlier", [path])
    assert "Cannot write" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_a_private_file_stays_private(earlier):
    earlier.chmod(0o600)
    with replacing(earlier) as temporary:
        temporary.write_text("later")
    assert (earlier.read_text(), earlier.stat().st_mode & 0o777) == ("later", 0o600)


def test_an_input_is_never_the_output(earlier, monkeypatch):
    monkeypatch.chdir(earlier.parent)
    with pytest.raises(XlcalcError, match="also an input"):
        check_output("results.csv", None, earlier)


def test_a_file_open_in_excel_is_found_before_the_work(earlier, monkeypatch):
    def locked(*_):
        raise PermissionError(errno.EACCES, "Permission denied")

    with monkeypatch.context() as patched, pytest.raises(XlcalcError, match="open in Excel"):
        patched.setattr(type(earlier), "open", locked)
        check_output(earlier)
