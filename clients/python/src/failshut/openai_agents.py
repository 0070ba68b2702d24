"""OpenAI Agents function tools that run only on an allow."""

import inspect
import json
from collections.abc import Awaitable, Callable, Iterable, Mapping
from copy import copy
from functools import partial
from typing import Any, Unpack

from agents import FunctionTool, ModelBehaviorError, Tool
from agents.function_schema import FuncSchema
from agents.tool_context import ToolContext
from pydantic import ValidationError

from ._calling import AWAITING, in_own_thread
from ._client import AsyncClient, Client
from ._json import JsonObject
from ._parsed_args import ParsedArgs, args_of
from ._parts import PerCall, Subject
from ._tool_call import ToolCall, ToolGuard, ToolOptions, told_to_model, unguardable

__all__ = ["ToolCall", "guard_tools"]

_Invoke = Callable[[ToolContext[Any], str], Awaitable[Any]]
_Body = Callable[[Mapping[str, Any]], object]
# From a call's JSON to what the policy is asked about, and the work to do with the allowed values.
_Prepare = Callable[[ToolContext[Any], JsonObject], tuple[ParsedArgs, _Body]]

# The SDK wraps a tool's work in an object that turns its errors into output. This member is the work.
_WORK = "_invoke_tool_impl"


def guard_tools(
    tools: Iterable[Tool],
    *,
    gate: Client | AsyncClient,
    subject: PerCall[ToolCall, Subject],
    **options: Unpack[ToolOptions],
) -> list[Tool]:
    """Copies of function tools that run only on an allow. Raises for any other tool."""
    guard = ToolGuard(gate, subject, options)
    return [_guard_tool(tool, guard) for tool in tools]


def _guard_tool(tool: Tool, guard: ToolGuard) -> FunctionTool:
    if not isinstance(tool, FunctionTool):
        raise unguardable(tool, "it is not a function tool")
    prepare = _preparer_of(tool)

    # Guardrails can be skipped and a run's state can be edited, but every path to the tool ends here.
    async def invoke(context: ToolContext[Any], arguments: str) -> Any:
        parsed, body = prepare(context, _read(tool, arguments))
        call = ToolCall(tool.name, parsed.as_json(), context.tool_call_id, context)
        result = await guard.run(AWAITING, call, parsed, body)
        return result.value if result.status == "completed" else told_to_model(result)

    # A copy has a wrapper of its own. Within it, bad input is reported in the SDK's usual way.
    guarded = copy(tool)
    if hasattr(guarded.on_invoke_tool, _WORK):
        if guarded.on_invoke_tool is tool.on_invoke_tool:
            raise unguardable(tool, "this version of `openai-agents` is not supported")
        setattr(guarded.on_invoke_tool, _WORK, invoke)
    else:
        guarded.on_invoke_tool = invoke
    return guarded


def _preparer_of(tool: FunctionTool) -> _Prepare:
    work = getattr(tool.on_invoke_tool, _WORK, tool.on_invoke_tool)
    if getattr(work, "__module__", None) != FunctionTool.__module__:
        return partial(_prepare_text, work)
    # The policy must see the defaults and conversions of `@function_tool`, which keeps them in a closure.
    hidden = inspect.getclosurevars(work).nonlocals if inspect.isfunction(work) else {}
    if not isinstance(hidden.get("schema"), FuncSchema) or not callable(hidden.get("the_func")):
        raise unguardable(tool, "this version of `openai-agents` is not supported")
    return partial(_prepare_function, hidden["the_func"], hidden["schema"])


def _prepare_function(
    function: Callable[..., Any], schema: FuncSchema, context: ToolContext[Any], given: JsonObject
) -> tuple[ParsedArgs, _Body]:
    try:
        model = schema.params_pydantic_model.model_validate(given)
    except ValidationError as error:
        raise ModelBehaviorError(f"Invalid JSON input for tool {schema.name}: {error}") from error

    def body(values: Mapping[str, Any]) -> object:
        # Not parsed a second time, which could change what was checked.
        positional, named = schema.to_call_args(model.model_copy(update=values))
        start = partial(function, *([context] if schema.takes_context else []), *positional, **named)
        return start() if inspect.iscoroutinefunction(function) else in_own_thread(start)

    return args_of(model), body


def _prepare_text(work: _Invoke, context: ToolContext[Any], given: JsonObject) -> tuple[ParsedArgs, _Body]:
    """For a tool that parses its own input."""
    return ParsedArgs(given), lambda values: work(context, json.dumps(values))


def _read(tool: FunctionTool, arguments: str) -> JsonObject:
    try:
        given = json.loads(arguments or "{}")
    except ValueError as error:
        raise ModelBehaviorError(f"Invalid JSON input for tool {tool.name}.") from error
    if not isinstance(given, dict):
        raise ModelBehaviorError(f"The input for tool {tool.name} must be a JSON object.")
    return given
