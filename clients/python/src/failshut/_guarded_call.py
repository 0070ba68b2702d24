"""One guarded call's dealings with the service, before and after its action."""

import math
from collections.abc import Callable
from concurrent.futures import Future
from copy import deepcopy
from dataclasses import dataclass
from time import monotonic
from typing import Any
from uuid import uuid4

from ._calling import Calling, in_background
from ._decision import (
    Allow,
    Decision,
    PendingApproval,
    Refusal,
    ReportedStatus,
    Request,
    RunOutcome,
    take_snapshot,
    undecided,
    unreadable,
)
from ._gate import D, Gate, notify
from ._json import JsonObject, Unusable, copy_as_json
from ._result import Stopped, Withheld, stopped, withheld
from ._transport import ACTION_OBLIGATIONS, ADAPTER_ACCEPTS, Answer, Ask, Delivery


@dataclass(frozen=True)
class GuardOptions:
    wait_for_approval: float = 0
    on_pending: Callable[[PendingApproval], object] | None = None
    is_clean_failure: Callable[[Exception], bool] | None = None
    traceparent: str | None = None
    # True for an exception by which a framework steers its own work. It is passed on, as a cancellation is.
    is_signal: Callable[[Exception], bool] = lambda _: False
    # For a host that has a deadline of its own.
    longest_timeout: float = math.inf


@dataclass(frozen=True)
class Released:
    value: Any
    is_replaced: bool = False


class GuardedCall:
    def __init__(self, gate: Gate, calling: Calling, request: Request, options: GuardOptions) -> None:
        """Raises for a request that cannot be sent."""
        self._calling = calling
        self._gate = gate
        self._original = request
        self._options = options
        self._timeout = min(gate.settings.timeout, options.longest_timeout)
        self._request = take_snapshot(request)
        self._deadline = 0.0
        self._time_left_at_start = 0.0
        self._may_have_committed = False

        accepts = self._request.get("accepts", list(ACTION_OBLIGATIONS))
        if not isinstance(accepts, list):
            raise Unusable("`accepts` must be a list.")
        if not isinstance(self._request.get("args", {}), dict):
            raise Unusable("`args` must be a mapping.")
        if not isinstance(options.wait_for_approval, int | float) or math.isnan(options.wait_for_approval):
            raise Unusable("`wait_for_approval` must be a number of seconds.")
        self._request["accepts"] = [kind for kind in ADAPTER_ACCEPTS if kind in accepts]
        # What the action gets. The result is checked with the args that ran, whatever it does to these.
        self.args: JsonObject = deepcopy(self._request.get("args", {}))
        subject, run_key = self._request.get("subject"), self._request.get("runKey")
        self._report_key = (
            repr((subject.get("id"), run_key)) if run_key and isinstance(subject, dict) else None
        )

    async def start(self) -> Allow | Stopped:
        """If this gives an allow, start the action with `args`, without waiting for anything."""
        try:
            answer = await self._ask_and_wait()
            decision = await self._last_look(answer)
        except BaseException:
            if self._may_have_committed:
                self._send("not_started", monotonic())
            raise
        if decision.outcome == "allow":
            return decision
        if self._may_have_committed:
            await self._calling.wait(self._send("not_started", self._deadline))
        return stopped(decision)

    def abandon(self, allow: Allow) -> None:
        """Reports, without waiting, that nobody will learn how the action ended."""
        if allow.run:
            self._send("outcome_unknown", monotonic())

    async def finish(self, allow: Allow, status: RunOutcome, result: object) -> Released | Withheld:
        """Reports the run, if one was opened, and checks the result, if the allow says so."""
        # The time that the action took does not count against the wait for the report.
        reported = self._send(status, monotonic() + self._time_left_at_start) if allow.run else None
        released = await self._check(result) if allow.obligation("check_result") else Released(result)
        if reported:
            await self._calling.wait(reported)
        return released if isinstance(released, Released) else withheld(status, released)

    async def _ask_and_wait(self) -> Answer:
        """Asks afresh after each wait for reviewers."""
        answer = await self._attempt()
        ends_at = monotonic() + self._options.wait_for_approval
        waiting = self._options.wait_for_approval > 0
        announced = None
        while waiting and answer.decision.outcome == "pending_approval":
            asked_at = monotonic()
            if answer.decision.approval.id != announced:
                announced = answer.decision.approval.id
                await notify(self._calling, self._options.on_pending, answer.decision)
            watching = self._gate.transport.watch(announced, asked_at, ends_at)
            waiting = await self._calling.wait(in_background(watching)) == "changed"
            answer = await self._attempt()
        return answer

    async def _attempt(self) -> Answer:
        self._deadline = monotonic() + self._timeout
        self._request["requestId"] = str(uuid4())
        self._may_have_committed = True
        ask = Ask("request", self._request, self._deadline, self._options.traceparent)
        answer = await self._gate.ask(self._calling, ask, self._report_key)
        self._may_have_committed = answer.may_have_committed
        await self._observed(answer.decision)
        return answer

    async def _last_look(self, answer: Answer) -> Decision:
        """The clock is read after the host's callback and after the copying, as either can be slow."""
        if answer.decision.outcome != "allow":
            return answer.decision
        if replaced := answer.decision.obligation("replace_args"):
            self._request["args"], self.args = replaced["args"], deepcopy(replaced["args"])
        now = monotonic()
        if self._gate.closed or now >= answer.stale_at:
            return await self._observed(undecided("aborted" if self._gate.closed else "timeout"))
        self._time_left_at_start = self._deadline - now
        return answer.decision

    async def _check(self, result: object) -> Released | Refusal:
        """Asks whether `result` may be released, under a new deadline. Only what is posted comes out."""
        try:
            posted = copy_as_json(result, "result")
        except Exception as error:
            return await self._observed(unreadable(error))
        body = self._request | {"requestId": str(uuid4()), "result": posted}
        deadline = monotonic() + self._timeout
        ask = Ask("result", body, deadline, self._options.traceparent, follows_up=True)
        decision = await self._observed((await self._gate.ask(self._calling, ask)).decision)
        if decision.outcome != "allow":
            return decision
        replaced = decision.obligation("replace_result")
        if replaced is None:
            return Released(posted)
        if isinstance(posted, str) and not isinstance(replaced["result"], str):
            return await self._observed(undecided("redaction_failed"))
        return Released(replaced["result"], is_replaced=True)

    def _send(self, status: ReportedStatus, until: float) -> Future[Delivery]:
        return self._gate.reports.send(self._request["requestId"], status, self._report_key, until)

    async def _observed(self, decision: D) -> D:
        return await self._gate.observed(self._calling, decision, self._original)
