"""Runs an action on a timely allow, and only then."""

import inspect
from collections.abc import AsyncIterator, Callable
from contextvars import ContextVar
from typing import Any, Literal

from ._calling import BLOCKING, Calling
from ._decision import Allow, Request, unreadable
from ._gate import Gate
from ._guarded_call import GuardedCall, GuardOptions
from ._json import JsonObject, Unusable
from ._result import ENDINGS, Completed, GuardResult, Raised, Stopped, Withheld, stopped

Action = Callable[[JsonObject], object]

_permit: ContextVar[str | None] = ContextVar("failshut_permit", default=None)


def current_permit() -> str | None:
    """Inside a guarded action whose request named an `audience`, the permit for the tool to verify."""
    return _permit.get()


async def guard(
    gate: Gate, calling: Calling, request: Request, action: Action, options: GuardOptions
) -> GuardResult[Any]:
    try:
        _check_action(action, calling)
        call = GuardedCall(gate, calling, request, options)
    except Exception as error:
        return stopped(await gate.observed(calling, unreadable(error), request))

    with gate.running():
        allow = await call.start()
        if isinstance(allow, Stopped):
            return allow
        outer_permit = _permit.set(allow.permit)
        try:
            value = await calling.settle(action(call.args))
            # A generator's body would start whenever somebody first reads it, long after the allow is stale.
            chunks = await _run_to_end(value)
        except Exception as error:
            if options.is_signal(error):
                call.abandon(allow)
                raise
            return await _raised(call, allow, error, await _classify(calling, error, allow, options))
        except BaseException:
            # Cancelled or interrupted. Work in another thread or on another machine may still be going on.
            call.abandon(allow)
            raise
        finally:
            _permit.reset(outer_permit)

        released = await call.finish(allow, "completed", value if chunks is None else _whole(chunks))
        if isinstance(released, Withheld):
            return released
        if chunks is None:
            return Completed("completed", allow, ENDINGS["completed"], released.value)
        chunks = [released.value] if released.is_replaced else chunks
        replay = _replay(chunks) if inspect.isasyncgen(value) else (chunk for chunk in chunks)
        return Completed("completed", allow, ENDINGS["completed"], replay)


def _check_action(action: object, calling: Calling) -> None:
    if not callable(action):
        raise Unusable("The action must be a function.")
    if calling is BLOCKING and (inspect.iscoroutinefunction(action) or inspect.isasyncgenfunction(action)):
        raise Unusable("An async action needs `AsyncClient`.")


async def _classify(
    calling: Calling, error: Exception, allow: Allow, options: GuardOptions
) -> Literal["failed", "outcome_unknown"]:
    is_clean = options.is_clean_failure
    try:
        had_no_effect = allow.consequence == "none" or (
            is_clean is not None and await calling.settle(is_clean(error)) is True
        )
    except Exception:
        had_no_effect = False
    return "failed" if had_no_effect else "outcome_unknown"


async def _raised(
    call: GuardedCall, allow: Allow, error: Exception, status: Literal["failed", "outcome_unknown"]
) -> Raised | Withheld:
    released = await call.finish(allow, status, text_of(error))
    if isinstance(released, Withheld):
        return released
    # An error's traceback, cause and attributes are not checked, so they are not released.
    shown = Exception(released.value) if allow.obligation("check_result") else error
    return Raised(status, allow, ENDINGS[status], shown)


def text_of(error: Exception) -> str:
    try:
        return str(error).encode(errors="replace").decode()
    except Exception:
        return type(error).__name__


async def _run_to_end(value: object) -> list[Any] | None:
    if inspect.isasyncgen(value):
        return [chunk async for chunk in value]
    return list(value) if inspect.isgenerator(value) else None


def _whole(chunks: list[Any]) -> object:
    """Text is checked joined, as what must be caught can span chunks. Any other stream cannot be checked."""
    return "".join(chunks) if all(isinstance(chunk, str) for chunk in chunks) else iter(chunks)


async def _replay(chunks: list[Any]) -> AsyncIterator[Any]:
    for chunk in chunks:
        yield chunk
