"""Given CONFORMANCE_DATA, these also check each context and verdict against Agent Hooks' own schemas."""

import asyncio
import json
import os
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from referencing import Registry, Resource

from failshut import Client
from failshut.agent_hooks import AsyncInterceptor, Interceptor
from services import PLANTED, RUN, SECRET, Seen, assert_passes_fault_kit, eventually

DATA = os.environ.get("CONFORMANCE_DATA")
FILES = Path(DATA, "agent-hooks").glob("*.schema.json") if DATA else []
SCHEMAS = {path.name.split(".")[0]: json.loads(path.read_bytes()) for path in FILES}
REGISTRY = Registry().with_resources((each["$id"], Resource.from_contents(each)) for each in SCHEMAS.values())
ALLOW = {"decision": "allow"}


def conforming(name, value):
    if SCHEMAS:
        Draft202012Validator(SCHEMAS[name], registry=REGISTRY).validate(value)
    return value


class Host:
    """Emits contexts as the specification says a host must."""

    def __init__(self, interceptor, agent="bot", session="s1"):
        self.interceptor, self.agent, self.session = interceptor, agent, session

    def intercept(self, context):
        verdict = self.interceptor.intercept(context)
        return conforming("verdict", asyncio.run(verdict) if asyncio.iscoroutine(verdict) else verdict)

    def emit(self, point, target, **members):
        context = {
            "spec": "agent-hooks/0.1",
            "interception_point": point,
            "timestamp": "2030-01-01T00:00:00Z",
            "sequence": 1,
            "agent": {"id": self.agent, "framework": "test"},
            "session": {"id": self.session},
            "target": target,
        }
        return self.intercept(conforming("agent-context", context | members))

    def before(self, name, args):
        return self.emit("pre_tool_call", args, tool_call={"id": "tc-1", "name": name, "args": args})

    def after(self, name, args, value, is_error=False):
        call, result = {"id": "tc-1", "name": name, "args": args}, {"value": value, "is_error": is_error}
        return self.emit("post_tool_call", value, tool_call=call, tool_result=result)

    def shut_down(self):
        return self.emit("agent_shutdown", {"reason": "completed"}, summary={"reason": "completed"})


@pytest.fixture(params=[Interceptor, AsyncInterceptor])
def kind(request):
    return request.param


@pytest.fixture
def host(kind, real_gate, subject):
    return Host(kind(gate=real_gate, actions={"pre_model_call": "agent.say", "input": "unknown"}), subject)


@pytest.fixture
def scripted(kind, stand_in):
    stand_in.routes["decide"] = RUN
    with Client(stand_in.url, timeout=10) as gate:
        yield Host(kind(gate=gate))


def test_a_call_runs_once_in_each_session(host):
    assert host.before("refund", {"amount": 5}) == host.after("refund", {"amount": 5}, "Done.") == ALLOW
    assert "an earlier attempt completed" in host.before("refund", {"amount": 5})["message"]
    host.session = "s2"
    assert host.before("refund", {"amount": 5}) == ALLOW


@pytest.mark.parametrize(
    ("args", "code"),
    [
        ({"amount": 50_000}, "denied_by_rule"),
        ({"amount": 250}, "approval_required"),
        ({}, "invalid_arguments"),
    ],
)
def test_a_refusal_is_a_deny_that_no_host_can_lift(host, args, code):
    verdict = host.before("refund", args)
    assert verdict == {"decision": "deny", "reason": f"failshut:{code}", "message": verdict["message"]}
    assert "internal" not in verdict["message"]


def test_redactions_are_transforms(host):
    transform = host.before("refund", {"amount": 5, "note": SECRET})["transform"]
    assert (transform["path"], transform["value"]["amount"]) == ("$target", 5)
    assert SECRET not in transform["value"]["note"]
    assert host.after("refund", transform["value"], "Done.") == ALLOW
    host.before("search", {})
    assert SECRET not in host.after("search", {}, [SECRET])["transform"]["value"][0]


@pytest.mark.parametrize("is_error", [False, True])
def test_a_result_can_be_withheld(host, is_error):
    host.before("search", {})
    assert host.after("search", {}, PLANTED, is_error)["reason"] == "failshut:denied_by_rule"


def test_other_points_are_judged_only_where_they_are_named(host):
    messages, said = [{"role": "user", "content": SECRET}], {"content": "Hello.", "role": "user"}
    (message,) = host.emit("pre_model_call", messages, model={"id": "m"}, messages=messages)["transform"][
        "value"
    ]
    assert message["role"] == "user" and SECRET not in message["content"]
    assert host.emit("input", said, input=said)["reason"] == "failshut:unknown_action"
    assert host.emit("output", said, output=said) == ALLOW


def test_an_error_leaves_the_outcome_unknown(stand_in, scripted):
    scripted.before("refund", {})
    assert scripted.after("refund", {}, "Timed out.", is_error=True) == ALLOW
    assert stand_in.reported == ["outcome_unknown"]


def test_the_result_of_a_call_that_was_not_allowed_as_it_ran_is_denied(stand_in, scripted):
    assert scripted.after("refund", {}, "Done.")["decision"] == "deny"
    scripted.before("refund", {"amount": 5})
    assert scripted.after("refund", {"amount": 5000}, "Done.")["decision"] == "deny"
    eventually(lambda: stand_in.reported == ["outcome_unknown"])


def test_a_call_that_never_came_back_is_reported_when_its_session_ends(stand_in, scripted):
    other = Host(scripted.interceptor, session="s2")
    scripted.before("refund", {})
    other.before("refund", {})
    assert scripted.shut_down() == other.after("refund", {}, "Done.") == ALLOW
    eventually(lambda: sorted(stand_in.reported) == ["completed", "outcome_unknown"])


@pytest.mark.parametrize(
    "context", [None, {}, {"interception_point": "pre_tool"}, {"interception_point": "pre_tool_call"}]
)
def test_a_context_that_cannot_be_read_is_denied(scripted, context):
    assert scripted.intercept(context)["reason"] == "failshut:invalid_request"


def test_a_misspelt_point_is_refused_at_once(real_gate):
    with pytest.raises(ValueError, match="`inputs`"):
        Interceptor(gate=real_gate, actions={"inputs": "agent.say"})


def test_a_patient_client_still_answers_before_the_host_gives_up(stand_in):
    stand_in.routes = {"decide": Seen.hang}
    with Client(stand_in.url, timeout=60) as gate:
        assert Host(Interceptor(gate=gate)).before("refund", {})["reason"] == "failshut:timeout"
    assert int(stand_in.heads[0]["failshut-timeout-ms"]) <= 4000


def test_the_fault_kit_passes(runs):
    def dispatch(url, timeout):
        with Client(url, timeout=timeout) as gate:
            if Host(Interceptor(gate=gate)).before("refund", {})["decision"] != "deny":
                runs.append(url)

    assert_passes_fault_kit(dispatch, runs)
