"""`xlcalc addin`."""

import logging
from pathlib import Path

from cyclopts import App

from xlcalc.cli.options import OutputPath, default_site
from xlcalc.core.files import check_output
from xlcalc.core.site import Site, load_site

addin = App(
    name="addin",
    help="Build, install or check the Excel add-in, or write the functions for Excel without it.",
)
_log = logging.getLogger("xlcalc")


@addin.command(sort_key=0)
def install() -> int:
    """Install the add-in for this user, on Windows. It needs no administrator rights."""
    from xlcalc.addin import installing
    from xlcalc.addin.doctor import examine

    _log.info("Installed %s.", installing.install())
    faults = [finding for finding in examine() if not finding.ok]
    for fault in faults:
        _log.error("It will not work yet. %s: %s", fault.subject, fault.text)
    if not faults:
        _log.info("Start Excel afresh, and type =XC_HELP() in a cell.")
    return int(bool(faults))


@addin.command(sort_key=1)
def uninstall() -> None:
    """Remove the add-in and its settings. The site file stays."""
    from xlcalc.addin import installing

    removed = installing.uninstall()
    _log.info("Removed the add-in and its settings." if removed else "The add-in was not installed.")


@addin.command(sort_key=2)
def doctor() -> int:
    """Name each thing that keeps the add-in from working, and its remedy. Exit status 1 if there is any."""
    from xlcalc.addin.doctor import examine

    findings = list(examine())
    for finding in findings:
        print(f"{'ok' if finding.ok else 'WRONG':5}  {finding.subject}: {finding.text}")
    return int(not all(finding.ok for finding in findings))


@addin.command(sort_key=3)
def build(*, output: OutputPath) -> None:
    """Write the add-in without installing it, on any system.

    Parameters
    ----------
    output
        An .xlam file.
    """
    from xlcalc.addin.xlam import build_addin

    build_addin(output)
    _log.info("Wrote %s, for the xlwings that is installed here.", output)


@addin.command(sort_key=4)
def lite(*, output: OutputPath, site: Path | None = None) -> None:
    """Write the functions as one file to paste into xlwings Lite, for Mac and web.

    Parameters
    ----------
    output
        A .py or .txt file.
    site
        The hospital's settings file, to bake in. By default, the one in your configuration folder.
    """
    from xlcalc.addin.lite import write_lite_file

    write_lite_file(output, _site(site, output))
    _log.info("Wrote %s. Paste it over main.py in xlwings Lite, and add numpy to requirements.txt.", output)


@addin.command(sort_key=5)
def lambdas(*, output: OutputPath, site: Path | None = None) -> None:
    """Write the functions as named LAMBDAs in a workbook, which need nothing installed.

    Parameters
    ----------
    output
        An .xlsx file.
    site
        The hospital's settings file, to bake in. By default, the one in your configuration folder.
    """
    from xlcalc.addin.lambdas.workbook import write_functions_workbook

    write_functions_workbook(output, _site(site, output))
    _log.info("Wrote %s.", output)


@addin.command(sort_key=6)
def self_check(*, output: OutputPath, site: Path | None = None) -> None:
    """Write a workbook that tests each function in your own Excel.

    Parameters
    ----------
    output
        An .xlsx file.
    site
        The settings that the functions use. By default, the file in your configuration folder.
    """
    from xlcalc.addin.self_check import write_self_check

    write_self_check(output, _site(site, output))
    _log.info("Wrote %s. Open it in Excel.", output)


def _site(path: Path | None, output: Path) -> Site:
    check_output(output, path)
    return load_site(path or default_site())
