"""A client for failshut. An action runs only on an explicit, timely allow for exactly that request."""

from ._client import AsyncClient, Client
from ._decision import (
    Allow,
    Approval,
    Decision,
    DecisionRequest,
    Deny,
    Indeterminate,
    PendingApproval,
    Reason,
    Run,
)
from ._guard import current_permit
from ._result import Completed, GuardResult, Raised, Stopped, Withheld

__all__ = [
    "Allow",
    "Approval",
    "AsyncClient",
    "Client",
    "Completed",
    "Decision",
    "DecisionRequest",
    "Deny",
    "GuardResult",
    "Indeterminate",
    "PendingApproval",
    "Raised",
    "Reason",
    "Run",
    "Stopped",
    "Withheld",
    "current_permit",
]
