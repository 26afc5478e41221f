"""Installing the add-in and finding its faults, for a user named Dvořák on a Western European code page."""

import io
import locale
import sys
import winreg
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
import win32api

from tests.addin.com_stand_in import MISSING
from tests.windows.pc import files_in, xlcalc
from xlcalc.addin import installing, registry, settings, windows_checks
from xlcalc.addin.offered import addin_functions
from xlcalc.core.errors import XlcalcError

ADDIN = Path.home() / "AppData/Roaming/Microsoft/Excel/XLSTART/xlcalc.xlam"
PACKAGES = Path(sys.prefix, "Lib", "site-packages")
DEFENDER = r"Software\Policies\Microsoft\Windows Defender"
RULES = r"Windows Defender Exploit Guard\ASR\Rules"
CHILDREN, WIN32 = "D4F940AB-401B-4EFC-AADC-AD5F3C50688A", "92e97fa1-2edf-4476-bdd6-9dd0b4dddc7b"


@pytest.fixture(autouse=True)
def installed():
    if not ADDIN.exists():
        installing.install()


@contextmanager
def registry_value(hive, key, name, value):
    with winreg.CreateKey(hive, key) as opened:
        winreg.SetValueEx(
            opened, name, 0, winreg.REG_SZ if isinstance(value, str) else winreg.REG_DWORD, value
        )
        yield
        winreg.DeleteValue(opened, name)


@contextmanager
def replaced(path, content):
    """uv links its files to its cache, so the file is set aside and not written to."""
    aside = path.rename(f"{path}.aside")
    if content is not None:
        path.write_text(content)
    try:
        yield
    finally:
        aside.replace(path)


def fault(check):
    with pytest.raises(XlcalcError) as raised:
        check()
    return str(raised.value)


def test_install_doctor_and_uninstall(write_site, command):
    site, neighbour = write_site("[hb-loss]\nunit_hb_g = 40"), ADDIN.with_name("PERSONAL.XLSB")
    neighbour.touch()
    assert command("addin", "uninstall").status == 0
    assert files_in(ADDIN.parent) == {neighbour.name} and site.exists() and not registry.setting("Python")
    assert "not installed" in command("addin", "uninstall").err
    before = command("addin", "doctor")
    wrong = [line[7:].partition(":")[0] for line in before.out.splitlines() if line.startswith("WRONG")]
    assert before.status == 1 and wrong == ["Add-in", "xlwings DLL", "Python", "A trial call"]
    done = xlcalc("addin", "install")
    assert done.returncode == 0 and "XC_HELP" in done.stderr and ADDIN.is_file(), done.stderr
    done = xlcalc("addin", "doctor")
    assert done.returncode == 0 and "gives 134.8 through xlwings' DLL" in done.stdout, done.stdout


def test_the_site_file_of_a_user_named_dvorak_is_used(server, call, write_site):
    assert Path.home().name == "Dvořák" and locale.getencoding() == "cp1252"
    as_passed = server.dispatch.Var(server.dispatch.Eval("__import__('os').environ['APPDATA']"))
    assert as_passed.endswith("Roaming") and "Dvořák" not in as_passed
    transfused = ("M", 180.0, 80.0, 150.0, 120.0, *[MISSING] * 6, 2.0)
    assert call("XC_HB_LOSS_VALUE", *transfused) == pytest.approx(234.8, abs=0.05)
    assert write_site("[hb-loss]\nunit_hb_g = 40") == Path.home() / "AppData/Roaming/xlcalc/site.toml"
    assert call("XC_HB_LOSS_VALUE", *transfused) == pytest.approx(214.8, abs=0.05)


def test_python_ignores_code_in_the_current_folder(monkeypatch, tmp_path):
    (tmp_path / "xlwings.py").write_text("raise SystemExit('the folder chose the code')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", ".")
    assert windows_checks._python() == sys.executable


