"""Each way in which a framework reaches a tool. A host takes a function, guards it, has it called once
with `args`, and returns what the model is told."""

import asyncio
import json
from functools import wraps

from agents import Agent, Model, ModelResponse, Runner, Usage, function_tool
from langchain_core.messages import AIMessage
from langchain_core.tools import tool as langchain_tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from openai.types.responses import (
    Response,
    ResponseCompletedEvent,
    ResponseFunctionToolCall,
    ResponseOutputMessage,
)

import failshut.langchain
import failshut.openai_agents


def tool_call(tool, args):
    return {"type": "tool_call", "id": "call-1", "name": tool.name, "args": args}


def graph_of(tool, args, state=MessagesState, **compiled_with):
    graph = StateGraph(state)
    graph.add_node("model", lambda _: {"messages": [AIMessage("", tool_calls=[tool_call(tool, args)])]})
    graph.add_node("tools", ToolNode([tool]))
    return graph.add_edge(START, "model").add_edge("model", "tools").compile(**compiled_with)


def as_async(function):
    @wraps(function)
    async def awaited(*args, **named):
        return function(*args, **named)

    return awaited


def through_langchain(dispatch, adapt=lambda function: function):
    def host(function, args, **options):
        (tool,) = failshut.langchain.guard_tools([langchain_tool(adapt(function))], **options)
        message = dispatch(tool, args)
        message = asyncio.run(message) if asyncio.iscoroutine(message) else message
        return (message["messages"][-1] if isinstance(message, dict) else message).content

    return host


class ScriptedModel(Model):
    """Calls the agent's tool once, and keeps what it is told."""

    def __init__(self, arguments):
        self.arguments, self.told = arguments, None

    def turn(self, input, tools):
        if "output" not in input[-1]:
            name = tools[0].name
            return [
                ResponseFunctionToolCall(
                    type="function_call", call_id="call-1", name=name, arguments=self.arguments
                )
            ]
        self.told = input[-1]["output"]
        return [
            ResponseOutputMessage(id="m", type="message", role="assistant", status="completed", content=[])
        ]

    async def get_response(self, system_instructions, input, model_settings, tools, *_, **__):
        return ModelResponse(self.turn(input, tools), Usage(), None)

    async def stream_response(self, system_instructions, input, model_settings, tools, *_, **__):
        response = Response.model_construct(id="r", output=self.turn(input, tools), usage=None)
        yield ResponseCompletedEvent(type="response.completed", response=response, sequence_number=0)


async def run_streamed(agent, input):
    async for _ in Runner.run_streamed(agent, input).stream_events():
        pass


def run_agent(tool, arguments, run=Runner.run):
    model = ScriptedModel(arguments)
    asyncio.run(run(Agent("shop", model=model, tools=[tool]), "Go on."))
    return model.told


def through_openai(run, adapt=lambda function: function):
    def host(function, args, **options):
        # A strict schema cannot hold a `dict`.
        plain = function_tool(adapt(function), strict_mode=False)
        (tool,) = failshut.openai_agents.guard_tools([plain], **options)
        return run_agent(tool, json.dumps(args), run)

    return host


HOSTS = {
    "invoke": through_langchain(lambda tool, args: tool.invoke(tool_call(tool, args))),
    "ainvoke": through_langchain(lambda tool, args: tool.ainvoke(tool_call(tool, args)), as_async),
    "ainvoke of a sync tool": through_langchain(lambda tool, args: tool.ainvoke(tool_call(tool, args))),
    "run": through_langchain(lambda tool, args: tool.run(args, tool_call_id="call-1")),
    "arun": through_langchain(lambda tool, args: tool.arun(args, tool_call_id="call-1")),
    "ToolNode": through_langchain(lambda tool, args: graph_of(tool, args).invoke({"messages": []})),
    "async ToolNode": through_langchain(lambda tool, args: graph_of(tool, args).ainvoke({"messages": []})),
    "Runner": through_openai(Runner.run),
    "streamed Runner": through_openai(run_streamed, as_async),
}
