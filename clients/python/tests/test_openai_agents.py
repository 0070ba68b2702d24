import asyncio
import copy
import json

import pytest
from agents import Agent, FunctionTool, RunContextWrapper, WebSearchTool, function_tool
from agents.tool_context import ToolContext

from failshut import AsyncClient
from failshut.openai_agents import guard_tools
from hosts import ScriptedModel, run_agent
from services import RUN, eventually, verdict

DENY = verdict("deny", "denied_by_rule")


@pytest.fixture
def guarded(stand_in):
    return lambda tool: guard_tools([tool], gate=AsyncClient(stand_in.url, timeout=10), subject="bot")[0]


@pytest.fixture
def refund(runs):
    @function_tool
    def refund(context: RunContextWrapper, amount: float) -> str:
        runs.append(amount)
        return context.tool_call_id

    return refund


def test_a_direct_call_and_a_copy_are_guarded_and_the_original_is_not(stand_in, guarded, refund, runs):
    def invoke(tool):
        context = ToolContext(None, tool_name="refund", tool_call_id="c1", tool_arguments="")
        return asyncio.run(tool.on_invoke_tool(context, '{"amount": 5}'))

    stand_in.routes["decide"] = [DENY, DENY, {}]
    tool = guarded(refund)
    assert "denied" in invoke(tool) and "denied" in invoke(copy.copy(tool)) and runs == []
    assert (invoke(tool), invoke(refund), len(stand_in.heads)) == ("c1", "c1", 3)


@pytest.mark.parametrize("arguments", ["{", "[]", '{"amount": "much"}'])
def test_input_that_does_not_parse_is_reported_as_usual(stand_in, guarded, refund, runs, arguments):
    assert run_agent(guarded(refund), arguments).startswith("An error occurred")
    assert (runs, stand_in.heads) == ([], [])


def test_a_tool_that_parses_its_own_input_gets_what_was_checked(stand_in, guarded):
    async def echo(_, arguments):
        return arguments

    tool = guarded(FunctionTool("echo", "Echo.", {"type": "object", "properties": {}}, echo))
    assert json.loads(run_agent(tool, '{"amount": 999, "amount": 5}')) == stand_in.seen["decide"][0]["args"]
    assert "999" not in run_agent(tool, '{"amount": 999, "amount": 5}')


def test_an_agent_as_a_tool_starts_only_on_an_allow(stand_in, guarded, refund, runs):
    clerk = guarded(Agent("clerk", model=ScriptedModel('{"amount": 5}'), tools=[refund]).as_tool("clerk", ""))
    stand_in.routes["decide"] = [DENY, {}]
    assert "denied" in run_agent(clerk, '{"input": "Refund."}') and runs == []
    run_agent(clerk, '{"input": "Refund."}')
    assert runs == [5]


def test_a_tool_that_outlasts_its_timeout_has_an_unknown_outcome(stand_in, guarded):
    @function_tool(timeout=1)
    async def slow() -> None:
        await asyncio.Event().wait()

    stand_in.routes["decide"] = RUN
    assert "timed out" in run_agent(guarded(slow), "{}")
    eventually(lambda: stand_in.reported == ["outcome_unknown"])


def test_a_hosted_tool_is_refused(guarded):
    with pytest.raises(TypeError, match="`web_search` cannot be guarded"):
        guarded(WebSearchTool())
