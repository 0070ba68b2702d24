import { types } from "node:util";
import type { Allow } from "../protocol/decision.js";
import type { StreamAction } from "./guard-options.js";
import { type Ending, type GuardResult, type Ran, ran, withheld } from "./guard-result.js";
import { finish } from "./guard.js";
import type { GuardedCall } from "./guarded-call.js";
import { HeldStream } from "./held-result.js";
import { unreadable } from "./request.js";

interface ChunkStep<Chunk> {
  status: "chunk";
  chunk: Chunk;
}

/** Yields the chunks that may be seen, and returns how the call ended. */
export async function* guardStream<Args extends object, Chunk, Substitute>(
  call: GuardedCall<Args, Substitute>,
  action: StreamAction<Args, Chunk>,
): AsyncGenerator<ChunkStep<Chunk>, GuardResult<undefined, Substitute>> {
  const answer = await call.ask();
  const decision = call.lastLook(answer);
  if (decision.outcome !== "allow") return call.stop(decision, answer);

  const { args, context, holdsResult } = call.handOver(decision);
  async function* chunks(): AsyncGenerator<Chunk> {
    const source = action(args, context);
    // Awaiting a generator would let other code run between the look at the clock and its first line.
    for await (const chunk of types.isGeneratorObject(source) ? (source as Iterable<Chunk>) : await source) {
      context.signal.throwIfAborted();
      yield chunk;
    }
  }
  return yield* (holdsResult ? holdBack : passOn)(call, decision, chunks());
}

async function* passOn<Args extends object, Chunk, Substitute>(
  call: GuardedCall<Args, Substitute>,
  allow: Allow,
  chunks: AsyncIterable<Chunk>,
): AsyncGenerator<ChunkStep<Chunk>, Ran<undefined>> {
  let ending: Ending<undefined> = { status: "completed", value: undefined };
  let withReader = false;
  try {
    for await (const chunk of chunks) {
      withReader = true;
      yield { status: "chunk", chunk };
      withReader = false;
    }
  } catch (error) {
    ending = { status: withReader ? "outcome_unknown" : call.classify(error, allow), error };
  } finally {
    // If the reader left in the middle, nobody knows how far the action got.
    await call.report(withReader ? "outcome_unknown" : ending.status, allow);
  }
  return ran(ending, allow);
}

async function* holdBack<Args extends object, Chunk, Substitute>(
  call: GuardedCall<Args, Substitute>,
  allow: Allow,
  chunks: AsyncIterable<Chunk>,
): AsyncGenerator<ChunkStep<Chunk>, Ran<undefined>> {
  const stream = new HeldStream<Chunk>();
  let ending: Ending<Chunk[]> = { status: "completed", value: [] };
  try {
    for await (const chunk of chunks) {
      try {
        stream.add(chunk);
      } catch (error) {
        await call.report("outcome_unknown", allow);
        return withheld("outcome_unknown", call.observed(unreadable(error)));
      }
    }
  } catch (error) {
    ending = { status: call.classify(error, allow), error };
  }
  const result = await finish(call, allow, ending, () => stream.hold());
  if (result.status !== "completed") return result as Ran<never>;
  for (const chunk of result.value) yield { status: "chunk", chunk };
  return { ...result, value: undefined };
}
