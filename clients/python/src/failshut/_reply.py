"""From the bytes of a reply to a decision, if they hold one for exactly this request."""

from collections.abc import Callable
from typing import Any, TypeVar

from ._decision import Allow, Approval, Decision, Deny, Indeterminate, PendingApproval, Reason, Run
from ._json import JsonObject, Limits, Unusable, parse_strictly
from ._protocol import DEFAULT_VALID_FOR_MS, REASONS, REPLY_MAX_BYTES, REPLY_MAX_DEPTH, RUN_STATUSES

T = TypeVar("T")

_NOT_ALLOWING = {code for outcome, codes in REASONS.items() if outcome != "allow" for code in codes}


def parse_reply(body: bytes) -> JsonObject | None:
    """The object in a reply's body; None for anything else, ambiguous JSON included."""
    try:
        return _typed(dict, parse_strictly(body, Limits(REPLY_MAX_BYTES, REPLY_MAX_DEPTH)))
    except (ValueError, RecursionError, Unusable):
        return None


def read_decision(reply: JsonObject, digest: str) -> Decision | None:
    """The decision in `reply`, if it is well formed and answers the bytes with this digest."""
    try:
        return _decision(reply, digest)
    except (KeyError, ValueError):
        return None


def _decision(reply: JsonObject, digest: str) -> Decision:
    def optional(name: str, read: Callable[[Any], T]) -> T | None:
        return read(reply[name]) if name in reply else None

    outcome = reply["outcome"]
    reason = _reason(reply["reason"])
    retry_after_ms = optional("retryAfterMs", _duration)
    approval = optional("approval", _approval)
    run = optional("run", _run)
    degraded = tuple(map(_text, _typed(list, reply.get("degraded", []))))
    shared: JsonObject = {"id": _text(reply["id"]), "reason": reason}
    _require(outcome == "allow" or "permit" not in reply)

    if outcome == "indeterminate":
        # The service may refuse a request before it has read it.
        _require(reply.get("requestDigest", digest) == digest)
        version = optional("policyVersion", _text)
        return Indeterminate(**shared, policy_version=version, retry_after_ms=retry_after_ms)

    _require(reply["requestDigest"] == digest)
    shared["policy_version"] = _text(reply["policyVersion"])
    if outcome == "deny":
        return Deny(**shared, retry_after_ms=retry_after_ms, run=run)
    if outcome == "pending_approval":
        return PendingApproval(**shared, approval=_approval(reply["approval"]), degraded=degraded)

    _require(outcome == "allow" and reason.code not in _NOT_ALLOWING)
    return Allow(
        **shared,
        valid_for_ms=_duration(reply.get("validForMs", DEFAULT_VALID_FOR_MS)),
        obligations=_obligations(reply.get("obligations", [])),
        consequence=optional("consequence", _consequence),
        approval=approval,
        run=run,
        degraded=degraded,
        permit=optional("permit", _text),
    )


def _obligations(value: object) -> tuple[JsonObject, ...]:
    by_type = {_text(_typed(dict, each)["type"]): each for each in _typed(list, value)}
    _require(len(by_type) == len(_typed(list, value)))
    if "replace_args" in by_type:
        _typed(dict, by_type["replace_args"]["args"])
    if "replace_result" in by_type:
        _require("result" in by_type["replace_result"])
    return tuple(by_type.values())


def _reason(value: object) -> Reason:
    reason = _typed(dict, value)
    return Reason(_text(reason["code"]), _text(reason["message"]))


def _approval(value: object) -> Approval:
    approval = _typed(dict, value)
    return Approval(_text(approval["id"]), _text(approval["expiresAt"]))


def _run(value: object) -> Run:
    run = _typed(dict, value)
    _require(run["status"] in RUN_STATUSES)
    return Run(_text(run["id"]), run["status"])


def _consequence(value: object) -> str:
    _require(value in ("none", "reversible", "irreversible"))
    return _text(value)


def _duration(value: Any) -> int:
    # Not `isinstance`, to which True is an integer.
    _require(type(value) in (int, float) and value >= 0 and value == int(value))
    return int(value)


def _text(value: object) -> str:
    return _typed(str, value)


def _typed(kind: type[T], value: object) -> T:
    if not isinstance(value, kind):
        raise ValueError
    return value


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError
