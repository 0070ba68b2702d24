import asyncio
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from failshut import AsyncClient, Client, current_permit
from services import CHECK_RESULT, REQUEST, RUN, Seen, eventually, pending, verdict


def explode(_):
    raise KeyError("boom")


def approval_is(status):
    return lambda seen: seen.send(json.dumps({"status": status}).encode())


def test_the_action_gets_what_was_checked_whatever_the_caller_changes(stand_in, gate):
    args = {"to": ["a"]}
    stand_in.routes["decide"] = lambda seen: (args["to"].append("b"), seen.decide())
    assert gate.guard(REQUEST | {"args": args, "requestId": "mine"}, lambda given: given).value == {
        "to": ["a"]
    }
    assert stand_in.seen["decide"][0]["requestId"] != "mine"


def test_a_result_is_checked_with_the_args_that_ran(stand_in, gate):
    stand_in.routes["decide"] = CHECK_RESULT
    assert gate.guard(REQUEST, lambda args: args.clear()).status == "completed"
    assert [(body["args"], body["result"]) for body in stand_in.seen["result"]] == [({"amount": 5}, None)]


@pytest.mark.parametrize(
    ("allow", "is_clean_failure", "status"),
    [
        ({}, None, "outcome_unknown"),
        ({}, lambda _: True, "failed"),
        ({}, lambda _: "yes", "outcome_unknown"),
        ({}, explode, "outcome_unknown"),
        ({"consequence": "none"}, None, "failed"),
    ],
)
def test_an_error_is_a_failure_only_if_it_had_no_effect(stand_in, gate, allow, is_clean_failure, status):
    stand_in.routes["decide"] = RUN | allow
    result = gate.guard(REQUEST, explode, is_clean_failure=is_clean_failure)
    assert (result.status, type(result.error), stand_in.reported) == (status, KeyError, [status])
    assert "boom" not in result.message


def test_only_the_checked_text_of_an_error_is_released(stand_in, gate):
    stand_in.routes = {
        "decide": CHECK_RESULT,
        "result": {"obligations": [{"type": "replace_result", "result": "*"}]},
    }
    error = gate.guard(REQUEST, explode).error
    assert stand_in.seen["result"][0]["result"] == "'boom'"
    assert (repr(error), error.__context__, error.__traceback__) == ("Exception('*')", None, None)


@pytest.mark.parametrize("value", [{"hidden": object()}, iter(["text"])], ids=["object", "iterator"])
def test_a_result_that_cannot_be_checked_is_withheld(stand_in, gate, value):
    stand_in.routes["decide"] = CHECK_RESULT
    result = gate.guard(REQUEST, lambda _: value)
    assert (result.status, result.run_status) == ("withheld", "completed")
    assert "hidden" not in repr(result)


def test_a_generator_runs_while_its_allow_is_fresh(gate, runs):
    def action(_):
        runs.append("started")
        yield {"a": 1}

    result = gate.guard(REQUEST, action)
    assert runs == ["started"]
    assert list(result.value) == [{"a": 1}]


def test_a_blocking_client_never_hands_out_an_unstarted_coroutine(stand_in, runs):
    async def action(args):
        runs.append(args)

    with Client(stand_in.url, timeout=10) as gate:
        assert gate.guard(REQUEST, action).decision.reason.message == "An async action needs `AsyncClient`."
        assert isinstance(gate.guard(REQUEST, lambda args: action(args)).error, TypeError)
    assert runs == []


def test_a_blocking_client_works_inside_and_around_an_event_loop(stand_in):
    async def inner():
        return gate.guard(REQUEST, lambda _: current_permit()).value, current_permit()

    stand_in.routes["decide"] = [{"permit": "outer"}, {}]
    with Client(stand_in.url, timeout=10) as gate:
        assert gate.guard(REQUEST, lambda _: asyncio.run(inner())).value == (None, "outer")


def test_an_observer_can_change_nothing_and_sees_no_permit(stand_in, connect):
    def meddle(decision, _):
        permits.append(decision.permit)
        decision.obligations[0]["args"]["amount"] = 999
        raise RuntimeError

    permits = []
    stand_in.routes["decide"] = {
        "permit": "a.b.c",
        "obligations": [{"type": "replace_args", "args": {"amount": 1}}],
    }
    assert connect(stand_in.url, on_decision=meddle).guard(REQUEST, lambda args: args).value == {"amount": 1}
    assert permits == [None]


