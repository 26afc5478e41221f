"""Against a temporary profile, with the files that pip puts in place on Windows."""

import sys
from contextlib import nullcontext
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace

import pytest

from xlcalc.addin import doctor, settings

VERSION = metadata.version("xlwings")


def add_distribution(folder, name, version, files=()):
    info = folder / f"{name}-{version}.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n")
    (info / "RECORD").write_text("".join(f"{file},,\n" for file in files))
    for file in files:
        (folder / file).touch()


@pytest.fixture
def pc(tmp_path, monkeypatch, write_site):
    packages, dlls = tmp_path / "env" / "Lib" / "site-packages", (32, 64)
    add_distribution(packages, "xlwings", VERSION, [f"../../xlwings{bits}-{VERSION}.dll" for bits in dlls])
    add_distribution(packages, "pywin32", "311")
    policies = {}

    def open_key(hive, key):
        if (hive, key) not in policies:
            raise FileNotFoundError(key)
        return nullcontext(policies[hive, key])

    registry = SimpleNamespace(
        HKEY_LOCAL_MACHINE="machine",
        HKEY_CURRENT_USER="user",
        OpenKey=open_key,
        QueryValueEx=lambda values, name: (values.get(name, 0), 4),
    )
    monkeypatch.syspath_prepend(packages)
    monkeypatch.setenv("USERPROFILE", str(tmp_path / "me"))
    monkeypatch.setattr(settings, "on_windows", lambda: True)
    monkeypatch.setattr(doctor, "import_module", {"winreg": registry}.get)
    return SimpleNamespace(
        addin=tmp_path / "Roaming" / "Microsoft" / "Excel" / "XLSTART" / "xlcalc.xlam",
        settings=tmp_path / "me" / ".xlcalc" / "xlcalc.conf",
        environment=tmp_path / "env",
        packages=packages,
        policies=policies,
    )


@pytest.fixture
def installed(pc, command, monkeypatch):
    """Without the slow trial of the functions."""
    monkeypatch.setattr(doctor, "_TRIAL", "pass")
    assert command("addin", "install").status == 0
    return pc


def wrong(command):
    done = command("addin", "doctor")
    lines = [line.removeprefix("WRONG  ") for line in done.out.splitlines() if line.startswith("WRONG")]
    assert done.status == int(bool(lines))
    return dict(line.split(": ", 1) for line in lines)


def test_install_then_uninstall(pc, command, write_site):
    site = write_site("")
    done = command("addin", "install")
    assert done.status == 0 and "XC_HELP" in done.err and pc.addin.is_file()
    assert pc.settings.read_bytes().decode() == (
        f'"INTERPRETER_WIN","{sys.executable}"\r\n"DLL FOLDER","{pc.environment}"\r\n'
    )
    neighbour = pc.addin.with_name("PERSONAL.XLSB")
    neighbour.touch()
    assert command("addin", "uninstall").status == 0
    assert (
        list(pc.addin.parent.iterdir()) == [neighbour] and not pc.settings.parent.exists() and site.exists()
    )
    assert "not installed" in command("addin", "uninstall").err


def test_doctor_names_each_fault(installed, command, write_site):
    assert wrong(command) == {}
    installed.addin.write_bytes(b"damaged")
    (installed.environment / f"xlwings32-{VERSION}.dll").unlink()
    installed.settings.write_text(
        installed.settings.read_text().replace(sys.executable, f"{sys.executable}x")
    )
    installed.policies["user", r"Software\Policies\Microsoft\Office\16.0\Common"] = {"VBAOff": 1}
    write_site("[bypass]\ntarget_hb_g_l = 7")
    faults = wrong(command)
    assert "damaged" in faults["Add-in"] and "xlcalc addin install" in faults["Add-in"]
    assert "xlwings32" in faults["xlwings DLL"]
    assert "does not start" in faults["Python"]
    assert "VBA is switched off" in faults["Excel's settings"]
    assert "target_hb_g_l" in faults["Site file"]


def test_doctor_before_installing(pc, command):
    assert set(wrong(command)) == {"Add-in", "xlwings DLL", "Python"}


def test_doctor_notices_an_upgrade_of_xlwings(installed, command):
    (installed.packages / f"xlwings-{VERSION}.dist-info" / "METADATA").write_text("Name: xlwings\nVersion: 9")
    assert set(wrong(command)) == {"Add-in", "xlwings DLL"}


def test_doctor_reports_what_python_says(installed, command, monkeypatch):
    monkeypatch.setattr(doctor, "_TRIAL", "import no_such_package")
    assert "No module named 'no_such_package'" in wrong(command)["Python"]


def test_python_ignores_code_in_the_current_folder(installed, command, monkeypatch, tmp_path):
    (tmp_path / "csv.py").write_text("raise SystemExit('the folder chose the code')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", ".")
    monkeypatch.setattr(doctor, "_TRIAL", "import csv")
    assert wrong(command) == {}


def test_while_excel_holds_the_add_in_open_nothing_changes(installed, command, monkeypatch):
    def locked(*_):
        raise PermissionError

    installed.settings.write_text("earlier")
    monkeypatch.setattr(Path, "replace", locked)
    done = command("addin", "install")
    assert done.status == 2 and "open in Excel" in done.err and installed.settings.read_text() == "earlier"


def test_a_path_that_the_code_page_cannot_spell(pc, command, monkeypatch):
    monkeypatch.setattr(sys, "executable", "C:\\Users\\李\\python.exe")
    monkeypatch.setattr("locale.getencoding", lambda: "cp1252")
    done = command("addin", "install")
    assert done.status == 2 and "code page" in done.err and not pc.addin.exists()


def test_elsewhere_install_points_to_the_other_routes_and_build_works(command, tmp_path, monkeypatch):
    monkeypatch.setattr(settings, "on_windows", lambda: False)
    done = command("addin", "install")
    assert done.status == 2 and "addin lite" in done.err and "addin lambdas" in done.err
    assert command("addin", "build", "-o", tmp_path / "a.xlam").status == 0
    assert command("addin", "build", "-o", tmp_path / "a.xlsx").status == 2
    assert [path.name for path in tmp_path.iterdir()] == ["a.xlam"]
