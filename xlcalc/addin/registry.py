"""What Windows' registry holds for the add-in, and against it. On Windows only."""

import sys
import winreg
from contextlib import suppress
from typing import Any

from xlcalc.addin import settings

assert sys.platform == "win32"

_USER, _MACHINE = winreg.HKEY_CURRENT_USER, winreg.HKEY_LOCAL_MACHINE
# Under Software\[Policies\]Microsoft\Office\16.0, for Office 2016 and later.
_OFFICE_BLOCKS = (
    ("Common", "VBAOff", "VBA is switched off"),
    (r"Excel\Security", "DisableAllAddins", "all add-ins are disabled"),
    (r"Excel\Security", "RequireAddinSig", "add-ins must be signed"),
    (r"Excel\Security\Trusted Locations", "AllLocationsDisabled", "no folder is trusted"),
)
DEFENDER_RULES = {
    "d4f940ab-401b-4efc-aadc-ad5f3c50688a": "Block all Office applications from creating child processes",
    "92e97fa1-2edf-4476-bdd6-9dd0b4dddc7b": "Block Win32 API calls from Office macros",
}
_ENFORCED = ("1", "6")  # block, and warn; the others are off and audit


def _value(hive: int, key: str, name: str) -> Any:
    with suppress(OSError), winreg.OpenKey(hive, key) as opened:
        return winreg.QueryValueEx(opened, name)[0]
    return None


def setting(name: str) -> str:
    return _value(_USER, settings.KEY, name) or ""


def save_settings(values: dict[str, str]) -> None:
    with winreg.CreateKey(_USER, settings.KEY) as key:
        for name, value in values.items():
            winreg.SetValueEx(key, name, 0, winreg.REG_SZ, value)


def remove_settings() -> None:
    with suppress(FileNotFoundError):
        winreg.DeleteKey(_USER, settings.KEY)
        winreg.DeleteKey(_USER, settings.KEY.rpartition("\\")[0])


def office_blocks() -> list[str]:
    def is_set(key: str, name: str) -> bool:
        values = (
            _value(hive, rf"{branch}\Microsoft\Office\16.0\{key}", name)
            for branch in (r"Software\Policies", "Software")
            for hive in (_MACHINE, _USER)
        )
        return bool(next((value for value in values if value is not None), False))

    return [effect for key, name, effect in _OFFICE_BLOCKS if is_set(key, name)]


def enforced_defender_rules() -> list[str]:
    """As set by group policy, by Intune, or on this computer; the first that names a rule decides."""
    policy, local = r"Software\Policies\Microsoft\Windows Defender", r"Software\Microsoft\Windows Defender"
    rules = r"Windows Defender Exploit Guard\ASR\Rules"
    listed = str(_value(_MACHINE, rf"{policy}\Policy Manager", "ASRRules")).lower()
    managed = dict(entry.strip().partition("=")[::2] for entry in listed.split("|"))

    def state(rule: str) -> str:
        by_policy, here = (_value(_MACHINE, rf"{branch}\{rules}", rule) for branch in (policy, local))
        return next((str(found) for found in (by_policy, managed.get(rule), here) if found is not None), "")

    return [rule for rule in DEFENDER_RULES if state(rule) in _ENFORCED]
