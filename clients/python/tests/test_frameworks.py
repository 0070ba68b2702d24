"""What holds through every framework's real dispatch."""

import re
import socket
from collections import deque
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import Enum
from typing import NamedTuple

import pytest
from pydantic import BaseModel, Field, SecretStr, ValidationError

from failshut import Client, current_permit
from hosts import HOSTS
from services import PLANTED, RUN, SECRET, Seen, assert_passes_fault_kit

UNCHECKED = "The action could not be checked and did not run."


@pytest.fixture(params=HOSTS)
def host(request):
    return HOSTS[request.param]


@pytest.fixture
def call(host, real_gate, subject):
    return lambda function, args, **options: host(
        function, args, **{"gate": real_gate, "subject": subject} | options
    )


@pytest.fixture
def refund(runs):
    def refund(amount: float | None = None, note: str | None = None) -> str:
        """Refund a customer."""
        runs.append((amount, note))
        return "Refunded."

    return refund


def test_an_allowed_call_runs_once(call, refund, runs):
    assert call(refund, {"amount": "25"}) == "Refunded."
    assert (
        call(refund, {"amount": 25})
        == "The action was not run again: an earlier attempt completed. Do not repeat it."
    )
    assert runs == [(25, None)]


@pytest.mark.parametrize(
    ("args", "told"),
    [
        ({"amount": 50_000}, "The action was denied and did not run. This action is forbidden by policy."),
        (
            {"amount": 250},
            "The action is waiting for approval and has not run. A reviewer must approve this action.",
        ),
        ({}, "The action was denied and did not run. The argument `amount` is missing or not valid."),
        ({"amount": "nan"}, f"{UNCHECKED} `args.amount` is nan, which JSON cannot carry unchanged."),
    ],
    ids=["deny", "pending", "missing argument", "NaN"],
)
def test_a_refused_call_does_not_run(call, refund, runs, args, told):
    assert call(refund, args) == told
    assert runs == []


def test_an_argument_that_the_tool_requires_is_missed_before_the_gate(host, stand_in, runs):
    def refund(amount: float) -> None:
        """Refund a customer."""
        runs.append(amount)

    try:
        told = host(refund, {}, gate=Client(stand_in.url), subject="bot")
    except ValidationError as error:
        told = str(error)
    assert "Field required" in told
    assert (runs, stand_in.heads) == ([], [])


@pytest.mark.parametrize(
    ("route", "timeout", "told"),
    [
        (Seen.hang, 0.05, "The policy service did not answer in time."),
        (
            lambda seen: seen.send(b"Traceback: /srv/app.js"),
            10,
            "The policy service's answer could not be trusted.",
        ),
    ],
    ids=["slow", "garbling"],
)
def test_a_broken_service_runs_nothing(call, stand_in, refund, runs, route, timeout, told):
    stand_in.routes["decide"] = route
    with Client(stand_in.url, timeout=timeout) as gate:
        assert call(refund, {"amount": 5}, gate=gate) == f"{UNCHECKED} {told}"
    assert runs == []


def test_a_dead_service_runs_nothing(call, refund, runs):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        gate = Client(f"http://127.0.0.1:{unanswered.getsockname()[1]}", timeout=10)
        assert (
            call(refund, {"amount": 5}, gate=gate) == f"{UNCHECKED} The policy service could not be reached."
        )
    assert runs == []


def test_a_fault_in_the_options_runs_nothing_and_is_not_told(call, refund, runs, caplog):
    told = call(refund, {"amount": 5}, session=lambda _: {}["internal"])
    assert (told, runs) == (f"{UNCHECKED} The request could not be put together.", [])
    assert "internal" in caplog.text


def test_a_tools_error_is_told_only_after_a_clean_failure(call):
    def refund(amount: float) -> None:
        """Refund a customer."""
        raise LookupError("No such order.")

    results = []
    clean = call(refund, {"amount": 5}, is_clean_failure=lambda error, _: isinstance(error, LookupError))
    unknown = call(refund, {"amount": 5}, run_key="other", on_result=lambda result, _: results.append(result))
    assert clean == "The action failed. No such order."
    assert unknown == "The action was started and may have happened. Do not repeat it."
    assert [type(result.error) for result in results] == [LookupError]


def test_a_call_can_wait_for_its_reviewer(call, service, refund, runs):
    told = call(
        refund,
        {"amount": 250},
        wait_for_approval=20,
        on_pending=lambda decision, _: service.approve(decision.approval.id),
    )
    assert (told, runs) == ("Refunded.", [(250, None)])


def test_a_result_is_checked(call):
    def search(query: str) -> str:
        """Search."""
        return query

    assert SECRET not in (told := call(search, {"query": f"key {SECRET}"})) and told.startswith("key ")
    assert (
        call(search, {"query": PLANTED})
        == "The action completed. Do not repeat it. Its result is withheld by policy."
    )


