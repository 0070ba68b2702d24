import base64
import json
import os
import ssl
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal
from functools import reduce

import pytest

from failshut import Client, current_permit
from services import PLANTED, REQUEST, SECRET, TESTS, StandIn, eventually, verdict

CIRCULAR = {}
CIRCULAR["self"] = CIRCULAR


def test_a_request_carries_its_credential_deadline_and_trace_over_one_connection(stand_in, connect):
    gate = connect(f"{stand_in.url}/teams/shop/", token="t0ken\n")
    traceparent = f"00-{'a' * 32}-{'b' * 16}-01"
    gate.decide(
        REQUEST | {"userToken": "a.b.c", "session": None, "requestId": "mine"}, traceparent=traceparent
    )
    gate.decide(REQUEST, traceparent="x\r\ny: z")
    first, second = stand_in.heads
    assert stand_in.seen["decide"][0] == REQUEST | {"userToken": "a.b.c", "requestId": "mine"}
    assert (first["path"], first["authorization"]) == ("/teams/shop/decide", "Bearer t0ken")
    assert 0 < int(first["failshut-timeout-ms"]) < 10_000
    assert (first["traceparent"], second.get("traceparent")) == (traceparent, None)
    assert first["port"] == second["port"]


def test_only_an_allow_is_true(stand_in, gate):
    stand_in.routes["decide"] = [{}, verdict("deny", "denied_by_rule"), {"outcome": None}]
    assert [bool(gate.decide(REQUEST)) for _ in range(3)] == [True, False, False]


