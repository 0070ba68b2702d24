"""The table of replies that also drives the TypeScript client's tests, and the fault kit."""

import json

import pytest

from failshut import current_permit
from services import CHECKOUT, REQUEST, assert_passes_fault_kit

ROWS = json.loads((CHECKOUT / "test/client/replies.json").read_bytes())


def play(reply):
    def route(seen):
        decision = seen.decision(reply.get("with", {}))
        members = json.dumps({key: decision[key] for key in decision if key not in reply.get("without", [])})
        seen.send(
            reply.get("text", "{MEMBERS}").replace("MEMBERS", members[1:-1]).encode(),
            reply.get("status", 200),
        )

    return route


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["name"])
def test_a_reply_has_the_same_effect_in_every_client(stand_in, gate, runs, row):
    def action(args):
        runs.append({"ranWith": args, "permit": current_permit()})
        return "done"

    stand_in.routes = {"decide": play(row["reply"]), "result": play(row.get("resultReply", {}))}
    result = gate.guard(REQUEST | row.get("request", {}), action)
    seen = {
        "status": result.status,
        "code": result.decision.reason.code,
        "message": result.message if "message" in row["expect"] else None,
        "value": result.value if result.status == "completed" else None,
        "reported": stand_in.reported or None,
        **(runs[0] if runs else {}),
    }
    assert len(runs) < 2
    assert {key: value for key, value in seen.items() if value is not None} == row["expect"]


def test_the_fault_kit_passes(connect, runs):
    def dispatch(url, timeout):
        gate = connect(url, timeout=timeout)
        gate.guard(REQUEST, runs.append)
        gate.close()

    assert_passes_fault_kit(dispatch, runs)
