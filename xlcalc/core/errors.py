"""The errors that users are meant to read."""

from collections.abc import Iterable


class XlcalcError(ValueError):
    """Something that the user can put right. The message names the cause and the remedy."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.for_command = message  # `str` gives a Python caller keywords in place of its flags


def unknown_name(kind: str, name: object, known: Iterable[str]) -> XlcalcError:
    return XlcalcError(f"There is no {kind} called {name!r}. Choose from: {', '.join(known)}.")
