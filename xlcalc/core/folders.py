"""Where this user's settings are kept."""

import os
import sys
from functools import cache
from pathlib import Path

_ROAMING, _EVEN_IF_ABSENT = 0x1A, 0x4000  # CSIDL_APPDATA and CSIDL_FLAG_DONT_VERIFY
_QUERY_AND_IMPERSONATE = 0x0C

if sys.platform == "win32":

    def configuration_folder() -> Path:
        # xlwings' DLL hands Python its environment as 8-bit text, so there APPDATA loses letters such as ř.
        known = _roaming_folder()
        return Path(os.environ.get("APPDATA") or known) if known.isascii() else Path(known)

    @cache
    def _roaming_folder() -> str:
        """Asked with the user's token, as without one Windows may build the answer from the environment."""
        import ctypes
        from ctypes.wintypes import HANDLE, MAX_PATH

        this_process, token, folder = HANDLE(-1), HANDLE(), ctypes.create_unicode_buffer(MAX_PATH)
        ctypes.windll.advapi32.OpenProcessToken(this_process, _QUERY_AND_IMPERSONATE, ctypes.byref(token))
        ctypes.oledll.shell32.SHGetFolderPathW(None, _ROAMING | _EVEN_IF_ABSENT, token, 0, folder)
        ctypes.windll.kernel32.CloseHandle(token)
        return folder.value

else:

    def configuration_folder() -> Path:
        return Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config").expanduser()