def test_the_hosts_parts_are_sent_and_the_permit_is_handed_over(call, stand_in):
    def refund(amount: float = 7) -> str:
        """Refund a customer."""
        return current_permit()

    stand_in.routes["decide"] = RUN | {
        "permit": "a.b.c",
        "obligations": [{"type": "replace_args", "args": {"amount": 7, "currency": "EUR"}}],
    }
    options = {
        "subject": "bot",
        "prefix": "shop.",
        "audience": "bank",
        "user_token": lambda call: f"for {call.id}",
    }
    assert call(refund, {}, gate=Client(stand_in.url, timeout=10), **options) == "a.b.c"
    (asked,) = stand_in.seen["decide"]
    del asked["requestId"]
    assert asked == {
        "subject": {"id": "bot"},
        "action": "shop.refund",
        "args": {"amount": 7},
        "accepts": ["replace_args", "check_result", "omit_unread_defaults"],
        "audience": "bank",
        "userToken": "for call-1",
        "runKey": "call-1",
    }
    assert stand_in.reported == ["completed"]


class Cabin(Enum):
    ECONOMY = "economy"


@dataclass
class Bag:
    label: str


class Trip(BaseModel):
    day: date
    price: Decimal
    code: SecretStr
    bags: list[Bag]
    cabin: Cabin = Cabin.ECONOMY
    origin: str = Field(alias="from", exclude=True)
    seat: str | None = None


TRIP = {"day": "2030-01-02", "price": 19.99, "code": "c", "bags": [{"label": "red"}], "from": "Oslo"}


@pytest.fixture
def book(runs):
    def book(trip: Trip) -> str:
        """Book a trip."""
        runs.append(trip)
        return "Booked."

    return book


def test_the_policy_sees_all_that_parsed_objects_hold(call, stand_in, book, runs):
    call(book, {"trip": TRIP}, gate=Client(stand_in.url, timeout=10))
    assert stand_in.seen["decide"][0]["args"] == {"trip": TRIP | {"cabin": "economy"}}
    assert runs == [Trip(**TRIP)]


def test_a_redaction_reaches_into_parsed_objects(call, book, runs):
    assert call(book, {"trip": TRIP | {"from": SECRET, "bags": [{"label": SECRET}]}}) == "Booked."
    (trip,) = runs
    assert SECRET not in trip.origin + trip.bags[0].label
    assert (trip.day, trip.price) == (date(2030, 1, 2), Decimal("19.99"))


def test_a_redaction_that_does_not_fit_runs_nothing(call, book, runs):
    assert "no longer fits" in call(book, {"trip": TRIP | {"code": SECRET}})
    assert runs == []


class Seat(NamedTuple):
    row: int
    guest: str


class Plan(BaseModel):
    by_row: dict[int, str]
    by_cabin: dict[Cabin, str]
    by_day: dict[date, str]
    seat: Seat
    queue: deque[str]
    note: bytes
    match: re.Pattern


def plan_for(guest):
    keyed = {"by_row": {"1": guest}, "by_cabin": {"economy": guest}, "by_day": {"2030-01-02": guest}}
    return keyed | {"seat": [1, guest], "queue": [guest], "note": "é", "match": "a+"}


def test_whatever_pydantic_makes_of_json_is_judged_and_redacted(call, stand_in, runs):
    def book(plan: Plan) -> str:
        """Book a trip."""
        runs.append(plan)
        return "Booked."

    redacted = {"type": "replace_args", "args": {"plan": plan_for("X")}}
    stand_in.routes["decide"] = {"obligations": [redacted]}
    assert call(book, {"plan": plan_for("Kim")}, gate=Client(stand_in.url, timeout=10)) == "Booked."
    assert stand_in.seen["decide"][0]["args"] == {"plan": plan_for("Kim")}
    assert runs == [Plan(**plan_for("X"))]


@dataclass
class Ticket:
    code: str

    def __post_init__(self):
        assert "REDACTED" not in self.code


def test_a_redaction_that_a_class_refuses_is_a_clean_failure(call, runs):
    def book(ticket: Ticket) -> None:
        """Book a trip."""
        runs.append(ticket)

    assert call(book, {"ticket": {"code": SECRET}}).startswith("The action failed. An argument had to be")
    assert runs == []


def test_two_keys_that_json_writes_alike_run_nothing(call, runs):
    class Rows(BaseModel):
        rows: dict[int | str, str] = {1: "unseen", "1": "seen"}

    def book(plan: Rows) -> None:
        """Book a trip."""
        runs.append(plan)

    assert call(book, {"plan": {}}).startswith(UNCHECKED)
    assert runs == []


def test_a_misspelt_option_is_refused_at_once(call, refund):
    with pytest.raises(TypeError, match="no option `sesion`"):
        call(refund, {}, sesion="s")


@pytest.mark.parametrize("name", ["async ToolNode", "Runner"])
def test_the_fault_kit_passes(name, refund, runs):
    def dispatch(url, timeout):
        with Client(url, timeout=timeout) as gate:
            HOSTS[name](refund, {"amount": 5}, gate=gate, subject="bot")

    assert_passes_fault_kit(dispatch, runs)
