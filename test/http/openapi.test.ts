import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { MemoryStore } from "../../src/state/store/memory-store.js";
import { startIssuer } from "../support/oidc.js";
import { ask } from "../support/requests.js";
import { startService } from "../support/service.js";

const document = parse(readFileSync("openapi.yaml", "utf8"));
const operations = Object.entries<any>(document.paths).flatMap(([path, methods]) =>
  Object.entries<any>(methods).map(([method, { responses }]) => ({ route: `${method} ${path}`, responses })),
);

const policy = `
failshut: 1
checks: {cards: {kind: pii}}
emergencies: {freeze: {roles: [admin], actions: [pay], maxDuration: 1h}}
actions:
  pay: {}
  http.request: {args: {type: object, additionalProperties: true}}
  note: {args: {properties: {text: {type: string}}}}
  wire: {args: {properties: {to: {type: string}}}}
rules:
  - {id: all, effect: allow, actions: ["*"]}
  - {id: review, effect: require_approval, actions: [wire]}
  - {id: frozen, effect: deny, actions: [pay], when: 'emergency("freeze")'}
  - {id: strip, effect: redact, actions: [note], redact: [cards]}
  - {id: strip-results, effect: redact, phase: result, actions: [note], redact: [cards]}
`;

test("openapi.yaml passes Redocly's recommended rules", async () => {
  const env = { ...process.env, REDOCLY_TELEMETRY: "off", REDOCLY_SUPPRESS_UPDATE_NOTICE: "true" };
  const lint = ["node_modules/@redocly/cli/bin/cli.js", "lint", "openapi.yaml", "--format=json"];
  const { stdout } = await promisify(execFile)(process.execPath, lint, { env });
  expect(JSON.parse(stdout).problems).toEqual([]);
});

/** Only a store that names its server can be held. */
class ServerStore extends MemoryStore {
  override async read(keys: readonly string[], deadline: number) {
    return { ...(await super.read(keys, deadline)), server: "one" };
  }
}

test("real replies of every route, granted and refused, are as openapi.yaml says", async () => {
  const credentials = { admin: ["admin", "reviewer", "monitor"], bot: ["caller"] };
  const issuer = await startIssuer("RS256");
  onTestFinished(() => issuer.close());
  const signedIn = {
    token_type: "bearer",
    access_token: "unused",
    id_token: await issuer.sign({ sub: "ann", iat: 1, nonce: "n" }),
  };
  const endpoints = { issuer: issuer.url, authorization_endpoint: issuer.url, token_endpoint: issuer.url };
  issuer.misbehave(({ method }, response) =>
    response
      .writeHead(200, { "content-type": "application/json" })
      .end(JSON.stringify(method === "GET" ? endpoints : signedIn)),
  );
  const service = await startService({
    oidcIssuer: issuer.url,
    oidcClientId: "failshut",
    policies: "store",
    credentials,
    adapt: (resources) => ({ ...resources, store: new ServerStore() }),
  });
  const ajv = new Ajv2020({ strict: false });
  addFormats(ajv);
  const schemas = new Map<string, object>();
  const seen = new Set<string>();

  async function call(route: string, { id = "", body = {}, as = "admin", query = "", headers = {} } = {}) {
    const [method, path] = route.split(" ") as [string, string];
    const url = path.replace(/\{\w+\}/, id) + query;
    const reply = await (method === "get"
      ? service.get(url, { as, headers })
      : service.post(url, body, { as }));
    const { responses } = operations.find((operation) => operation.route === route)!;
    const { content } = responses[reply.status] ?? responses[`${String(reply.status)[0]}XX`];
    const { schema } = content[reply.headers.get("content-type")!.split(";")[0]!];
    // Ajv compiles each new object, so equal schemas share one.
    const key = JSON.stringify(schema);
    if (!schemas.has(key)) schemas.set(key, { ...schema, components: document.components });
    ajv.validate(schemas.get(key)!, reply.json ?? reply.text);
    expect(ajv.errors, `${route}: ${reply.text}`).toBeNull();
    if (reply.status === 200) seen.add(route);
    return reply.json;
  }
  const decide = (body: object, route = "post /decide") => call(route, { body, as: "bot" });
  const publish = async (text: string) =>
    (await call("post /policies", { body: { files: [{ path: "policy.yaml", text }] } })).version;

  await decide(ask("pay"));
  const [first, second] = [await publish(policy), await publish(policy.replace("id: all", "id: any"))];
  for (const id of [first, second]) await call("post /policies/{version}/activate", { id });
  await call("post /policies/rollback");
  await call("post /policies/{version}/shadow", { id: second });
  await call("get /policies/{version}/diff", { id: second });
  await call("get /policies/{version}", { id: second });
  await call("post /policies/unshadow");
  await call("post /policies/{version}/delete", { id: second });

  const note = ask("note", { text: "a@acme.example" }, { accepts: ["replace_args", "check_result"] });
  const pay = ask("pay", {}, { runKey: "k" });
  await decide({ requests: [note, ask("unknown"), ask("wire"), {}] }, "post /decide/batch");
  await decide({ ...note, result: "b@acme.example" }, "post /decide/result");
  await call("post /explain", { body: ask("wire") });
  const { run } = await decide({ ...pay, requestId: "first" });
  await decide(pay);
  await decide({ requestId: "first", status: "outcome_unknown" }, "post /runs/report");
  await call("get /runs/{id}", { id: run.id });
  await call("post /runs/{id}/resolve", { id: run.id, body: { status: "failed" } });

  for (const votes of [["approve", "revoke"], ["cancel"], ["reject"]]) {
    const { id } = (await decide(ask("wire"))).approval;
    for (const as of ["admin", "bot"]) await call("get /approvals/{id}", { id, as });
    for (const vote of votes) await call(`post /approvals/{id}/${vote}`, { id });
  }
  await call("post /emergencies/{name}/start", { id: "freeze", body: { reason: "Drill" } });
  await call("post /emergencies/{name}/end", { id: "freeze" });
  await call("post /store/hold", { body: { reason: "Drill" } });
  await call("post /store/resume");
  await call("post /store/recover", { body: { stamp: "0".repeat(40), reason: "Drill" } });

  const redirectUri = `${service.url}/console`;
  const { checks } = await call("post /sign-in/start", { body: { redirectUri } });
  await call("post /sign-in/finish", {
    body: { url: `${redirectUri}?code=c&state=${checks.state}`, checks: { ...checks, nonce: "n" } },
  });

  const forwarded = { "x-forwarded-method": "GET", "x-forwarded-host": "shop", "x-forwarded-uri": "/" };
  await call("get /forward-auth", { as: "bot", headers: { ...forwarded, "failshut-subject": "bot" } });

  const evaluation = {
    subject: { type: "agent", id: "bot" },
    action: { name: "pay" },
    resource: { type: "t", id: "1" },
  };
  await decide(evaluation, "post /access/v1/evaluation");
  await decide(
    { ...evaluation, evaluations: [{}, { action: { name: "wire" } }] },
    "post /access/v1/evaluations",
  );

  for (const { route } of operations) {
    for (const as of ["admin", "bot", "stranger"]) await call(route, { id: "unknown", as });
  }
  expect(operations.map(({ route }) => route).filter((route) => !seen.has(route))).toEqual([]);
});
