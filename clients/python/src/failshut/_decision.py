"""What is asked, and the four things that can be answered."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Required, TypedDict
from uuid import uuid4

from ._json import JsonObject, Unusable, copy_as_json
from ._protocol import REASONS, RETRY_AFTER_MS

RunOutcome = Literal["completed", "failed", "outcome_unknown"]
RunStatus = Literal["running"] | RunOutcome
ReportedStatus = Literal["not_started"] | RunOutcome


class DecisionRequest(TypedDict, total=False):
    """What to decide on, under the HTTP API's names. Everything in it must be plain JSON data."""

    subject: Required[Mapping[str, Any]]
    action: Required[str]
    resource: Mapping[str, Any] | None
    args: Mapping[str, Any] | None
    context: Mapping[str, Any] | None
    userToken: str | None
    session: str | None
    runKey: str | None
    accepts: Sequence[str] | None
    audience: str | None
    requestId: str | None


Request = DecisionRequest | Mapping[str, Any]


@dataclass(frozen=True)
class Reason:
    code: str
    message: str


@dataclass(frozen=True)
class Approval:
    id: str
    expires_at: str


@dataclass(frozen=True)
class Run:
    id: str
    status: RunStatus


@dataclass(frozen=True, kw_only=True)
class _Decision:
    id: str
    reason: Reason
    policy_version: str | None = None

    def __bool__(self) -> bool:
        # Or `if gate.decide(request):` would go ahead on a deny.
        return isinstance(self, Allow)


@dataclass(frozen=True, kw_only=True)
class Allow(_Decision):
    outcome: Literal["allow"] = "allow"
    valid_for_ms: int
    obligations: tuple[JsonObject, ...]
    consequence: str | None
    approval: Approval | None
    run: Run | None
    degraded: tuple[str, ...]
    permit: str | None = field(repr=False)

    def obligation(self, kind: str) -> JsonObject | None:
        """The obligation of this type, if there is one."""
        return next((each for each in self.obligations if each["type"] == kind), None)


@dataclass(frozen=True, kw_only=True)
class Deny(_Decision):
    outcome: Literal["deny"] = "deny"
    retry_after_ms: int | None
    run: Run | None


@dataclass(frozen=True, kw_only=True)
class PendingApproval(_Decision):
    outcome: Literal["pending_approval"] = "pending_approval"
    approval: Approval
    degraded: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Indeterminate(_Decision):
    outcome: Literal["indeterminate"] = "indeterminate"
    retry_after_ms: int | None


Refusal = Deny | PendingApproval | Indeterminate
Decision = Allow | Refusal


def take_snapshot(request: Request) -> JsonObject:
    """The client's private copy of a request. Its fields are for the service to judge."""
    snapshot = copy_as_json(request)
    if not isinstance(snapshot, dict):
        raise Unusable("The request must be a mapping.")
    return {"requestId": str(uuid4())} | {key: part for key, part in snapshot.items() if part is not None}


def undecided(code: str, message: str | None = None) -> Indeterminate:
    """The only decision that the client makes by itself. Its id is in no audit trail."""
    return Indeterminate(
        id=str(uuid4()),
        reason=Reason(code, message or REASONS["indeterminate"][code]),
        retry_after_ms=RETRY_AFTER_MS if code == "overloaded" else None,
    )


def unreadable(error: Exception) -> Indeterminate:
    """The decision for a call that could not be read. The text of a caller's own exception stays out."""
    known = isinstance(error, Unusable)
    return undecided("invalid_request", str(error) if known else "The request could not be read.")
