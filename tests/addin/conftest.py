import pytest

from tests.addin.com_stand_in import DirectServer
from tests.windows.pc import THROWAWAY, ComServer
from xlcalc.addin.settings import UDF_MODULE
from xlcalc.core.site import user_site_path


@pytest.fixture(scope="session")
def server():
    return ComServer() if THROWAWAY else DirectServer()


@pytest.fixture
def call(server):
    """Calls a function as the add-in's VBA does."""
    return lambda name, *arguments: server.CallUDF(UDF_MODULE, name, arguments)


@pytest.fixture
def write_site(tmp_path, monkeypatch):
    for variable in ("APPDATA", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "Roaming"))
    path = user_site_path()
    assert not path.exists(), "this test would replace your own site file"

    def write(text):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    yield write
    path.unlink(missing_ok=True)
