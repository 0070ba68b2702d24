"""The two clients. They differ only in how they wait."""

import os
from collections.abc import Awaitable, Callable
from time import monotonic
from typing import Any, Literal, Self, TypedDict, Unpack, overload

from ._calling import AWAITING, BLOCKING, Calling, complete
from ._decision import Decision, PendingApproval, ReportedStatus, Request, take_snapshot, unreadable
from ._gate import Gate
from ._guard import guard
from ._guarded_call import GuardOptions
from ._json import JsonObject, copy_as_json
from ._protocol import DEFAULT_TIMEOUT_MS, REPORTED_STATUSES
from ._result import GuardResult, Value
from ._settings import OnDecision, Token, read_settings
from ._transport import Ask, Delivery


class GuardKeywords(TypedDict, total=False):
    wait_for_approval: float
    on_pending: Callable[[PendingApproval], object] | None
    is_clean_failure: Callable[[Exception], bool] | None
    traceparent: str | None


class BaseClient:
    def __init__(
        self,
        url: str | None = None,
        *,
        token: Token | None = None,
        timeout: float = DEFAULT_TIMEOUT_MS / 1000,
        ca: str | None = None,
        on_decision: OnDecision | None = None,
    ) -> None:
        """Raises a ValueError for a bad option. It connects on first use.

        Args:
            url: May include a path prefix. Defaults to `FAILSHUT_URL`, then `http://127.0.0.1:7480`.
            token: Text, or a function that is called for every request. Defaults to `FAILSHUT_TOKEN`.
            timeout: One deadline, in seconds, over token, queue, connection, headers and body.
            ca: PEM certificates to trust in place of the system's authorities.
            on_decision: Sees a copy of every decision, without its permit, and the request.
        """
        self._settings = read_settings(url, token, timeout, ca, on_decision)
        self._gates: dict[int, Gate] = {}

    def __deepcopy__(self, memo: object) -> Self:
        # Frameworks copy tools with all that they hold, and closing a client must stop the copies too.
        return self

    async def _decide(
        self,
        calling: Calling,
        kind: Literal["request", "result"],
        request: Request,
        traceparent: str | None,
        result: object = None,
    ) -> Decision:
        gate = gate_of(self)
        deadline = monotonic() + self._settings.timeout
        try:
            body = take_snapshot(request)
            if kind == "result":
                body["result"] = copy_as_json(result, "result")
        except Exception as error:
            return await gate.observed(calling, unreadable(error), request)
        answer = await gate.ask(calling, Ask(kind, body, deadline, traceparent))
        return await gate.observed(calling, answer.decision, request)

    async def _report(self, calling: Calling, request_id: str, status: ReportedStatus) -> Delivery:
        if not isinstance(request_id, str) or not request_id.isprintable() or status not in REPORTED_STATUSES:
            return "refused"
        until = monotonic() + self._settings.timeout
        return await calling.wait(gate_of(self).reports.send(request_id, status, None, until))


def gate_of(client: BaseClient) -> Gate:
    """By process, because a fork must not use its parent's connections."""
    process = os.getpid()
    return client._gates.get(process) or client._gates.setdefault(process, Gate(client._settings))


class Client(BaseClient):
    """A blocking client, for any number of threads. No method raises for a failure of the gate."""

    def decide(self, request: Request, *, traceparent: str | None = None) -> Decision:
        """Asks for a decision. Honouring it, and its obligations, is up to the caller."""
        return complete(self._decide(BLOCKING, "request", request, traceparent))

    def decide_result(self, request: Request, result: object, *, traceparent: str | None = None) -> Decision:
        """Asks whether a result may be released, for callers that honour `check_result` themselves."""
        return complete(self._decide(BLOCKING, "result", request, traceparent, result))

    def guard(
        self,
        request: Request,
        action: Callable[[JsonObject], Value],
        **options: Unpack[GuardKeywords],
    ) -> GuardResult[Value]:
        """Runs `action` only on a timely allow for exactly this request, and honours all its obligations.

        Args:
            action: The protected work. It must use the args that it is given: they were checked.
            wait_for_approval: How many seconds to wait for reviewers.
            on_pending: Called when a wait for an approval begins.
            is_clean_failure: True for an error which shows that the action had no effect.
            traceparent: A W3C trace context for the audit trail.
        """
        return complete(guard(gate_of(self), BLOCKING, request, action, GuardOptions(**options)))

    def report(self, request_id: str, status: ReportedStatus) -> Delivery:
        """Says what became of an allow from `decide`. `guard` does this by itself."""
        return complete(self._report(BLOCKING, request_id, status))

    def close(self) -> None:
        """Ends the calls that have not started their action. The rest, and reports, get `timeout`."""
        complete(gate_of(self).close(BLOCKING))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(BaseClient):
    """`Client` for asyncio. It is tied to no event loop, and a cancelled call still reports its run."""

    async def decide(self, request: Request, *, traceparent: str | None = None) -> Decision:
        """See `Client.decide`."""
        return await self._decide(AWAITING, "request", request, traceparent)

    async def decide_result(
        self, request: Request, result: object, *, traceparent: str | None = None
    ) -> Decision:
        """See `Client.decide_result`."""
        return await self._decide(AWAITING, "result", request, traceparent, result)

    @overload
    async def guard(
        self,
        request: Request,
        action: Callable[[JsonObject], Awaitable[Value]],
        **options: Unpack[GuardKeywords],
    ) -> GuardResult[Value]: ...

    @overload
    async def guard(
        self, request: Request, action: Callable[[JsonObject], Value], **options: Unpack[GuardKeywords]
    ) -> GuardResult[Value]: ...

    async def guard(
        self, request: Request, action: Callable[[JsonObject], object], **options: Unpack[GuardKeywords]
    ) -> GuardResult[Any]:
        """See `Client.guard`. The action and the callbacks may be async."""
        return await guard(gate_of(self), AWAITING, request, action, GuardOptions(**options))

    async def report(self, request_id: str, status: ReportedStatus) -> Delivery:
        """See `Client.report`."""
        return await self._report(AWAITING, request_id, status)

    async def close(self) -> None:
        """See `Client.close`."""
        await gate_of(self).close(AWAITING)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
