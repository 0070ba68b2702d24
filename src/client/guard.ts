import { types } from "node:util";
import type { Allow, Decision } from "../protocol/decision.js";
import type { Action } from "./guard-options.js";
import { type Ending, type GuardResult, type Ran, ran, withheld } from "./guard-result.js";
import type { GuardedCall } from "./guarded-call.js";
import { type Held, HeldStream, holdError, holdValue } from "./held-result.js";
import { undecided } from "./own-decision.js";
import { unreadable } from "./request.js";

type Release<Value> =
  | { kind: "released"; released: Value }
  | { kind: "withheld"; refusal: Exclude<Decision, Allow> };

/** Runs `action` on a timely allow, and only then. */
export async function guard<Args extends object, Value, Substitute>(
  call: GuardedCall<Args, Substitute>,
  action: Action<Args, Value>,
  isFailure?: (value: Value) => boolean,
): Promise<GuardResult<Value, Substitute>> {
  const answer = await call.ask();
  const decision = call.lastLook(answer);
  if (decision.outcome !== "allow") return call.stop(decision, answer);

  const { args, context, holdsResult } = call.handOver(decision);
  let ending: Ending<Value>;
  let hold = holdValue<Value>;
  try {
    let value: Value = await action(args, context);
    // A generator's body would start whenever somebody first reads it, long after the allow has gone stale.
    if (types.isGeneratorObject(value)) ({ value, hold } = await runToEnd<Value>(value, context.signal));
    ending = endingOf(value, isFailure);
  } catch (error) {
    ending = { status: call.classify(error, decision), error };
  }
  return finish(call, decision, ending, holdsResult ? hold : undefined);
}

/** Reports how the action ended and, given `hold`, releases its value or error only once that is checked. */
export async function finish<Args extends object, Value, Substitute>(
  call: GuardedCall<Args, Substitute>,
  allow: Allow,
  ending: Ending<Value>,
  hold?: (value: Value) => Held<Value>,
): Promise<Ran<Value>> {
  const reported = call.report(ending.status, allow);
  if (hold === undefined) return reported.then(() => ran(ending, allow));
  const field = "error" in ending ? "error" : "value";
  const outcome = await release<Args, unknown, Substitute>(call, () =>
    "error" in ending ? holdError(ending.error) : hold(ending.value),
  );
  await reported;
  if (outcome.kind === "withheld") return withheld(ending.status, outcome.refusal);
  return ran({ ...ending, [field]: outcome.released }, allow);
}

async function release<Args extends object, Value, Substitute>(
  call: GuardedCall<Args, Substitute>,
  hold: () => Held<Value>,
): Promise<Release<Value>> {
  let held: Held<Value>;
  try {
    held = hold();
  } catch (error) {
    return { kind: "withheld", refusal: call.observed(unreadable(error)) };
  }
  const decision = await call.check(held.posted);
  if (decision.outcome !== "allow") return { kind: "withheld", refusal: decision };
  const replacement = decision.obligations.find((obligation) => obligation.type === "replace_result");
  if (replacement === undefined) return { kind: "released", released: held.unchanged };
  const released = held.replace(replacement.result);
  return released === undefined
    ? { kind: "withheld", refusal: call.observed(undecided("redaction_failed")) }
    : { kind: "released", released };
}

function endingOf<Value>(value: Value, isFailure?: (value: Value) => boolean): Ending<Value> {
  try {
    return { status: isFailure?.(value) === true ? "failed" : "completed", value };
  } catch (error) {
    // Not the action's error, so it cannot show that the action had no effect.
    return { status: "outcome_unknown", error };
  }
}

async function runToEnd<Value>(
  generator: Generator | AsyncGenerator,
  signal: AbortSignal,
): Promise<{ value: Value; hold: () => Held<Value> }> {
  const chunks: unknown[] = [];
  for await (const chunk of generator) {
    signal.throwIfAborted();
    chunks.push(chunk);
  }
  const replay = (released: unknown[]): Value =>
    (Symbol.asyncIterator in generator ? replayAsync(released) : released.values()) as Value;
  const hold = (): Held<Value> => {
    const stream = new HeldStream();
    for (const chunk of chunks) stream.add(chunk);
    const { posted, unchanged, replace } = stream.hold();
    return {
      posted,
      unchanged: replay(unchanged),
      replace(replacement) {
        const released = replace(replacement);
        return released && replay(released);
      },
    };
  };
  return { value: replay(chunks), hold };
}

async function* replayAsync(chunks: unknown[]): AsyncGenerator {
  yield* chunks;
}
