"""LangChain and LangGraph tools that run only on an allow."""

import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial, wraps
from inspect import signature
from typing import Any, Unpack

from langchain_core.callbacks import AsyncCallbackManagerForToolRun, CallbackManagerForToolRun
from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import ArgsSchema, BaseTool, StructuredTool, Tool
from langchain_core.tools.base import (
    _get_runnable_config_param,
    _is_injected_arg_type,
    get_all_basemodel_annotations,
)
from langchain_core.utils.function_calling import convert_to_openai_function
from langchain_core.utils.pydantic import get_fields

from ._calling import AWAITING, BLOCKING, Calling, complete, in_own_thread
from ._client import AsyncClient, Client
from ._decision import Approval
from ._parsed_args import ParsedArgs
from ._parts import PerCall, Subject
from ._result import GuardResult
from ._tool_call import ToolCall, ToolGuard, ToolOptions, told_to_model, unguardable

__all__ = ["GuardError", "ToolCall", "guard_tools"]

_Run = Callable[[list[Any], dict[str, Any]], Any]

_ENTRANCES = ("invoke", "ainvoke", "run", "arun")


class GuardError(Exception):
    """A tool that was called without a call id gave no result. The text is safe to show a model."""

    def __init__(self, result: GuardResult[Any]) -> None:
        super().__init__(told_to_model(result))
        self.result = result
        self.status = result.status


def guard_tools(
    tools: Iterable[BaseTool],
    *,
    gate: Client | AsyncClient,
    subject: PerCall[ToolCall, Subject],
    pause: bool = True,
    **options: Unpack[ToolOptions],
) -> list[BaseTool]:
    """Stand-ins for the tools, which run them only on an allow. Raises for a tool that cannot be guarded.

    Either client serves both `invoke` and `ainvoke`. With `pause`, a pending approval interrupts a graph
    that has a checkpointer.
    """
    guard = ToolGuard(gate, subject, options, _is_graph_signal)
    pauses = pause and not options.get("wait_for_approval")
    return [_GuardedTool.around(tool, guard, pauses) for tool in tools]


@dataclass(frozen=True)
class _Input:
    """A call as the tool's own parser left it."""

    positional: tuple[Any, ...]
    named: dict[str, Any]
    call_id: str | None


