"""What the frameworks' adapters share: one call of a tool, through `guard`."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from ._calling import Calling
from ._client import BaseClient, gate_of
from ._decision import PendingApproval
from ._gate import notify
from ._guard import guard, text_of
from ._guarded_call import GuardOptions
from ._json import JsonObject, quoted
from ._parsed_args import ParsedArgs, Unfit
from ._parts import PerCall, RequestParts, Subject, check_options, resolve_parts, undescribed
from ._result import GuardResult
from ._transport import ADAPTER_ACCEPTS


@dataclass(frozen=True)
class ToolCall:
    """One call of a tool, as the functions in the options see it."""

    name: str
    # The model chose them, and nothing has checked them yet.
    args: JsonObject
    # The framework's id for the call.
    id: str | None
    # LangChain's `RunnableConfig`, or OpenAI's `ToolContext`.
    runtime: Any


class ToolOptions(RequestParts[ToolCall], total=False):
    audience: PerCall[ToolCall, str | None]
    prefix: str
    wait_for_approval: float
    on_pending: Callable[[PendingApproval, ToolCall], object]
    on_result: Callable[[GuardResult[Any], ToolCall], object]
    is_clean_failure: Callable[[Exception, ToolCall], bool]


class ToolGuard:
    """Guards the calls of a set of tools."""

    def __init__(
        self,
        gate: BaseClient,
        subject: PerCall[ToolCall, Subject],
        options: ToolOptions,
        is_signal: Callable[[Exception], bool] = lambda _: False,
    ) -> None:
        check_options(gate, subject, options, ToolOptions.__optional_keys__)
        self._gate = gate
        self._subject = subject
        self._options = options
        self._is_signal = is_signal

    async def run(
        self,
        calling: Calling,
        call: ToolCall,
        parsed: ParsedArgs,
        body: Callable[[Mapping[str, Any]], object],
    ) -> GuardResult[Any]:
        """Calls `body` with the allowed values on an allow, and tells the host how the call ended."""
        result = await self._attempt(calling, call, parsed, body)
        # After a wait, `guard` has told of the approval already.
        if result.status == "pending_approval" and not self._options.get("wait_for_approval"):
            await notify(calling, self._options.get("on_pending"), result.decision, call)
        await notify(calling, self._options.get("on_result"), result, call)
        return result

    async def _attempt(
        self,
        calling: Calling,
        call: ToolCall,
        parsed: ParsedArgs,
        body: Callable[[Mapping[str, Any]], object],
    ) -> GuardResult[Any]:
        options = self._options
        try:
            # A private copy, which nobody can change between the check and the run.
            own = replace(parsed, values=deepcopy(parsed.values))
            parts = await resolve_parts(calling, {"subject": self._subject, **options}, call)
            request = {
                "runKey": call.id,
                **parts,
                "action": options.get("prefix", "") + call.name,
                "args": own.as_json(),
                "accepts": ADAPTER_ACCEPTS,
            }
        except Exception:
            return undescribed()

        on_pending, is_clean = options.get("on_pending"), options.get("is_clean_failure")
        guard_options = GuardOptions(
            wait_for_approval=options.get("wait_for_approval", 0),
            on_pending=lambda decision: on_pending and on_pending(decision, call),
            is_clean_failure=lambda error: (
                isinstance(error, Unfit) or (is_clean is not None and is_clean(error, call))
            ),
            is_signal=self._is_signal,
        )
        return await guard(
            gate_of(self._gate),
            calling,
            request,
            lambda args: body({**own.values, **own.changes(args)}),
            guard_options,
        )


def told_to_model(result: GuardResult[Any]) -> str:
    # A clean failure's text helps a model to correct itself. Any other could talk it into a repeat.
    return f"{result.message} {text_of(result.error)}" if result.status == "failed" else result.message


def unguardable(tool: object, reason: str) -> TypeError:
    name = getattr(tool, "name", None) or getattr(tool, "__name__", None)
    which = f"The tool {quoted(name)}" if isinstance(name, str) else "A tool without a name"
    return TypeError(f"{which} cannot be guarded: {reason}.")
