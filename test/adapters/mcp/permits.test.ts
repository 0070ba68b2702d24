import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openVerifier } from "../../permit/shop.js";
import { keyFile } from "../../support/permits.js";
import { scratchFolder } from "../../support/scratch.js";
import { startService } from "../../support/service.js";
import { connectClient, gatewayArgs, recordedIn, SCRIPTED_POLICY, SCRIPTED_SERVER } from "./rig.js";

test("with --audience the server gets a permit with each call, and never the client's own", async () => {
  const { url } = await startService({ policy: SCRIPTED_POLICY, permitKey: keyFile() });
  const record = join(scratchFolder(), "record");
  const server = [process.execPath, SCRIPTED_SERVER, record, "stdio", "new"];
  const { client } = await connectClient(
    "2025-11-25",
    gatewayArgs(url, "--audience", "notes", "--", ...server),
  );
  onTestFinished(() => client.close());
  const { verify } = openVerifier({ url, audience: "notes" });
  const latest = () => recordedIn(record).at(-1).params;

  const _meta = { "failshut/permit": "mine" };
  await client.callTool({ name: "note", arguments: { text: "for kim@acme.example" }, _meta });
  const call = { action: "note", args: latest().arguments };
  expect(await verify(latest()._meta["failshut/permit"], call)).toMatchObject({ sub: "mcp-client" });

  await client.readResource({ uri: "note://public" });
  const read = { action: "resources/read", args: { uri: latest().uri } };
  expect(await verify(latest()._meta["failshut/permit"], read)).toMatchObject({ aud: "notes" });
});