def test_doctor_notices_a_com_server_that_cannot_start():
    with replaced(PACKAGES / "win32com/server/policy.py", "raise ImportError('pywin32 is damaged')"):
        done = xlcalc("addin", "doctor")
    assert done.returncode == 1 and "pywin32 is damaged" in done.stdout
    assert "WRONG  A trial call: Excel will not reach Python" in done.stdout


def test_doctor_notices_functions_that_pass_over_the_site_file(server, write_site, monkeypatch, tmp_path):
    elsewhere = tmp_path / "site.toml"
    elsewhere.write_text("[hb-loss]\nunit_hb_g = 40")
    monkeypatch.setattr(settings, "user_site_path", lambda: elsewhere)
    assert "do not use" in fault(windows_checks._call)


def test_doctor_notices_damage_and_an_upgrade_of_xlwings(monkeypatch):
    with replaced(ADDIN, "damaged"):
        assert "damaged" in fault(windows_checks._addin)
    with replaced(Path(sys.prefix, settings.dll_name(32)), None):
        assert "xlwings32" in fault(windows_checks._dll)
    monkeypatch.setattr(settings, "xlwings_distribution", lambda: SimpleNamespace(version="9"))
    assert "another xlcalc or xlwings" in fault(windows_checks._addin) and "xlwings32-9" in fault(
        windows_checks._dll
    )


def test_doctor_notices_a_python_that_is_gone():
    registry.save_settings({"Python": r"C:\gone\python.exe"})
    message = fault(windows_checks._python)
    installing.install()
    assert "does not start" in message


def test_doctor_names_an_office_policy():
    with registry_value(
        winreg.HKEY_CURRENT_USER, r"Software\Policies\Microsoft\Office\16.0\Common", "VBAOff", 1
    ):
        assert "VBA is switched off" in fault(windows_checks._trust)


@pytest.mark.parametrize(
    ("key", "name", "value", "named"),
    [
        (rf"{DEFENDER}\{RULES}", CHILDREN, "1", "creating child processes"),
        (rf"Software\Microsoft\Windows Defender\{RULES}", WIN32, 6, "Win32 API calls"),
        (rf"{DEFENDER}\Policy Manager", "ASRRules", f"{WIN32}=2|{CHILDREN}=1", "creating child processes"),
    ],
)
def test_doctor_names_the_defender_rule(key, name, value, named):
    with registry_value(winreg.HKEY_LOCAL_MACHINE, key, name, value):
        message = fault(windows_checks._defender)
    assert named in message and message.count("“") == 1


def test_a_defender_rule_that_only_audits_is_no_fault():
    with registry_value(winreg.HKEY_LOCAL_MACHINE, rf"{DEFENDER}\{RULES}", CHILDREN, "2"):
        assert "no blocking rule" in windows_checks._defender()


def test_while_excel_holds_the_add_in_open_nothing_changes(command, monkeypatch, held_open):
    earlier = registry.setting("Python")
    monkeypatch.setattr(sys, "executable", r"C:\other\python.exe")
    with held_open(ADDIN):
        done, removal = command("addin", "install"), command("addin", "uninstall")
    assert done.status == removal.status == 2 and "open in Excel" in done.err and "Close Excel" in removal.err
    assert registry.setting("Python") == earlier


def test_a_drive_without_short_names_gets_a_remedy(command, monkeypatch):
    monkeypatch.setattr(win32api, "GetShortPathName", str)
    done = command("addin", "install")
    assert done.status == 2 and "code page" in done.err and "UV_TOOL_DIR" in done.err


def test_the_stock_add_in_can_import_the_module():
    from xlwings import udfs

    module, wrappers = udfs.get_udf_module("xlcalc.addin.udfs", None), io.StringIO()
    udfs.generate_vba_wrapper("xlcalc.addin.udfs", module, wrappers, SimpleNamespace(Name="book.xlsm"))
    assert "Function XC_NADLER(sex, height_cm, weight_kg, Optional units)" in wrappers.getvalue()
    assert wrappers.getvalue().count("End Function") == len(list(addin_functions()))
