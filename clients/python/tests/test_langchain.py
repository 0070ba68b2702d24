import asyncio
import copy
import threading
from typing import Annotated

import pytest
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, InjectedToolCallId, StructuredTool, Tool, tool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.prebuilt import InjectedState, ToolRuntime
from langgraph.types import Command, interrupt
from pydantic import BaseModel

from failshut import Client
from failshut.langchain import GuardError, guard_tools
from hosts import graph_of, tool_call
from services import CHECK_RESULT, RUN, Seen, eventually, pending, verdict

THREAD = {"configurable": {"thread_id": "t1"}}


@pytest.fixture
def guarded(stand_in):
    with Client(stand_in.url, timeout=10) as gate:
        yield lambda tool: guard_tools([tool], gate=gate, subject="bot")[0]


@pytest.fixture
def refund(runs):
    @tool
    def refund(amount: float) -> str:
        """Refund a customer."""
        runs.append(amount)
        return "Refunded."

    return refund


def shown_to_model(tool):
    shown = convert_to_openai_tool(tool)
    for argument in shown["function"]["parameters"]["properties"].values():
        argument.pop("title", None)
    return shown


def asked(stand_in):
    return [request["args"] for request in stand_in.seen["decide"]]


def test_every_entrance_without_a_call_id_raises_a_refusal(stand_in, guarded, refund, runs):
    stand_in.routes["decide"] = verdict("deny", "denied_by_rule")
    refund.handle_tool_error = True
    tool, args = guarded(refund), {"amount": 5}
    entrances = [
        lambda: tool.invoke(args),
        lambda: tool.run("5"),
        lambda: tool.batch([args]),
        lambda: list(tool.stream(args)),
        lambda: tool.func(**args),
        lambda: tool.model_copy().with_config(tags=["x"]).invoke(args),
        lambda: copy.deepcopy(tool).invoke(args),
        lambda: asyncio.run(tool.abatch([args])),
    ]
    for entrance in entrances:
        with pytest.raises(GuardError, match="denied and did not run"):
            entrance()
    assert runs == []


def test_every_kind_of_tool_keeps_its_schema_and_is_asked_about(stand_in, guarded, refund):
    class Subclass(BaseTool):
        name: str = "subclass"
        description: str = "A subclass."

        def _run(self, amount: int, run_manager=None):
            return f"{amount} {type(run_manager).__name__}"

    schema = {"type": "object", "properties": {"callbacks": {"type": "string"}}}
    kinds = [
        (refund, {"amount": 5}, "Refunded."),
        (Subclass(), {"amount": 5}, "5 CallbackManagerForToolRun"),
        (Tool("text", str.upper, "Takes text."), {"__arg1": "abc"}, "ABC"),
        (
            StructuredTool(name="raw", args_schema=schema, func=lambda **args: args),
            {"callbacks": "x"},
            {"callbacks": "x"},
        ),
        (StructuredTool.from_function(lambda: "Noon.", name="time", description="The time."), {}, "Noon."),
    ]
    for original, args, output in kinds:
        assert shown_to_model(guarded(original)) == shown_to_model(original)
        assert guarded(original).invoke(args) == asyncio.run(guarded(original).ainvoke(args)) == output
    assert asked(stand_in)[::2] == [
        {"amount": 5},
        {"amount": 5},
        {"tool_input": "abc"},
        {"callbacks": "x"},
        {},
    ]


def test_injected_arguments_reach_the_tool_and_not_the_policy(stand_in, guarded):
    class Amount(BaseModel):
        amount: int

    @tool
    def inferred(
        amount: int,
        state: Annotated[dict, InjectedState],
        id: Annotated[str, InjectedToolCallId],
        config: RunnableConfig,
    ):
        """Refund a customer."""
        return f"{len(state['messages'])} {id} {config['configurable']['thread_id']}"

    @tool(args_schema=Amount)
    def declared(amount: int, runtime: ToolRuntime):
        """Refund a customer."""
        return runtime.tool_call_id

    states = [
        graph_of(guarded(each), {"amount": 5}).invoke({"messages": []}, THREAD)
        for each in (inferred, declared)
    ]
    assert [state["messages"][-1].content for state in states] == ["1 call-1 t1", "call-1"]
    assert asked(stand_in) == [{"amount": 5}] * 2


