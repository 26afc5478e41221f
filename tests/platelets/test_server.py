"""Against servers that these tests start on 127.0.0.1."""

import datetime
import json
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.platelets.fhir import bundle, count, outcome, transfusion
from xlcalc import XlcalcError
from xlcalc.intake.fhir import search, server, tokens
from xlcalc.tasks.platelets.reader.codes import Codes
from xlcalc.tasks.platelets.reader.sources import read_events

TOKEN = "made-up-token"
_MOST_REQUESTS = 100  # then it answers 400, so a client that loops fails the test and does not hang it


@contextmanager
def serving():
    """`script` maps a resource type or path's last part to its answers in turn; the last one repeats."""
    state = SimpleNamespace(script={}, requests=[], released=threading.Event())

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self):
            state.requests.append((self.path, self.headers["Authorization"]))
            answers = state.script.get(urlsplit(self.path).path.rpartition("/")[2], [bundle([])])
            answer = answers.pop(0) if len(answers) > 1 else answers[0]
            answer = (400, {}) if len(state.requests) > _MOST_REQUESTS else answer
            self.close_connection = answer in ("hang", "drop", "cut")
            if answer == "hang":
                state.released.wait(5)
            if answer in ("hang", "drop"):
                return
            status, headers, *content = answer if isinstance(answer, tuple) else (200, {})
            body = json.dumps(content[0] if content else answer).encode()
            self.send_response(status)
            for name, value in {"Content-Length": len(body) + 99 * (answer == "cut"), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        state.url = f"http://127.0.0.1:{running.server_port}/r4"
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield state
        finally:
            state.released.set()
            running.shutdown()


@pytest.fixture
def named(monkeypatch):
    monkeypatch.setenv(tokens.TOKEN_VARIABLE, TOKEN)
    monkeypatch.setattr(server, "WAITS_SECONDS", (0.001,) * 4)
    with serving() as state:
        yield state


@pytest.fixture
def other():
    with serving() as state:
        yield state


def page(day, following=None):
    links = [
        {"relation": "self", "url": "x"},
        *([{"relation": "next", "url": following}] if following else []),
    ]
    return bundle([count(f"2025-03-0{day}", day, id=str(day))], link=links)


def test_pages_are_followed_through_failures(named):
    named.script = {
        "Observation": [(503, {}), page(1, f"{named.url}/second?a=b|c")],
        "second": [(429, {"Retry-After": "0"}), "drop", "cut", page(2, "moved")],
        "moved": [(307, {"Location": "/r4/third"})],
        "third": [page(3)],
        "Procedure": [bundle([transfusion()])],
        "MedicationStatement": [(404, {})],
    }
    events = read_events(named.url, Codes(), since=datetime.date(2025, 1, 1))
    assert (events.counts["value"].tolist(), len(events.transfusions)) == ([1, 2, 3], 1)
    assert {token for _, token in named.requests} == {f"Bearer {TOKEN}"}
    query = next(parse_qs(urlsplit(path).query) for path, _ in named.requests if "Observation" in path)
    assert (query["code"], query["date"]) == (["777-3,26515-7"], ["ge2025-01-01"])


def test_a_silent_server_times_out_and_is_asked_again(named, monkeypatch):
    monkeypatch.setattr(server, "TIMEOUT_SECONDS", 0.5)
    named.script = {"Observation": ["hang", page(1)]}
    assert len(read_events(named.url, Codes()).counts) == 1


@pytest.mark.parametrize("route", ["link", "link with no scheme", 301, 302, 307])
def test_nothing_goes_to_another_server(named, other, route):
    away = f"{other.url}/Observation"
    links = {"link": away, "link with no scheme": away.removeprefix("http:")}
    named.script = {"Observation": [page(1, links[route]) if route in links else (route, {"Location": away})]}
    with pytest.raises(XlcalcError, match="another server") as refusal:
        read_events(named.url, Codes())
    assert other.requests == [] and TOKEN not in str(refusal.value)


def test_a_proxy_in_the_environment_never_sees_the_token(named, other, monkeypatch):
    monkeypatch.setenv("http_proxy", other.url.removesuffix("/r4"))
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    named.script = {"Observation": [page(1)]}
    assert len(read_events(named.url, Codes()).counts) == 1 and other.requests == []


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ({"Patient": [(401, {})]}, "XLCALC_FHIR_TOKEN"),
        ({"Observation": [(403, {})]}, "403 Forbidden"),
        ({"Patient": [(404, {})]}, "404 Not Found"),
        ({"Procedure": [page(1, "gone")], "gone": [(404, {})]}, "404 Not Found"),
        ({"Observation": [page(1, "next")], "next": [(500, {})]}, "failed 5 times"),
        ({"Observation": [page(1, "Observation")]}, "same pages again"),
        ({"Patient": [(302, {"Location": "Patient"})]}, "redirects without end"),
        ({"Patient": ["a login page"]}, "did not answer with a FHIR Bundle"),
        ({"Patient": [bundle([], link=[7])]}, "paging links"),
        ({"Observation": [page(1) | {"total": 5}]}, "found 5 Observation records, and sent 1"),
        ({"Procedure": [bundle([], total=2)]}, "found 2 Procedure records, and sent 0"),
        ({"Observation": [bundle([count(), outcome("warning", "too-costly", "Cut at 1")])]}, "Cut at 1"),
        ({"Condition": [(400, {}, outcome("error", "invalid", f"No \x1b use for {TOKEN}"))]}, "No   use for"),
        ({"Patient": [(503, {}, outcome("error", "transient", "Reindexing"))]}, "Reindexing"),
        ({"Observation": [page(1, "next")], "next": [(401, {})]}, "XLCALC_FHIR_TOKEN_COMMAND"),
        ({"Condition": [page(1, "next")], "next": [(403, {})]}, "403 Forbidden"),
        ({"Observation": [page(1)], "Procedure": [(403, {})]}, "the server forbids Procedure"),
    ],
)
def test_a_failing_server_gives_one_message_and_no_partial_result(named, command, tmp_path, script, message):
    named.script = script
    done = command("fit", "platelets", named.url, "-o", tmp_path / "m.xlmodel")
    assert done.status == 2 and message in done.err and TOKEN not in done.err
    assert "Read " not in done.err and not list(tmp_path.iterdir())


