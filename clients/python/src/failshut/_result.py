"""How a guarded call ended: a union on `status`. Each `message` is accurate, and safe to show a model."""

from dataclasses import dataclass
from typing import Generic, Literal, TypeVar, assert_never

from ._decision import Allow, Refusal, RunOutcome, RunStatus

Value = TypeVar("Value")

ENDINGS: dict[RunOutcome, str] = {
    "completed": "The action completed.",
    "failed": "The action failed.",
    "outcome_unknown": "The action was started and may have happened. Do not repeat it.",
}

_EARLIER_RUNS: dict[RunStatus, str] = {
    "running": "is still running",
    "completed": "completed",
    "failed": "failed",
    "outcome_unknown": "may have happened",
}


@dataclass(frozen=True)
class Completed(Generic[Value]):
    """The action returned `value`."""

    status: Literal["completed"]
    decision: Allow
    message: str
    value: Value


@dataclass(frozen=True)
class Raised:
    """The action raised `error`. It is `failed` only if it is known to have had no effect."""

    status: Literal["failed", "outcome_unknown"]
    decision: Allow
    message: str
    error: Exception


@dataclass(frozen=True)
class Withheld:
    """The action ran, but what it gave is not released. The decision is the one about its result."""

    status: Literal["withheld"]
    decision: Refusal
    message: str
    run_status: RunOutcome


@dataclass(frozen=True)
class Stopped:
    """The action was not started."""

    status: Literal["denied", "duplicate", "pending_approval", "indeterminate"]
    decision: Refusal
    message: str


GuardResult = Completed[Value] | Raised | Withheld | Stopped


def withheld(status: RunOutcome, decision: Refusal) -> Withheld:
    advice = " Do not repeat it." if status == "completed" else ""
    cause = "by policy" if decision.outcome == "deny" else "because it could not be checked"
    return Withheld(
        "withheld", decision, f"{ENDINGS[status]}{advice} Its result is withheld {cause}.", status
    )


def stopped(decision: Refusal) -> Stopped:
    reason = decision.reason.message
    if decision.outcome == "deny":
        if decision.reason.code != "duplicate":
            return Stopped("denied", decision, f"The action was denied and did not run. {reason}")
        earlier = _EARLIER_RUNS[decision.run.status if decision.run else "outcome_unknown"]
        message = f"The action was not run again: an earlier attempt {earlier}. Do not repeat it."
        return Stopped("duplicate", decision, message)
    if decision.outcome == "pending_approval":
        message = f"The action is waiting for approval and has not run. {reason}"
        return Stopped("pending_approval", decision, message)
    if decision.outcome == "indeterminate":
        message = f"The action could not be checked and did not run. {reason}"
        return Stopped("indeterminate", decision, message)
    assert_never(decision)
