"""One connection to the one server that the user named. No proxy, link or redirect leads elsewhere."""

import ipaddress
import json
import ssl
import time
from http.client import (
    HTTPConnection,
    HTTPException,
    HTTPResponse,
    HTTPSConnection,
    IncompleteRead,
    responses,
)
from typing import Any
from urllib.parse import quote, urljoin, urlsplit

from xlcalc.core.errors import XlcalcError
from xlcalc.intake.fhir import tokens
from xlcalc.intake.fhir.completeness import described, issues_in
from xlcalc.intake.fhir.files import LARGEST_BUNDLE
from xlcalc.intake.fhir.tokens import COMMAND_VARIABLE, TOKEN_VARIABLE

TIMEOUT_SECONDS = 60.0
WAITS_SECONDS = (1.0, 2.0, 4.0, 8.0)  # before each further attempt
_LONGEST_WAIT = 60
_MOST_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)
_PASSING = (408, 429, 500, 502, 503, 504)


class SearchRefused(XlcalcError):
    """The server has no such search, or does not allow it."""

    def __init__(self, message: str, *, offered: bool, forbidden: bool) -> None:
        super().__init__(message)
        self.offered, self.forbidden = offered, forbidden


class Server:
    def __init__(self, base: str) -> None:
        self._origin = scheme, host, port = _origin(base)
        parts = urlsplit(base)
        if parts.username is not None or parts.query or parts.fragment:
            raise XlcalcError(
                "Give the server's base address alone, such as https://fhir.example.org/r4, "
                f"and any token in the environment variable {TOKEN_VARIABLE}."
            )
        self.base = base.rstrip("/")
        self.strict = False  # a parameter that it does not know is refused, not ignored
        self._token, self._token_worked = tokens.first_token(), False
        if self._token and scheme != "https" and not _is_this_computer(host):
            raise XlcalcError(
                "Over http:// anyone on the network could read the token. Give an https:// address."
            )
        kind = HTTPSConnection if scheme == "https" else HTTPConnection
        self._connection = kind(host, port, timeout=TIMEOUT_SECONDS)

    def close(self) -> None:
        self._connection.close()

    def bundle(self, url: str) -> tuple[bytes, dict[str, Any], str]:
        """The Bundle as sent, the same parsed, and the address that it finally came from."""
        for _ in range(_MOST_REDIRECTS + 1):
            response, body = self._get_patiently(url)
            if response.status == 401 and tokens.can_renew():
                self._token, self._token_worked = tokens.new_token(), False
                response, body = self._get_patiently(url)
            if response.status not in _REDIRECTS:
                return body, self._parsed(response.status, body, url), url
            url = resolved(url, response.getheader("Location", ""))
        raise XlcalcError(f"{self.base} redirects without end. Check the address.")

    def _get_patiently(self, url: str) -> tuple[HTTPResponse, bytes]:
        for wait in (*WAITS_SECONDS, 0):
            try:
                response, body = self._get(url)
                if response.status not in _PASSING:
                    return response, body
                failure = f"{_status_text(response.status)}.{self._diagnostics(body)}".rstrip(".")
                asked = response.getheader("Retry-After", "")
                wait = min(float(asked), _LONGEST_WAIT) if wait and asked.isdecimal() else wait
            except ssl.SSLCertVerificationError as error:
                raise XlcalcError(
                    f"The certificate of {self.base} is not trusted: {error.verify_message}. "
                    "Name the hospital's certificate authority in the environment variable SSL_CERT_FILE."
                ) from error
            except (OSError, HTTPException) as error:
                failure = getattr(error, "strerror", "") or (
                    "no answer in time" if isinstance(error, TimeoutError) else "the answer broke off"
                )
            self.close()
            time.sleep(wait)
        raise XlcalcError(
            f"{self.base} failed {len(WAITS_SECONDS) + 1} times ({failure}). "
            "Check the address, or try again later."
        )

    def _get(self, url: str) -> tuple[HTTPResponse, bytes]:
        if (other := _origin(url)) != self._origin:
            raise XlcalcError(
                f"{self.base} points to another server, {other[0]}://{other[1]}:{other[2]}. "
                "Nothing was sent there. "
                "If that is the hospital's server, give its address instead."
            )
        parts = urlsplit(url)
        target = f"{parts.path or '/'}?{parts.query}".removesuffix("?")
        headers = {"Accept": "application/fhir+json"}
        headers |= {"Authorization": f"Bearer {self._token}"} if self._token else {}
        headers |= {"Prefer": "handling=strict"} if self.strict else {}
        self._connection.request("GET", quote(target, safe="%/?&=:,;+$@!*'()"), headers=headers)
        response, body = self._connection.getresponse(), bytearray()
        deadline = time.monotonic() + 5 * TIMEOUT_SECONDS
        while block := response.read1(1 << 20):
            body += block
            if len(body) > LARGEST_BUNDLE:
                raise XlcalcError(
                    f"{self.base} sent a page of over {LARGEST_BUNDLE // 10**6} MB. Use a bulk export."
                )
            if time.monotonic() > deadline:
                raise TimeoutError
        if response.length:
            raise IncompleteRead(b"")
        response.close()
        return response, bytes(body)

    def _parsed(self, status: int, body: bytes, url: str) -> dict[str, Any]:
        content = _json(body)
        if status == 200 and isinstance(content, dict) and content.get("resourceType") == "Bundle":
            self._token_worked = bool(self._token)
            return content
        answered = (
            f"{self.base} answered {_status_text(status)} to {urlsplit(url).path}.{self._diagnostics(body)}"
        )
        if status == 200:
            raise XlcalcError(
                f"{self.base} did not answer with a FHIR Bundle in "
                f"JSON.{self._diagnostics(body)} Check the address."
            )
        if status == 401 and self._token_worked:
            raise XlcalcError(
                f"{answered} The token has probably expired. Put a command that prints a new one in the "
                f"environment variable {COMMAND_VARIABLE}."
            )
        if status == 401:
            raise XlcalcError(f"{answered} Put a valid token in the environment variable {TOKEN_VARIABLE}.")
        remedy = (
            f"Ask for that right for the token in {TOKEN_VARIABLE}" if status == 403 else "Check the address"
        )
        unsupported = status in (404, 405, 501) or any(
            i.get("code") == "not-supported" for i in issues_in(content)
        )
        raise SearchRefused(
            f"{answered} {remedy}, or use a bulk export.", offered=not unsupported, forbidden=status == 403
        )

    def _diagnostics(self, body: bytes) -> str:
        """A server may quote the token."""
        issues = issues_in(_json(body.replace(self._token.encode(), b"(the token)") if self._token else body))
        return f" It says {described(issues)}." if issues else ""


def _json(body: bytes) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return None


def resolved(page: str, link: str) -> str:
    try:
        return urljoin(page, link)
    except ValueError as error:
        raise XlcalcError("The server sent a link that is no address. Use a bulk export.") from error


def _origin(url: str) -> tuple[str, str, int]:
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna").decode()
        if not host.isprintable() or " " in host or not host:
            raise ValueError("no host")
        return parts.scheme, host, parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError as error:
        raise XlcalcError(
            "That is not a server's address. It should be like https://fhir.example.org/r4."
        ) from error


def _is_this_computer(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _status_text(status: int) -> str:
    return f"{status} {responses.get(status, '')}".strip()