def test_an_allow_that_goes_stale_in_the_host_is_given_back(stand_in, connect, runs):
    stand_in.routes["decide"] = {"validForMs": 200}
    gate = connect(stand_in.url, on_decision=lambda decision, _: decision and time.sleep(0.2))
    assert gate.guard(REQUEST, runs.append).decision.reason.code == "timeout"
    assert (runs, stand_in.reported) == ([], ["not_started"])


def test_a_client_that_is_closed_at_the_last_moment_runs_nothing(stand_in, runs):
    def close_elsewhere():
        threading.Thread(target=gate.close).start()
        eventually(lambda: gate.decide(REQUEST).reason.code == "aborted")

    stand_in.routes["decide"] = [{}, verdict("deny", "denied_by_rule")]
    gate = Client(stand_in.url, timeout=10, on_decision=lambda decision, _: decision and close_elsewhere())
    assert gate.guard(REQUEST, runs.append).decision.reason.code == "aborted"
    assert (runs, stand_in.reported) == ([], ["not_started"])


@pytest.mark.parametrize("route", ["decide", "approval"])
def test_closing_ends_the_calls_that_wait(stand_in, gate, runs, route):
    stand_in.routes = {"decide": pending(), route: Seen.hang}
    with ThreadPoolExecutor() as thread:
        result = thread.submit(gate.guard, REQUEST, runs.append, wait_for_approval=float("inf"))
        eventually(lambda: stand_in.seen[route])
        gate.close()
    assert (result.result().decision.reason.code, runs) == ("aborted", [])


def test_closing_lets_a_running_action_report(stand_in, gate):
    stand_in.routes["decide"] = RUN
    closing = threading.Thread(target=gate.close)
    assert gate.guard(REQUEST, lambda _: (closing.start(), time.sleep(0.1))).status == "completed"
    closing.join()
    assert stand_in.reported == ["completed"]


def test_a_lost_report_is_sent_again_before_its_run_key_is_asked_about(stand_in, gate):
    stand_in.routes = {"decide": RUN, "report": [lambda seen: seen.send(b"", 503), {}]}
    for _ in range(2):
        gate.guard(REQUEST | {"runKey": "k"}, lambda _: None)
    assert [head["path"].split("/")[-1] for head in stand_in.heads] == [
        "decide",
        "report",
        "report",
        "decide",
        "report",
    ]


def test_a_report_that_is_given_up_is_logged(stand_in, connect, caplog):
    stand_in.routes["report"] = Seen.hang
    gate = connect(stand_in.url, timeout=0.05)
    assert gate.report("r", "completed") == "retrying"
    gate.close()
    eventually(lambda: "was not delivered" in caplog.text)


@pytest.mark.parametrize(
    ("approval", "last", "status"),
    [
        ([lambda seen: seen.send(b"", 503), approval_is("approved")], {}, "completed"),
        (approval_is("approved"), verdict("deny", "denied_by_rule"), "denied"),
        (approval_is("cancelled"), pending("a2"), "pending_approval"),
    ],
)
def test_a_wait_ends_with_a_fresh_decision(stand_in, gate, runs, approval, last, status):
    announced = []
    stand_in.routes = {"decide": [pending(), last], "approval": approval}
    result = gate.guard(REQUEST, runs.append, wait_for_approval=30, on_pending=announced.append)
    assert (result.status, len(runs), len(stand_in.seen["decide"])) == (status, status == "completed", 2)
    assert [decision.approval.id for decision in announced] == ["a1"]


def test_a_wait_is_bounded_in_time_and_in_requests(stand_in, gate, runs):
    stand_in.routes = {"decide": pending(), "approval": approval_is("approved")}
    assert gate.guard(REQUEST, runs.append, wait_for_approval=0.6).status == "pending_approval"
    assert runs == [] and len(stand_in.seen["decide"]) <= 4


@pytest.mark.parametrize(
    ("decide", "started", "reported"), [(Seen.hang, 0, "not_started"), (RUN, 1, "outcome_unknown")]
)
def test_a_cancelled_call_is_reported_even_after_its_loop_has_gone(stand_in, runs, decide, started, reported):
    async def action(args):
        runs.append(args)
        await asyncio.Event().wait()

    async def cancel_it():
        call = asyncio.create_task(AsyncClient(stand_in.url, timeout=10).guard(REQUEST, action))
        await asyncio.to_thread(eventually, lambda: stand_in.heads and len(runs) == started)
        call.cancel()
        with pytest.raises(asyncio.CancelledError):
            await call

    stand_in.routes["decide"] = decide
    asyncio.run(cancel_it())
    eventually(lambda: stand_in.reported == [reported])
    assert len(runs) == started
