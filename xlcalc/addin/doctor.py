"""Everything that the add-in needs, checked one by one."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from xlcalc.addin import settings
from xlcalc.core.errors import XlcalcError
from xlcalc.core.site import NO_SITE, user_site_path


@dataclass(frozen=True)
class Diagnosis:
    subject: str
    text: str  # what was found; for a fault, its remedy too
    ok: bool


def examine() -> Iterator[Diagnosis]:
    """Each check says what it found, or raises what is wrong."""
    checks: dict[str, Callable[[], str]] = {"System": _system}
    if sys.platform == "win32":
        from xlcalc.addin.windows_checks import CHECKS

        checks |= CHECKS
    for subject, check in {**checks, "Site file": _site}.items():
        try:
            yield Diagnosis(subject, check(), ok=True)
        except XlcalcError as error:
            yield Diagnosis(subject, str(error), ok=False)


def _system() -> str:
    if sys.platform != "win32":
        raise XlcalcError(settings.OTHER_ROUTES)
    return "Windows"


def _site() -> str:
    path = user_site_path()
    return (
        f"none at {path}, so the published constants apply"
        if settings.checked_site() is NO_SITE
        else str(path)
    )
