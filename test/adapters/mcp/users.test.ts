import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { MAIN } from "../../support/command.js";
import { startIssuer } from "../../support/oidc.js";
import { scratchFolder } from "../../support/scratch.js";
import { startService } from "../../support/service.js";
import {
  connectClient,
  gatewayArgs,
  recordedIn,
  SCRIPTED_POLICY,
  SCRIPTED_SERVER,
  startProgram,
  statusOf,
} from "./rig.js";

async function start(...flags: string[]) {
  const issuer = await startIssuer();
  onTestFinished(() => issuer.close());
  const policy = `${SCRIPTED_POLICY}  - { id: not-bob, effect: deny, actions: [note], when: user.id == "bob" }`;
  const { url } = await startService({ policy, userIssuer: issuer.url, userAudience: "failshut" });
  const record = join(scratchFolder(), "record");
  const args = gatewayArgs(url, ...flags, "--", process.execPath, SCRIPTED_SERVER, record, "stdio", "both");
  return {
    args,
    tokenFor: (sub: string) => issuer.sign({ sub }),
    recorded: () => JSON.stringify(recordedIn(record)),
  };
}

test("the gateway reads the user's token from a file for each call", async () => {
  const file = join(scratchFolder(), "token");
  const { args, tokenFor, recorded } = await start("--user-token-file", file);
  const { client, call } = await connectClient("2025-11-25", args);
  onTestFinished(() => client.close());
  for (const user of ["ann", "bob"]) {
    writeFileSync(file, `${await tokenFor(user)}\r\n`);
    await call("note", { text: `from-${user}` });
  }
  rmSync(file);
  expect(statusOf(await call("echo", { text: "from-no-one" }))).toBe("indeterminate");
  expect(recorded().match(/from-[\w-]+|eyJ/g)).toEqual(["from-ann"]);
});

test("each client over HTTP sends its own, which the server does not get", async () => {
  const { args, tokenFor, recorded } = await start("--listen", "0");
  const gateway = startProgram([MAIN, ...args]);
  onTestFinished(() => gateway.stop());
  for (const revision of ["2025-11-25", "2026-07-28"] as const) {
    for (const user of ["ann", "bob"]) {
      const headers = { "failshut-user-token": await tokenFor(user) };
      const { client, call } = await connectClient(revision, await gateway.url(), { headers });
      await call("note", { text: `from-${user}` });
      await client.close();
    }
  }
  expect(recorded().match(/from-\w+|eyJ/g)).toEqual(["from-ann", "from-ann"]);
});
