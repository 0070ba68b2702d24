// The process that decides for a local install. The hook starts it in the folder of sockets.
import { existsSync, renameSync, rmSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { type Answer, type HookRequest, judge } from "../../adapters/hooks/judge.js";
import { packageFile, type Question } from "../../adapters/hooks/local.js";
import { folderSignature } from "../../catalog/folder.js";
import { createEngine, type EmbeddedEngine } from "../../engine/index.js";
import { MINUTE, SECOND } from "../../protocol/duration.js";
import { faultInPack } from "./pack.js";

const IDLE_MS = 30 * MINUTE;

const [policies, state, timeoutMs, build] = process.argv.slice(2) as [string, string, string, string];
const name = `${build}-${process.pid}`;
const socketFile = resolve(name);

let loaded: { signature: string; engine: EmbeddedEngine } | undefined;
let turn: Promise<unknown> = Promise.resolve();
let stopping: Promise<never> | undefined;

/** A server keeps its last good policy. Here a call is judged by the folder as it is now, or not at all. */
async function currentEngine(): Promise<EmbeddedEngine> {
  const fault = faultInPack(policies);
  if (fault) throw new Error(fault);
  const signature = await folderSignature(policies);
  if (loaded?.signature === signature) return loaded.engine;
  await loaded?.engine.close();
  loaded = undefined;
  const engine = await createEngine({
    policies,
    floor: packageFile("policies/floor"),
    audit: join(state, "audit"),
    auditFileMb: 8,
    auditKeepFiles: 200,
    timeoutMs: Number(timeoutMs),
  }).catch((cause: unknown) => {
    throw new Error("The local policy does not load, or its trail cannot be written.", { cause });
  });
  loaded = { signature, engine };
  return engine;
}

async function answerTo(request: HookRequest): Promise<Answer> {
  try {
    return await judge(await currentEngine(), request);
  } catch (error) {
    return {
      kind: "undecided",
      message: `The action could not be checked and did not run. ${(error as Error).message}`,
    };
  }
}

function serve(socket: Socket): void {
  idle.refresh();
  const lines = createInterface(socket.on("error", () => {})).on("error", () => {});
  lines.once("line", (line) => {
    const question = JSON.parse(line) as Question;
    if (question.kind === "stop") return stop();
    // One at a time, so that no engine is closed under a call.
    turn = turn.then(async () =>
      socket.end(JSON.stringify({ id: question.id, answer: await answerTo(question.request) })),
    );
  });
}

function stop(): void {
  server.close();
  rmSync(socketFile, { force: true });
  stopping ??= turn.then(() => loaded?.engine.close()).then(() => process.exit(0));
}

// A hook removes a socket that refuses it, so this one gets its name only once it listens.
const server = createServer(serve).listen({ path: `starting-${process.pid}` }, () =>
  renameSync(`starting-${process.pid}`, name),
);
const idle = setTimeout(stop, IDLE_MS);
// Without its socket, nothing can ask or stop it.
server.once("listening", () => setInterval(() => existsSync(socketFile) || stop(), SECOND));
process.on("SIGTERM", stop);