def test_an_artifact_is_checked_with_its_content(stand_in, guarded):
    @tool(response_format="content_and_artifact")
    def search() -> tuple:
        """Search."""
        return "Found.", {"rows": 1}

    stand_in.routes = {"decide": CHECK_RESULT, "result": [{}, verdict("deny", "denied_by_rule")]}
    released, withheld = (guarded(search).invoke(tool_call(search, {})) for _ in range(2))
    assert (
        stand_in.seen["result"][0]["result"]
        == [released.content, released.artifact]
        == ["Found.", {"rows": 1}]
    )
    assert (withheld.status, withheld.artifact) == ("error", None)


def test_a_graph_pauses_until_a_reviewer_approves_however_often_it_is_resumed(
    service, real_gate, subject, refund, runs
):
    (tool,) = guard_tools([refund], gate=real_gate, subject=subject)
    graph = graph_of(tool, {"amount": 250}, checkpointer=InMemorySaver())
    graph.invoke({"messages": []}, THREAD)
    for _ in range(2):
        (pause,) = graph.invoke(Command(resume=True), THREAD)["__interrupt__"]
    assert (pause.value["type"], runs) == ("failshut_approval", [])
    service.approve(pause.value["approval"]["id"])
    assert graph.invoke(Command(resume=True), THREAD)["messages"][-1].content == "Refunded."
    assert runs == [250]


def test_a_tools_own_interrupt_passes_through(stand_in, guarded):
    @tool
    def confirm() -> str:
        """Ask the user."""
        return interrupt("Sure?")

    stand_in.routes["decide"] = CHECK_RESULT
    graph = graph_of(guarded(confirm), {}, checkpointer=InMemorySaver())
    assert graph.invoke({"messages": []}, THREAD)["__interrupt__"][0].value == "Sure?"
    assert graph.invoke(Command(resume="Yes."), THREAD)["messages"][-1].content == "Yes."


def cancel_when(condition, work):
    async def cancel():
        task = asyncio.create_task(work)
        await asyncio.to_thread(eventually, condition)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(cancel())


def test_a_sync_tool_that_outlives_its_cancellation_has_an_unknown_outcome(stand_in, guarded, runs):
    @tool
    def refund() -> None:
        """Refund a customer."""
        runs.append("started")
        go_on.wait()
        runs.append("ended")

    go_on = threading.Event()
    stand_in.routes["decide"] = RUN
    cancel_when(lambda: runs, guarded(refund).ainvoke({}))
    go_on.set()
    eventually(lambda: runs == ["started", "ended"] and stand_in.reported == ["outcome_unknown"])


def test_a_sync_tool_that_is_cancelled_while_it_waits_never_runs(stand_in, refund, runs):
    stand_in.routes = {"decide": [pending(), {}], "approval": Seen.hang}
    with Client(stand_in.url, timeout=10) as gate:
        (tool,) = guard_tools([refund], gate=gate, subject="bot", wait_for_approval=1)
        cancel_when(lambda: stand_in.seen["approval"], tool.ainvoke({"amount": 5}))
        threading.Event().wait(1)
    assert (runs, len(asked(stand_in))) == ([], 1)


def test_an_async_tool_that_is_called_without_awaiting_uses_up_nothing(stand_in, guarded):
    @tool
    async def refund() -> None:
        """Refund a customer."""

    with pytest.raises(NotImplementedError):
        guarded(refund).invoke({})
    assert stand_in.heads == []


def test_a_tool_is_not_guarded_twice(guarded, refund):
    with pytest.raises(TypeError, match="guarded already"):
        guarded(guarded(refund))


def test_a_tool_whose_work_is_out_of_reach_is_refused(guarded):
    class Early(Tool):
        def invoke(self, *_):
            pass

    for unfit in {"type": "web_search"}, len, Early("early", str, "Acts before the gate."):
        with pytest.raises(TypeError, match="cannot be guarded"):
            guarded(unfit)