class _GuardedTool(BaseTool):
    """The gate is innermost: a callback cannot stop a tool, and middleware sees unparsed arguments."""

    _tool: BaseTool
    _guard: ToolGuard
    _pauses: bool

    @classmethod
    def around(cls, tool: BaseTool, guard: ToolGuard, pauses: bool) -> BaseTool:
        if not isinstance(tool, BaseTool):
            raise unguardable(
                tool, "it is not made by `@tool` or from `BaseTool`, so its work is out of reach"
            )
        if isinstance(tool, cls):
            raise unguardable(tool, "it is guarded already")
        if not all(_is_langchains(tool, method) for method in _ENTRANCES):
            raise unguardable(tool, "it overrides `invoke` or `run`, which come before the gate")
        guarded = cls(**{name: getattr(tool, name) for name in BaseTool.model_fields})
        guarded._tool, guarded._guard, guarded._pauses = tool, guard, pauses
        return guarded

    @property
    def args(self) -> dict[str, Any]:
        return self._tool.args

    @property
    def tool_call_schema(self) -> ArgsSchema:
        if isinstance(self._tool, Tool) and self._tool.args_schema is None:
            # LangChain describes such a tool to a model by its class, which this stand-in does not have.
            parameters: dict[str, Any] = convert_to_openai_function(self._tool)["parameters"]
            return parameters | {"description": self.description}
        return self._tool.tool_call_schema

    def get_input_schema(self, config: RunnableConfig | None = None) -> Any:
        return self._tool.get_input_schema(config)

    @property
    def func(self) -> Callable[..., Any] | None:
        """LangGraph reads its annotations to learn what to inject. Called, it goes through the gate too."""
        original = getattr(self._tool, "func", None) or getattr(self._tool, "coroutine", None)
        return original and wraps(original)(lambda **named: self.invoke(named))

    @cached_property
    def _injected_args_keys(self) -> frozenset[str]:
        """The arguments that the host supplies and the model is not shown."""
        annotations = get_all_basemodel_annotations(self.get_input_schema())
        return self._tool._injected_args_keys | {
            name for name, kind in annotations.items() if _is_injected_arg_type(kind)
        }

    @cached_property
    def _declared(self) -> Mapping[str, Any] | None:
        schema = self._tool.args_schema
        if not isinstance(schema, type):
            return None
        return {
            name: field for name, field in get_fields(schema).items() if name not in self._injected_args_keys
        }

    def _to_args_and_kwargs(
        self, tool_input: str | dict[str, Any], tool_call_id: str | None
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        # This is the only step that is told the call's id.
        return (_Input(*self._tool._to_args_and_kwargs(tool_input, tool_call_id), tool_call_id),), {}

    def _run(
        self, given: _Input, *, config: RunnableConfig, run_manager: CallbackManagerForToolRun | None = None
    ) -> Any:
        if _lacks(self._tool, "_run", "func"):
            raise NotImplementedError(f"The tool {self.name} is async, so it needs `ainvoke`.")
        return complete(self._call(BLOCKING, given, config, _bound(self._tool._run, config, run_manager)))

    async def _arun(
        self,
        given: _Input,
        *,
        config: RunnableConfig,
        run_manager: AsyncCallbackManagerForToolRun | None = None,
    ) -> Any:
        tool = self._tool
        if type(tool)._arun is not BaseTool._arun and not _lacks(tool, "_arun", "coroutine"):
            return await self._call(AWAITING, given, config, _bound(tool._arun, config, run_manager))
        # Only the tool goes to a thread. A thread cannot be cancelled, so it would run on a late approval.
        run = _bound(tool._run, config, run_manager and run_manager.get_sync())
        return await self._call(AWAITING, given, config, lambda *args: in_own_thread(partial(run, *args)))

    async def _call(self, calling: Calling, given: _Input, config: RunnableConfig, run: _Run) -> Any:
        injected = {name: value for name, value in given.named.items() if name in self._injected_args_keys}
        chosen = {name: value for name, value in given.named.items() if name not in injected}
        # Text is given to the tool's first parameter, so it is asked about under that name.
        by_position = list(self.args or ["input"])[: len(given.positional)] if given.positional else []
        parsed = ParsedArgs(dict(zip(by_position, given.positional, strict=True)) | chosen, self._declared)

        def body(values: Mapping[str, Any]) -> object:
            named = {name: value for name, value in values.items() if name not in by_position}
            return run([values[name] for name in by_position], named | injected)

        call = ToolCall(self.name, parsed.as_json(), given.call_id, config)
        result = await self._guard.run(calling, call, parsed, body)
        if (
            result.status == "pending_approval"
            and result.decision.outcome == "pending_approval"
            and self._pauses
        ):
            _pause(call, result.decision.approval)
        return self._output(result, call)

    def _output(self, result: GuardResult[Any], call: ToolCall) -> Any:
        is_paired = self.response_format == "content_and_artifact"
        if result.status == "completed":
            # A pair that was checked comes back as a list.
            return tuple(result.value) if is_paired and isinstance(result.value, list) else result.value
        if call.id is None:
            raise GuardError(result) from getattr(result, "error", None)
        # A raised error would end the graph, or reach the model with "Please fix your mistakes".
        message = ToolMessage(told_to_model(result), name=self.name, tool_call_id=call.id, status="error")
        return (message, None) if is_paired else message


def _bound(method: Callable[..., Any], config: RunnableConfig | None, run_manager: object) -> _Run:
    """`_run` or `_arun`, with what LangChain would hand it besides the arguments."""
    extras = {"run_manager": run_manager} if "run_manager" in signature(method).parameters else {}
    if name := _get_runnable_config_param(method):
        extras[name] = config
    return lambda positional, named: method(*positional, **named | extras)


def _is_langchains(tool: BaseTool, method: str) -> bool:
    return getattr(type(tool), method) in [getattr(kind, method) for kind in (BaseTool, StructuredTool, Tool)]


def _lacks(tool: BaseTool, method: str, function: str) -> bool:
    """Whether `method` would only pass the call on to a function that the tool was not given."""
    return _is_langchains(tool, method) and getattr(tool, function, None) is None


def _is_graph_signal(error: Exception) -> bool:
    """LangGraph steers a graph by raising. Where it is not loaded, there is no graph."""
    errors = sys.modules.get("langgraph.errors")
    return errors is not None and isinstance(error, errors.GraphBubbleUp)


def _pause(call: ToolCall, approval: Approval) -> None:
    """Raises LangGraph's interrupt. Returns if there is no graph, or no checkpointer to resume from."""
    if not (call.runtime or {}).get("configurable", {}).get("__pregel_checkpointer"):
        return
    from langgraph.types import interrupt

    value = {
        "type": "failshut_approval",
        "tool": call.name,
        "toolCallId": call.id,
        "approval": {"id": approval.id, "expiresAt": approval.expires_at},
    }
    # Each earlier resume is handed back once. None of them counts while the service still says "pending".
    while True:
        interrupt(value)
