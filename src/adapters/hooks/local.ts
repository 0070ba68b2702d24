// Loading a policy takes far longer than a hook may, so a process keeps it loaded. The first call starts it. It
// listens on a socket in a folder that only the user can open, and takes one line of JSON on each connection.
import { spawn } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { dirname, join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { Answer, HookRequest } from "./judge.js";

export interface LocalFolders {
  readonly policies: string;
  readonly state: string;
}

export type Question = { kind: "judge"; id: string; request: HookRequest } | { kind: "stop" };

const RETRY_MS = 25;
const STOP_MS = 5000;

/** A file of this package. The hook is bundled, so this code's own depth in `dist` varies. */
export function packageFile(path: string): string {
  const here = dirname(fileURLToPath(import.meta.url));
  return join(here, here.endsWith("cli") ? "../.." : "../../..", path);
}

/** The local engine's answer. It waits for as long as the hook lives. */
export async function askLocally(
  folders: LocalFolders,
  request: HookRequest,
  timeoutMs: number,
): Promise<Answer> {
  const program = packageFile("dist/cli/agents/local-process.js");
  const args = [program, resolve(folders.policies), resolve(folders.state), String(timeoutMs)];
  // A process of another build, or for another policy, is never asked.
  const { ino, ctimeMs } = statSync(program);
  const build = createHash("sha256")
    .update(JSON.stringify([args, ino, ctimeMs]))
    .digest("hex")
    .slice(0, 12);
  enterSockets(folders.state);

  const id = randomUUID();
  let ended: Error | undefined;
  for (let started = false; ended === undefined; await sleep(RETRY_MS)) {
    for (const name of readdirSync(".").filter((each) => each.startsWith(build))) {
      const socket = await open(name);
      const reply = socket && (await exchange(socket, { kind: "judge", id, request }));
      if (!reply) continue;
      const { id: echoed, answer } = JSON.parse(reply) as { id: string; answer: Answer };
      if (echoed !== id) throw new Error("The local process answered another question.");
      return answer;
    }
    if (started) continue;
    started = true;
    spawn(process.execPath, [...args, build], { detached: true, stdio: "ignore" })
      .on("error", (error) => (ended = error))
      .on("exit", () => (ended = new Error("The local process did not start.")));
  }
  throw ended;
}

/** Ends every local process, and waits until they are gone. */
export async function stopLocally(state: string): Promise<void> {
  const before = process.cwd();
  enterSockets(state);
  for (const name of readdirSync(".")) {
    const socket = await open(name);
    if (socket === undefined) continue;
    // The connection shows that the process in the name is still that one.
    const stuck = setTimeout(() => process.kill(Number(name.split("-")[1]), "SIGKILL"), STOP_MS);
    await exchange(socket, { kind: "stop" });
    clearTimeout(stuck);
    rmSync(name, { force: true });
  }
  process.chdir(before);
}

// A socket's path may have only about 100 bytes, so it is named from its own folder.
function enterSockets(state: string): void {
  const folder = join(state, "sockets");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const { uid, mode } = statSync(folder);
  if (uid !== process.getuid?.() || mode & 0o022)
    throw new Error(`Others can write to ${folder}. Remove it.`);
  process.chdir(folder);
}

/** Undefined if nothing listens. What a killed process left behind is removed. */
function open(name: string): Promise<Socket | undefined> {
  return new Promise((settle) => {
    const socket = connect({ path: name }, () => settle(socket));
    socket.on("error", ({ code }: NodeJS.ErrnoException) => {
      if (code === "ECONNREFUSED") rmSync(name, { force: true });
      settle(undefined);
    });
  });
}

/** Empty if the process went away without an answer. */
function exchange(socket: Socket, question: Question): Promise<string> {
  socket.write(`${JSON.stringify(question)}\n`);
  return text(socket).catch(() => "");
}
