"""An interceptor for Agent Hooks 0.1. Its verdicts are plain dictionaries, so it needs no SDK."""

from collections import OrderedDict
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, Unpack

from ._calling import AWAITING, BLOCKING, Calling, complete
from ._client import AsyncClient, Client, gate_of
from ._decision import Allow, RunOutcome, undecided, unreadable
from ._guarded_call import GuardedCall, GuardOptions, Released
from ._json import JsonObject, Unusable, quoted
from ._parts import PerCall, RequestParts, Subject, check_options, resolve_parts, undescribed
from ._result import Stopped, Withheld, stopped, withheld
from ._transport import ADAPTER_ACCEPTS

__all__ = ["AsyncInterceptor", "Interceptor"]

AgentContext = Mapping[str, Any]
Verdict = JsonObject

_OTHER_POINTS = ("agent_startup", "input", "pre_model_call", "post_model_call", "output", "agent_shutdown")
_UNCHANGEABLE = ("agent_startup", "agent_shutdown")
# A host gives an interceptor five seconds.
_LONGEST_TIMEOUT = 4
_MAX_STARTED = 10_000


@dataclass(frozen=True)
class _Started:
    """A tool call between its two interception points."""

    call: GuardedCall
    allow: Allow


class _BaseInterceptor:
    def __init__(
        self,
        *,
        gate: Client | AsyncClient,
        subject: PerCall[AgentContext, Subject] = lambda context: context["agent"]["id"],
        prefix: str = "",
        actions: Mapping[str, str] | None = None,
        **parts: Unpack[RequestParts[AgentContext]],
    ) -> None:
        """Register it last, so that no other interceptor changes or stops a call that it has allowed.

        Args:
            prefix: Goes before each tool's name to make the action's.
            actions: For each other interception point that is to be judged, the name of its action.
        """
        check_options(gate, subject, parts, RequestParts.__optional_keys__)
        self._actions = dict(actions or {})
        for point in self._actions.keys() - _OTHER_POINTS:
            raise ValueError(f"`actions` names {quoted(point)}. It may name {', '.join(_OTHER_POINTS)}.")
        self._gate = gate
        self._prefix = prefix
        self._parts = {"subject": subject, **parts}
        self._started: OrderedDict[tuple[str, str], _Started] = OrderedDict()

    async def _intercept(self, calling: Calling, context: AgentContext) -> Verdict:
        try:
            point = context["interception_point"]
            if point == "pre_tool_call":
                return await self._before_tool(calling, context)
            if point == "post_tool_call":
                return await self._after_tool(context)
            if point not in _OTHER_POINTS:
                raise Unusable("The interception point is not known.")
            if point == "agent_shutdown":
                self._end_session(context["session"]["id"])
            return (
                await self._judge(calling, point, context)
                if point in self._actions
                else {"decision": "allow"}
            )
        except Unusable as error:
            return _deny(stopped(unreadable(error)))
        except Exception:
            return _deny(undescribed())

    async def _before_tool(self, calling: Calling, context: AgentContext) -> Verdict:
        key, tool_call = _key_of(context), context["tool_call"]
        if not isinstance(context["target"], Mapping) or tool_call["args"] != context["target"]:
            raise Unusable("The target is not the tool call's arguments.")
        # Hosts number their calls afresh in each session.
        run_key = sha256(ascii(key).encode()).hexdigest()
        request = {
            "action": self._prefix + tool_call["name"],
            "args": context["target"],
            "accepts": ADAPTER_ACCEPTS,
        }
        call = await self._open(calling, context, {"runKey": run_key}, request)
        allow = await call.start()
        if isinstance(allow, Stopped):
            return _deny(allow)
        self._started[key] = _Started(call, allow)
        if len(self._started) > _MAX_STARTED:
            _, oldest = self._started.popitem(last=False)
            oldest.call.abandon(oldest.allow)
        return _let_through(Released(deepcopy(call.args), allow.obligation("replace_args") is not None))

    async def _after_tool(self, context: AgentContext) -> Verdict:
        key, args = _key_of(context), context["tool_call"]["args"]
        is_error, result = context["tool_result"]["is_error"], context["target"]
        started = self._started.pop(key, None)
        if started is None or args != started.call.args:
            # What ran is not what was allowed.
            if started:
                started.call.abandon(started.allow)
            return _deny(withheld("outcome_unknown", undecided("invalid_request")))
        failure: RunOutcome = "failed" if started.allow.consequence == "none" else "outcome_unknown"
        released = await started.call.finish(started.allow, failure if is_error else "completed", result)
        return _deny(released) if isinstance(released, Withheld) else _let_through(released)

    async def _judge(self, calling: Calling, point: str, context: AgentContext) -> Verdict:
        is_list = point == "pre_model_call"
        request = {
            "action": self._actions[point],
            "args": {"messages": context["target"]} if is_list else dict(context["target"]),
            "accepts": [] if point in _UNCHANGEABLE else ["replace_args"],
            "runKey": None,
        }
        call = await self._open(calling, context, {}, request)
        allow = await call.start()
        if isinstance(allow, Stopped):
            return _deny(allow)
        target = call.args["messages"] if is_list else call.args
        return _let_through(Released(target, allow.obligation("replace_args") is not None))

    async def _open(
        self, calling: Calling, context: AgentContext, defaults: JsonObject, request: JsonObject
    ) -> GuardedCall:
        parts = await resolve_parts(calling, self._parts, context)
        trace = context.get("trace") or {}
        options = GuardOptions(
            traceparent=f"00-{trace.get('trace_id')}-{trace.get('span_id')}-01",
            longest_timeout=_LONGEST_TIMEOUT,
        )
        whole = {"session": context["session"]["id"], **defaults, **parts, **request}
        return GuardedCall(gate_of(self._gate), calling, whole, options)

    def _end_session(self, session: str) -> None:
        """A call that never came back may have been stopped by another interceptor, or may have crashed."""
        for key in list(self._started):
            if key[0] == session and (started := self._started.pop(key, None)):
                started.call.abandon(started.allow)


class Interceptor(_BaseInterceptor):
    """For a host that calls interceptors without awaiting them."""

    def intercept(self, context: AgentContext) -> Verdict:
        return complete(self._intercept(BLOCKING, context))


class AsyncInterceptor(_BaseInterceptor):
    """For a host on an event loop."""

    async def intercept(self, context: AgentContext) -> Verdict:
        return await self._intercept(AWAITING, context)


def _key_of(context: AgentContext) -> tuple[str, str]:
    return context["session"]["id"], context["tool_call"]["id"]


def _let_through(target: Released) -> Verdict:
    if target.is_replaced:
        return {"decision": "transform", "transform": {"path": "$target", "value": target.value}}
    return {"decision": "allow"}


def _deny(result: Stopped | Withheld) -> Verdict:
    # Never with `approval`, which would let the host's own resolver lift it without our reviewers.
    return {
        "decision": "deny",
        "reason": f"failshut:{result.decision.reason.code}",
        "message": result.message,
    }
