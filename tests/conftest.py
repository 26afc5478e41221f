import os
from types import SimpleNamespace

import pytest
from hypothesis import settings

from tests.real_data import DATA
from xlcalc.cli.main import run

NO_DATA = "the real cohorts are not here; set XLCALC_DATA to their folder"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_sessionfinish(session):
    """CI installs all that a test can need but the cohorts, so there any other skip is a failure."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    skipped = reporter.stats.get("skipped", []) if reporter else []
    forbidden = [report for report in skipped if DATA.is_dir() or NO_DATA not in str(report.longrepr)]
    if os.environ.get("XLCALC_FORBID_SKIPS") and forbidden:
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip(NO_DATA)
    return DATA


@pytest.fixture(autouse=True)
def own_configuration_folder(tmp_path_factory, monkeypatch):
    """Keeps a developer's own site file and list of outputs out of the tests."""
    for variable in ("APPDATA", "XDG_CONFIG_HOME", "LOCALAPPDATA", "XDG_STATE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path_factory.getbasetemp() / "configuration"))


@pytest.fixture
def command(capsys):
    """Runs `xlcalc ...` in this process, and gives its status, out and err."""

    def run_command(*arguments):
        status = run([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run_command