def test_decide_refuses_an_obligation_that_was_not_accepted_and_a_stale_allow(stand_in, gate):
    stand_in.routes["decide"] = [{"obligations": [{"type": "check_result"}]}, {"validForMs": 0}]
    assert [gate.decide(REQUEST).reason.code for _ in range(2)] == ["obligation_unsupported", "timeout"]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (float("nan"), "`args.value` is nan"),
        ([float("-inf")], "`args.value.0` is -inf"),
        (2**53, "past 2^53"),
        (10**400, "past 2^53"),
        (1e17, "past 2^53"),
        ("\ud800", "lone surrogate"),
        ({1: "a", "1": "b"}, "key that is not a string"),
        ({1}, "`set`"),
        (b"x", "`bytes`"),
        (date(2030, 1, 1), "`date`"),
        (Decimal(1), "`Decimal`"),
        ({"\x1b[2J": object()}, "`args.value.\\u{1b}[2J`"),
        (CIRCULAR, "circular"),
        (reduce(lambda inner, _: [inner, inner], range(50), "x" * 1000), "larger than"),
        ("é" * 3_000_000, "larger than"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_json_cannot_carry_is_refused_unsent(stand_in, gate, runs, value, message):
    request = REQUEST | {"args": {"value": value}}
    for decision in gate.decide(request), gate.guard(request, runs.append).decision:
        assert (decision.outcome, decision.reason.code) == ("indeterminate", "invalid_request")
        assert message in decision.reason.message
    assert (runs, stand_in.heads) == ([], [])


@pytest.mark.parametrize(
    "request_", [None, [], "refund", REQUEST | {"args": []}, REQUEST | {"accepts": "all"}]
)
def test_what_is_no_request_runs_nothing(gate, runs, request_):
    assert gate.guard(request_, runs.append).decision.reason.code == "invalid_request"
    assert runs == []


@pytest.mark.parametrize(
    "options",
    [
        {"url": "127.0.0.1:7480"},
        {"url": ""},
        {"url": "http://127.0.0.1:hunter2"},
        {"url": "http://me:hunter2@127.0.0.1"},
        {"url": "http://127.0.0.1/?hunter2"},
        {"token": "hunter2\r\nx: y"},
        {"token": ""},
        {"timeout": 1000},
        {"timeout": float("nan")},
        {"timeout": None},
        {"ca": "authority.pem"},
        {"on_decision": "log"},
    ],
    ids=str,
)
def test_a_bad_option_is_named_and_not_quoted(options):
    with pytest.raises(ValueError, match=f"`{next(iter(options))}`") as caught:
        Client(**options)
    assert "hunter2" not in str(caught.value)


def test_the_environment_gives_the_address_and_token_but_no_proxy(stand_in, monkeypatch):
    monkeypatch.setenv("FAILSHUT_URL", stand_in.url)
    monkeypatch.setenv("FAILSHUT_TOKEN", "t0ken")
    monkeypatch.setenv("http_proxy", stand_in.url)
    with Client(timeout=10) as gate:
        gate.decide(REQUEST)
    assert [(head["path"], head["authorization"]) for head in stand_in.heads] == [("/decide", "Bearer t0ken")]


def test_a_token_function_is_called_within_the_deadline(stand_in, connect):
    async def fetched():
        return "fetched"

    tokens = [fetched, lambda: "plain", lambda: 1 / 0, lambda: None, sys.exit]
    codes = [connect(stand_in.url, token=token).decide(REQUEST).reason.code for token in tokens]
    assert codes == ["allowed"] * 2 + ["unauthenticated"] * 3
    assert (
        connect(stand_in.url, token=stand_in.ended.wait, timeout=0.05).decide(REQUEST).reason.code
        == "timeout"
    )
    assert [head["authorization"] for head in stand_in.heads] == ["Bearer fetched", "Bearer plain"]


def test_a_certificate_is_trusted_only_through_its_authority(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with StandIn() as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        url = server.url.replace("http", "https")
        for ca, code in (None, "unreachable"), (certificate.read_text(), "allowed"):
            threading.Thread(target=server.handle_request).start()
            with Client(url, ca=ca, timeout=10) as gate:
                assert gate.decide(REQUEST).reason.code == code


@pytest.mark.parametrize(
    "body",
    [
        lambda allow: allow.encode("utf-16"),
        lambda allow: allow.encode().replace(b"Because", b"\xff"),
        lambda allow: b"[" * 100_000,
        lambda allow: allow.encode() + b" " * 17_000_000,
    ],
    ids=["UTF-16", "not UTF-8", "very deep", "very large"],
)
def test_bytes_that_are_no_reply_are_malformed(stand_in, gate, body):
    stand_in.routes["decide"] = lambda seen: seen.send(body(json.dumps(seen.decision())))
    assert gate.decide(REQUEST).reason.code == "malformed_response"


def test_a_stray_reply_is_not_handed_to_the_next_request(stand_in, gate):
    answered, closed = threading.Event(), threading.Event()

    def twice(seen):
        seen.decide()
        answered.wait()
        seen.decide()
        seen.rfile.read()
        closed.set()

    stand_in.routes["decide"] = [twice, {}]
    assert gate.decide(REQUEST)
    answered.set()
    assert closed.wait(10)
    assert gate.decide(REQUEST)


def test_the_client_holds_back_in_a_flood_and_recovers(stand_in, gate):
    stand_in.routes["decide"] = lambda seen: seen.decide(verdict("indeterminate", "overloaded"), 503)
    started_at = time.monotonic()
    assert {gate.decide(REQUEST).reason.code for _ in range(200)} == {"overloaded"}
    assert len(stand_in.heads) <= 21 + 10 * (time.monotonic() - started_at)
    stand_in.routes["decide"] = {}
    eventually(lambda: gate.decide(REQUEST))
    assert all(gate.decide(REQUEST) for _ in range(30))


def test_at_most_128_decisions_are_in_flight(stand_in):
    go_on = threading.Event()
    stand_in.routes["decide"] = lambda seen: (go_on.wait(), seen.decide())
    with Client(stand_in.url, timeout=30) as gate, ThreadPoolExecutor(150) as threads:
        decisions = threads.map(gate.decide, [REQUEST] * 150)
        eventually(lambda: len(stand_in.heads) == 128)
        go_on.set()
        assert all(decisions)
    assert len({head["port"] for head in stand_in.heads}) == 128


def test_a_fork_has_connections_of_its_own_and_an_open_client_lets_python_exit(stand_in):
    program = f"""
import os, failshut
gate = failshut.Client({stand_in.url!r}, timeout=10)
assert gate.decide({REQUEST})
if os.fork() == 0:
    raise SystemExit(0 if gate.decide({REQUEST}) else 1)
assert os.wait()[1] == 0 and gate.decide({REQUEST})
"""
    environment = os.environ | {"PYTHONPATH": str(TESTS.parent / "src")}
    subprocess.run([sys.executable, "-c", program], env=environment, check=True, timeout=30)
    before, child, after = (head["port"] for head in stand_in.heads)
    assert before == after != child


class TestWithTheRealService:
    @pytest.fixture
    def gate(self, service, connect):
        return connect(service.url)

    @pytest.fixture
    def refund(self, subject):
        return lambda amount, **parts: (
            REQUEST | {"subject": {"id": subject}, "args": {"amount": amount}} | parts
        )

    def test_a_run_key_runs_once(self, gate, refund, runs):
        results = [gate.guard(refund(5, runKey="k"), runs.append) for _ in range(2)]
        assert [result.status for result in results] == ["completed", "duplicate"]
        assert (results[1].decision.run.status, runs) == ("completed", [{"amount": 5}])

    def test_an_approval_that_is_waited_for_runs_once(self, service, gate, refund, runs):
        def approve_soon(decision):
            threading.Timer(0.3, service.approve, [decision.approval.id]).start()

        assert (
            gate.guard(refund(250), runs.append, wait_for_approval=20, on_pending=approve_soon).status
            == "completed"
        )
        assert gate.guard(refund(250), runs.append).status == "pending_approval"
        assert runs == [{"amount": 250}]

    def test_a_permit_is_for_the_action_alone(self, gate, refund):
        result = gate.guard(refund(5, audience="bank"), lambda _: current_permit())
        claims = json.loads(base64.urlsafe_b64decode(result.value.split(".")[1] + "=="))
        assert (claims["aud"], claims["jti"], current_permit()) == ("bank", result.decision.id, None)
        assert result.value not in repr(result.decision)

    def test_a_user_token_that_cannot_be_verified_runs_nothing(self, gate, refund, runs):
        assert (
            gate.guard(refund(5, userToken="a.b.c"), runs.append).decision.reason.code == "invalid_user_token"
        )
        assert runs == []

    def test_a_caller_can_report_and_check_a_result_by_itself(self, gate, refund, subject):
        assert gate.decide(refund(5, runKey="k", requestId=subject))
        assert gate.report(subject, "not_started") == "recorded"
        assert gate.decide(refund(5, runKey="k"))
        assert gate.report(subject, "done") == gate.report(None, "completed") == "refused"
        search = REQUEST | {"action": "search", "args": {}}
        assert [gate.decide_result(search, each).outcome for each in (None, PLANTED)] == ["allow", "deny"]

    def test_a_secret_that_spans_chunks_is_redacted(self, gate):
        def search(_):
            yield from ("key ", SECRET[:9], SECRET[9:])

        (text,) = gate.guard(REQUEST | {"action": "search", "args": {}}, search).value
        assert text.startswith("key ") and SECRET[9:] not in text
