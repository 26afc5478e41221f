import errno
import signal
import subprocess
import sys

import pytest

import xlcalc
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


def test_a_rerun_needs_no_option_but_a_users_work_is_kept(command, tmp_path):
    cases, results = tmp_path / "cases.csv", tmp_path / "results.csv"
    for rows in (5, 6):
        assert command("example", "-o", cases, "--rows", rows).status == 0
        assert command("calc", cases, "-o", results).status == 0
    for path, arguments in ((results, ["calc", cases]), (cases, ["example"])):
        edited = path.read_bytes().replace(b"1", b"2", 1)
        path.write_bytes(edited)
        done = command(*arguments, "-o", path)
        assert (done.status, path.read_bytes()) == (2, edited) and "--force" in done.err
        assert command(*arguments, "-o", path, "--force").status == 0 and path.read_bytes() != edited
    assert sorted(tmp_path.iterdir()) == [cases, results]


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (["example", "-o"], "out.xlsx"),
        (["example", "platelets", "--rows", "3", "-o"], "out.ndjson"),
        (["calc", "CASES", "-o"], "out.xlsx"),
        (["workbook", "--rows", "2", "-o"], "out.xlsx"),
        (["audit", "CASES", "-o"], "out.xlsx"),
        (["agree", "CASES", "hb_pre_g_l", "hb_post_g_l", "--json"], "out.json"),
        (["fit", "hb-loss", "CASES", "-o"], "out.xlmodel"),
        (["addin", "lite", "-o"], "main.py"),
    ],
)
def test_no_command_replaces_a_file_made_elsewhere(command, tmp_path, arguments, name):
    cases, path = xlcalc.example("hb-loss", tmp_path / "cases.csv", rows=40), tmp_path / name
    path.write_text("a year's work")
    done = command(*(cases if argument == "CASES" else argument for argument in arguments), path)
    assert (done.status, path.read_text()) == (2, "a year's work") and "--force" in done.err


def test_one_kind_of_output_does_not_replace_another(command, tmp_path):
    cases, book = xlcalc.example("hb-loss", tmp_path / "cases.csv", rows=3), tmp_path / "book.xlsx"
    blank, filled = (
        ["workbook", "--rows", 3, "-o", book],
        ["workbook", "--rows", 3, "--cases", cases, "-o", book],
    )
    assert [command(*arguments).status for arguments in (blank, filled, filled, blank)] == [0, 0, 0, 2]
    assert "holds the output of `xlcalc workbook" in command("calc", cases, "-o", book).err


def test_python_callers_have_the_same_rule(tmp_path):
    path = tmp_path / "cases.csv"
    path.touch()
    xlcalc.example("hb-loss", path, rows=3)
    path.write_text("mine")
    with pytest.raises(XlcalcError, match="force=True"):
        xlcalc.example("hb-loss", path, rows=3)
    assert xlcalc.example("hb-loss", path, rows=3, force=True).read_text() != "mine"


def test_a_change_made_during_the_work_is_kept(earlier):
    with pytest.raises(XlcalcError, match="changed since"), replacing(earlier) as temporary:
        temporary.write_text("later")
        earlier.write_text("typed meanwhile")
    assert [path.read_text() for path in earlier.parent.iterdir()] == ["typed meanwhile"]


def test_a_copy_of_our_output_is_ours(earlier, tmp_path):
    (tmp_path / "copy.csv").write_bytes(earlier.read_bytes())
    assert check_output(tmp_path / "copy.csv")


def test_a_model_from_anywhere_is_replaced(tmp_path):
    (tmp_path / "a.xlmodel").write_text('{\n "xlmodel": 1,\n "sha256": ""}')
    assert check_output(tmp_path / "a.xlmodel")


def test_simulated_files_are_not_put_among_a_real_export(command, tmp_path):
    arguments = ("example", "platelets", "--rows", 3, "-o", tmp_path)
    assert [command(*arguments).status for _ in range(2)] == [0, 0]
    (tmp_path / "Patient.ndjson").write_text("{}")
    assert "Patient.ndjson" in command(*arguments).err


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without a signal")
def test_sigterm_leaves_no_partial_file(tmp_path):
    script = (
        "import os, signal; from xlcalc.sheets import csv_output; from xlcalc.cli.main import main\n"
        "csv_output.write = lambda *_: os.kill(os.getpid(), signal.SIGTERM); main()"
    )
    command = [sys.executable, "-c", script, "example", "-o", tmp_path / "cases.csv"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 128 + signal.SIGTERM and "Stopped" in done.stderr
    assert list(tmp_path.iterdir()) == []
