import { randomUUID } from "node:crypto";
import { ProtocolError, type RequestOptions, type Tool } from "@modelcontextprotocol/client";
import {
  isInputRequiredResult,
  METHOD_NOT_FOUND,
  type Request,
  type Result,
} from "@modelcontextprotocol/server";
import { isJsonObject, type JsonObject } from "../../protocol/json.js";
import { quoted } from "../../protocol/printable.js";
import { ACTIONS, type Question } from "./actions.js";
import type { Caller } from "./caller.js";
import { type Asker, type Connection, Undelivered } from "./connection.js";
import { abortOn, type GateOptions, guarded, type Guarded } from "./guarded.js";
import { PartlyDone, valueOrThrow } from "./replies.js";

export interface RelayOptions extends GateOptions {
  /** Whom the permits are for that go with each call. */
  readonly audience?: string | undefined;
  /** Goes before every action's name. */
  readonly prefix: string;
  /** How long the upstream may be silent on a call. */
  readonly callTimeoutMs: number;
  /** What a server may ask of a client, if the policy allows it. */
  readonly questions: readonly Question[];
  /** Whether an action's `isError` result may come after some of its work. */
  readonly mayFailMidway: (action: string) => boolean;
}

export interface UpstreamCall {
  /** The server's own part of the action's name. */
  readonly prefix: string;
  readonly connection: Connection;
  readonly method: string;
  /** For `tools/call`. It names the action, which is otherwise named for the method. */
  readonly tool?: Tool;
  readonly args: object;
  /** Builds the upstream's request from the args that were checked, and from nothing else of the client's. */
  readonly paramsOf: (checked: JsonObject) => object;
  readonly confirm?: (() => Promise<unknown>) | undefined;
}

const PERMIT_KEY = "failshut/permit";
const MAX_ROUNDS = 10;

/** The only way by which a client's call reaches an upstream. */
export async function relay(options: RelayOptions, caller: Caller, call: UpstreamCall): Promise<Guarded> {
  const { audience, callTimeoutMs, mayFailMidway, warn } = options;
  const { connection, method, tool, args, paramsOf, confirm } = call;
  const action = options.prefix + call.prefix + (tool?.name ?? method);
  const asker = askerFor(options, caller, call);
  const sending: RequestOptions = {
    signal: caller.stop.signal,
    timeout: callTimeoutMs,
    resetTimeoutOnProgress: true,
    onprogress: (step) => caller.relayProgress(step),
    allowInputRequired: true,
  };
  const send = (params: object): Promise<Result> =>
    connection.send((client) => client.relay({ method, params: { ...params } }, sending, tool), asker);

  async function dispatch(checked: JsonObject, permit: string | undefined): Promise<Result> {
    const params = { ...paramsOf(checked), ...(permit && { _meta: { [PERMIT_KEY]: permit } }) };
    const value = await afterQuestions(await send(params), asker, (answers) =>
      send({ ...params, ...answers }),
    );
    if (value.isError === true) {
      const text = textIn(value);
      if (RESULT_REFUSED.test(text)) throw new Error("The MCP server refused the output of its own tool.");
      if (mayFailMidway(action)) throw new PartlyDone(text);
    }
    // A client that kept a result would use it again without a decision.
    const { ttlMs: _ttlMs, cacheScope: _cacheScope, ...uncached } = value;
    return uncached;
  }

  const result = await guarded(
    options,
    caller,
    {
      action,
      args,
      audience,
      // JSON-RPC ids start again with each connection, so they cannot name a run.
      runKey: randomUUID(),
      stop: caller.stop,
      lost: connection.lost,
      confirm,
      isFailure: (value) => value.isError === true,
      isCleanFailure: hadNoEffect,
    },
    dispatch,
  );
  if (result.status === "outcome_unknown") {
    const { error } = result.unchecked;
    const cause =
      error instanceof PartlyDone ? "the tool gave an error" : quoted((result.error as Error).message);
    warn(`${action}: outcome_unknown (${cause}), run ${result.decision.run?.id}`);
  }
  return result;
}

/** Puts a server's questions to the policy and then to the client, one after the other. */
function askerFor(options: RelayOptions, caller: Caller, { prefix, connection }: UpstreamCall): Asker {
  async function ask({ method, params }: Request, signal: AbortSignal | undefined): Promise<Result> {
    const question = options.questions.find((each) => ACTIONS[each] === method);
    const { _meta, task: _task, ...args } = params ?? {};
    if (!question || !caller.capabilities?.[question] || args.mode === "url")
      throw new ProtocolError(METHOD_NOT_FOUND, `The client does not take ${quoted(method)}.`);
    const stop = new AbortController();
    const stopWatching = abortOn([signal, caller.stop.signal], stop);
    const attempt = { action: options.prefix + prefix + method, args, stop, lost: connection.lost };
    const answer = await guarded(options, caller, { ...attempt, isCleanFailure: () => true }, (checked) =>
      caller.ask({ method, params: checked }, stop.signal, options.callTimeoutMs),
    );
    stopWatching();
    return valueOrThrow(answer);
  }
  let last: Promise<Result> | undefined;
  return {
    client: caller.server,
    ask(question, signal) {
      return (last = Promise.allSettled([last]).then(() => ask(question, signal)));
    },
  };
}

/** In the newer revision a server asks by its result. The call is sent again only to carry allowed answers. */
async function afterQuestions(
  first: Result,
  asker: Asker,
  sendAgain: (answers: object) => Promise<Result>,
): Promise<Result> {
  let result = first;
  for (let round = 0; isInputRequiredResult(result); round++) {
    const { inputRequests = {}, requestState } = result;
    const questions = Object.entries(inputRequests);
    try {
      if (questions.length === 0 || round === MAX_ROUNDS) throw new Error("It asks only to be called again.");
      const answers: [string, Result][] = [];
      for (const [key, question] of questions) answers.push([key, await asker.ask(question)]);
      result = await sendAgain({ inputResponses: Object.fromEntries(answers), requestState });
    } catch (cause) {
      // Whatever stopped this round, the server has had an earlier one.
      throw new Error(`The MCP server needed input to finish. ${(cause as Error).message}`, { cause });
    }
  }
  return result;
}

/** Parse error, invalid request, unknown method, invalid params, no such resource, sign in first: nothing was done. */
const REFUSAL_CODES = new Set([-32700, -32600, -32601, -32602, -32002, -32042]);

/** The official SDKs check a tool's result after it has run, and then answer as they do to bad arguments. */
const RESULT_REFUSED = /Invalid tools\/call result|Output validation error/;

/** Whether an error shows that the upstream did nothing. */
function hadNoEffect(error: unknown): boolean {
  if (error instanceof Undelivered) return true;
  return (
    error instanceof ProtocolError && REFUSAL_CODES.has(error.code) && !RESULT_REFUSED.test(error.message)
  );
}

function textIn({ content }: Result): string {
  const parts = Array.isArray(content) ? content.filter(isJsonObject) : [];
  return parts.flatMap(({ text }) => (typeof text === "string" ? text : [])).join("\n");
}