def test_paging_is_bounded(named, monkeypatch):
    monkeypatch.setattr(search, "MOST_PAGES", 3)
    named.script = {"Observation": [page(day, "Observation") for day in range(1, 6)]}
    with pytest.raises(XlcalcError, match="over 3 pages"):
        read_events(named.url, Codes())


def test_a_token_is_not_sent_in_the_clear_or_from_the_address(named, monkeypatch):
    with pytest.raises(XlcalcError, match="base address alone") as refusal:
        read_events(named.url.replace("//", "//user:secret@"), Codes())
    assert "secret" not in str(refusal.value)
    monkeypatch.setattr(server, "_is_this_computer", lambda host: False)
    with pytest.raises(XlcalcError, match="https://"):
        read_events(named.url, Codes())
    assert named.requests == []


def test_an_optional_type_may_be_forbidden(named, caplog):
    forbidden = [(403, {}, outcome("error", "forbidden", "Outside your scope"))]
    named.script = {"Observation": [page(1)], "Procedure": [bundle([transfusion()])]}
    named.script |= {"Condition": forbidden, "MedicationAdministration": forbidden}
    events = read_events(named.url, Codes())
    assert (len(events.counts), len(events.transfusions)) == (1, 1)
    assert "Going on without Condition" in caplog.text and "Outside your scope" in caplog.text


@pytest.mark.parametrize("offered", [True, False])
def test_counts_inside_panels_are_searched_for(named, offered):
    panel = count("2025-03-02", code={"text": "Blood count"}, valueQuantity=None, component=[count()])
    named.script = {"Observation": [page(1), bundle([panel]) if offered else (400, {})]}
    assert len(read_events(named.url, Codes()).counts) == 1 + offered
    assert sum("component-code=777-3" in path for path, _ in named.requests) == 1


def test_an_expired_token_is_renewed_once_for_each_refusal(named, monkeypatch):
    monkeypatch.setenv(tokens.COMMAND_VARIABLE, f'"{sys.executable}" -c "print(12345)"')
    named.script = {"Observation": [page(1, "next")], "next": [(401, {}), page(2)]}
    assert len(read_events(named.url, Codes()).counts) == 2
    sent = [token for path, token in named.requests if path.endswith("next")]
    assert sent[:2] == [f"Bearer {TOKEN}", "Bearer 12345"]
    named.script, named.requests[:] = {"Patient": [(401, {})]}, []
    with pytest.raises(XlcalcError, match="valid token"):
        read_events(named.url, Codes())
    assert len(named.requests) == 2
    monkeypatch.setenv(tokens.COMMAND_VARIABLE, "exit 1")
    with pytest.raises(XlcalcError, match="printed no token"):
        read_events(named.url, Codes())
