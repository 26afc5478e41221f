import pytest

from tests.addin.com_stand_in import windows_xlwings
from xlcalc.addin.settings import UDF_MODULE
from xlcalc.core.site import user_site_path


@pytest.fixture(scope="session")
def server():
    with windows_xlwings() as python:
        yield python


@pytest.fixture
def call(server):
    """Calls a function as the add-in's VBA does."""
    return lambda name, *arguments: server.CallUDF(UDF_MODULE, name, arguments)


@pytest.fixture
def write_site(tmp_path, monkeypatch):
    for variable in ("APPDATA", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "Roaming"))

    def write(text):
        user_site_path().parent.mkdir(parents=True, exist_ok=True)
        user_site_path().write_text(text, encoding="utf-8")
        return user_site_path()

    return write
