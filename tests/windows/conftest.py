from contextlib import closing

import pytest

from tests.addin.conftest import call, server, write_site  # noqa: F401
from tests.windows.pc import THROWAWAY

collect_ignore_glob = [] if THROWAWAY else ["test_*.py"]


@pytest.fixture
def held_open():
    """Opens a file as Excel does, so that others may only read it."""
    import win32file

    access, sharing = win32file.GENERIC_READ | win32file.GENERIC_WRITE, win32file.FILE_SHARE_READ
    return lambda path: closing(
        win32file.CreateFile(str(path), access, sharing, None, win32file.OPEN_EXISTING, 0, None)
    )
