"""The token for a server: given in the environment, or printed by a command of the hospital's."""

import os
import subprocess

from xlcalc.core.errors import XlcalcError

TOKEN_VARIABLE = "XLCALC_FHIR_TOKEN"
COMMAND_VARIABLE = "XLCALC_FHIR_TOKEN_COMMAND"
_COMMAND_SECONDS = 120


def can_renew() -> bool:
    return bool(os.environ.get(COMMAND_VARIABLE, "").strip())


def first_token() -> str:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    return _checked(token, f"{TOKEN_VARIABLE} holds") if token or not can_renew() else new_token()


def new_token() -> str:
    """Its output is never shown, as it may hold a secret."""
    try:
        done = subprocess.run(
            os.environ[COMMAND_VARIABLE], shell=True, stdout=subprocess.PIPE, timeout=_COMMAND_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise XlcalcError(f"The command in {COMMAND_VARIABLE} gave no token in two minutes.") from None
    if done.returncode or not done.stdout.strip():
        raise XlcalcError(f"The command in {COMMAND_VARIABLE} failed or printed no token. Try it by itself.")
    return _checked(done.stdout.decode("latin-1").strip(), f"The command in {COMMAND_VARIABLE} printed")


def _checked(token: str, origin: str) -> str:
    if not (token.isascii() and token.isprintable()):
        raise XlcalcError(f"{origin} characters that no token has. Set it again.")
    return token
