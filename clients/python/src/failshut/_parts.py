"""The parts of a request that the host knows, and that must never be taken from a model."""

import logging
from collections.abc import Awaitable, Callable, Collection, Mapping
from typing import Any, Generic, TypeAlias, TypedDict, TypeVar

from ._calling import Calling
from ._client import BaseClient
from ._decision import undecided
from ._json import JsonObject, quoted
from ._result import Stopped, stopped

Call = TypeVar("Call")
Part = TypeVar("Part")

# A fixed value, or a function that gives one for each call. If the function raises, nothing runs.
PerCall: TypeAlias = Callable[[Call], Part | Awaitable[Part]] | Part
Subject = str | Mapping[str, Any]

_FIELDS = {
    "subject": "subject",
    "user_token": "userToken",
    "session": "session",
    "resource": "resource",
    "context": "context",
    "run_key": "runKey",
    "audience": "audience",
}


class RequestParts(TypedDict, Generic[Call], total=False):
    user_token: PerCall[Call, str | None]
    session: PerCall[Call, str | None]
    resource: PerCall[Call, Mapping[str, Any] | None]
    context: PerCall[Call, Mapping[str, Any] | None]
    run_key: PerCall[Call, str | None]


def check_options(gate: object, subject: object, options: Collection[str], known: Collection[str]) -> None:
    """Raises for options with which every call would be refused, or would be asked about wrongly."""
    if not isinstance(gate, BaseClient):
        raise TypeError("`gate` must be a `Client` or an `AsyncClient`.")
    if not subject:
        raise TypeError("`subject` must say who acts.")
    for name in options:
        if name not in known:
            raise TypeError(f"There is no option {quoted(name)}. The options are {', '.join(sorted(known))}.")


async def resolve_parts(calling: Calling, options: Mapping[str, object], call: object) -> JsonObject:
    """Raises if one of the host's functions does."""
    parts: JsonObject = {}
    for name, field in _FIELDS.items():
        part = options.get(name)
        if part is not None:
            parts[field] = await calling.settle(part(call)) if callable(part) else part
    if isinstance(parts["subject"], str):
        parts["subject"] = {"id": parts["subject"]}
    return parts


def undescribed() -> Stopped:
    """The result when a call could not be described. Call it while handling the cause, which is logged."""
    logging.getLogger("failshut").exception("A request could not be put together.")
    return stopped(undecided("invalid_request", "The request could not be put together."))
