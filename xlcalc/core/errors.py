"""The errors that users are meant to read."""

from collections.abc import Iterable


class XlcalcError(ValueError):
    """Something that the user can put right. The message names the cause and the remedy."""


def unknown_name(kind: str, name: object, known: Iterable[str]) -> XlcalcError:
    return XlcalcError(f"There is no {kind} called {name!r}. Choose from: {', '.join(known)}.")
