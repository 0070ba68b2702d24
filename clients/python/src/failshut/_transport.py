"""The service's routes, and the one place where a reply becomes leave to act."""

import asyncio
from dataclasses import dataclass
from hashlib import sha256
from time import monotonic
from typing import Literal
from urllib.parse import quote

from ._channel import Channel, Failed, Message
from ._decision import Decision, Refusal, ReportedStatus, undecided
from ._json import REQUEST_LIMITS, TOO_LARGE, JsonObject, encode
from ._protocol import MAX_WAIT_MS, OMIT_UNREAD_DEFAULTS
from ._reply import parse_reply, read_decision
from ._settings import Settings

Delivery = Literal["recorded", "refused", "retrying", "dropped"]

ACTION_OBLIGATIONS = ("replace_args", "check_result")
# All that a guarded call can put in `accepts`, which is what the adapters do.
ADAPTER_ACCEPTS = (*ACTION_OBLIGATIONS, OMIT_UNREAD_DEFAULTS)
_RESULT_OBLIGATIONS = ("replace_result",)
_FAILED_MIDWAY = (
    "store_unavailable",
    "deadline_exceeded",
    "audit_unavailable",
    "internal_error",
    "malformed_response",
)
_PATHS = {"request": "/decide", "result": "/decide/result"}
_MAX_CONNECTIONS = 128
_POLL_SPACING = 0.25


@dataclass(frozen=True)
class Ask:
    kind: Literal["request", "result"]
    body: JsonObject
    deadline: float
    traceparent: str | None
    follows_up: bool = False


@dataclass(frozen=True)
class Answer:
    decision: Decision
    # The service may have taken a grant, charged a limit or opened a run for this attempt.
    may_have_committed: bool
    # When an allow goes stale.
    stale_at: float = 0


class Transport:
    """Lives on the background loop. Nothing here raises, unless it is cancelled."""

    def __init__(self, settings: Settings) -> None:
        self._timeout = settings.timeout
        # Apart, so that long waits and piled-up reports never take the connections that decisions need.
        self._decisions = Channel(settings, _MAX_CONNECTIONS)
        self._follow_ups = Channel(settings, _MAX_CONNECTIONS)
        self._waits = Channel(settings)
        self._restraint = _Restraint()

    async def ask(self, ask: Ask) -> Answer:
        # A result's action has already run, so its check is always worth a try.
        if ask.follows_up:
            return await self._post(self._follow_ups, ask)
        if self._restraint.holds_back() and not self._decisions.closed:
            return _refused(undecided("overloaded"))
        return await self._post(self._decisions, ask)

    async def _post(self, channel: Channel, ask: Ask) -> Answer:
        body = encode(ask.body)
        if len(body) > REQUEST_LIMITS.max_bytes:
            return _refused(undecided("invalid_request", TOO_LARGE))
        exchange = await channel.send(Message(_PATHS[ask.kind], ask.deadline, body, ask.traceparent))
        if isinstance(exchange, Failed):
            return Answer(self._counted(undecided(exchange.code)), exchange.sent)

        reply = parse_reply(exchange.body)
        if reply is None:
            from_proxy = exchange.status in (502, 503, 504)
            return Answer(undecided("unreachable" if from_proxy else "malformed_response"), True)
        decision = read_decision(reply, sha256(body).hexdigest())
        if decision is None:
            return _refused(undecided("malformed_response"))
        if exchange.status == 200:
            self._restraint.count(1)
            return _answer_to(ask, decision, exchange.sent_at)
        if decision.outcome != "indeterminate":
            return _refused(undecided("malformed_response"))
        return _refused(self._counted(decision))

    def _counted(self, refusal: Refusal) -> Refusal:
        if refusal.reason.code == "overloaded":
            self._restraint.count(-1)
        return refusal

    async def report(self, request_id: str, status: ReportedStatus) -> Delivery:
        """One try."""
        body = encode({"requestId": request_id, "status": status})
        exchange = await self._follow_ups.send(Message("/runs/report", monotonic() + self._timeout, body))
        if isinstance(exchange, Failed):
            return "dropped" if self._follow_ups.closed else "retrying"
        if exchange.status == 200:
            return "recorded"
        return "retrying" if exchange.status >= 500 or exchange.status in (401, 408, 429) else "refused"

    async def watch(self, approval_id: str, asked_at: float, ends_at: float) -> Literal["changed", "over"]:
        """Waits for reviewers. It only says when to ask again; it never lets anything run."""
        poll_at = asked_at + _POLL_SPACING
        while True:
            await asyncio.sleep(min(poll_at, ends_at) - monotonic())
            now = monotonic()
            wait_ms = int(min((ends_at - now) * 1000, MAX_WAIT_MS))
            if wait_ms < 1:
                return "over"
            poll_at = now + _POLL_SPACING
            path = f"/approvals/{quote(approval_id, safe='')}?waitMs={wait_ms}"
            exchange = await self._waits.send(
                Message(path, min(now + wait_ms / 1000 + self._timeout, ends_at))
            )
            if isinstance(exchange, Failed):
                if exchange.code == "aborted":
                    return "over"
            elif exchange.status == 200:
                status = (parse_reply(exchange.body) or {}).get("status")
                if status in ("approved", "rejected", "used"):
                    return "changed"
                # Asking again opens a new proposal, so waiting on would bring it back each time it is ended.
                if status in ("revoked", "cancelled", "expired"):
                    return "over"
            elif exchange.status < 500 and exchange.status != 429:
                # The service has forgotten the approval or refuses the credential; a decision will say which.
                return "changed"

    def stop(self) -> None:
        """Ends every wait, and every question but those that follow up an action."""
        self._decisions.close()
        self._waits.close()

    def close(self) -> None:
        """Ends the rest."""
        self._follow_ups.close()


def _answer_to(ask: Ask, decision: Decision, sent_at: float) -> Answer:
    if decision.outcome != "allow":
        return _refused(decision)
    if not all(_honours(ask, obligation["type"]) for obligation in decision.obligations):
        return Answer(undecided("obligation_unsupported"), True)
    if ask.kind == "request" and "audience" in ask.body and not decision.permit:
        return Answer(undecided("malformed_response"), True)
    return Answer(decision, True, stale_at=min(ask.deadline, sent_at + decision.valid_for_ms / 1000))


def _honours(ask: Ask, obligation: str) -> bool:
    """Whether an obligation is both known here and accepted by the caller."""
    if ask.kind == "result":
        return obligation in _RESULT_OBLIGATIONS
    accepted = ask.body.get("accepts")
    return obligation in ACTION_OBLIGATIONS and isinstance(accepted, list) and obligation in accepted


def _refused(decision: Refusal) -> Answer:
    return Answer(decision, decision.outcome == "indeterminate" and decision.reason.code in _FAILED_MIDWAY)


class _Restraint:
    """Keeps a client from adding to a flood.

    A refusal costs a credit, and a decision or the passing of time earns one. So it sends about twice what
    the service takes, and goes back to normal as soon as the service does.
    """

    MOST, LEAST, PER_SECOND = 20, -10, 10

    def __init__(self) -> None:
        self._credit: float = self.MOST
        self._counted_at = monotonic()

    def holds_back(self) -> bool:
        return self.count(0) <= 0

    def count(self, change: int) -> float:
        now = monotonic()
        earned = (now - self._counted_at) * self.PER_SECOND
        self._counted_at = now
        self._credit = max(self.LEAST, min(self.MOST, self._credit + earned) + change)
        return self._credit
