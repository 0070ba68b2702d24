// What a company would have already: an identity provider, and a running failshut.
import { spawn } from "node:child_process";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import Fastify from "fastify";
import { SignJWT } from "jose";

const USER_AUDIENCE = "support-agent";

export const newKeys = () => generateKeyPairSync("ed25519");

export async function startIssuer() {
  const { publicKey, privateKey } = newKeys();
  const app = Fastify({ forceCloseConnections: true });
  app.get("/.well-known/openid-configuration", () => ({ issuer: url, jwks_uri: `${url}/keys` }));
  app.get("/keys", () => ({ keys: [publicKey.export({ format: "jwk" })] }));
  const url = await app.listen({ host: "127.0.0.1", port: 0 });
  const tokenFor = (sub, key = privateKey) =>
    new SignJWT({ iss: url, aud: USER_AUDIENCE, sub })
      .setProtectedHeader({ alg: "EdDSA" })
      .setExpirationTime("10m")
      .sign(key);
  return { url, tokenFor, stop: () => app.close() };
}

/** Serves a copy of the policy whose lookup goes to `ordersUrl`. */
export async function startGate({ ordersUrl, issuerUrl }) {
  const folder = mkdtempSync(join(tmpdir(), "failshut-refunds-"));
  const policy = readFileSync(new URL("policy/refunds.yaml", import.meta.url), "utf8");
  mkdirSync(join(folder, "policies"));
  writeFileSync(join(folder, "policies/refunds.yaml"), policy.replace("http://127.0.0.1:7482", ordersUrl));
  writeFileSync(join(folder, "permit.pem"), newKeys().privateKey.export({ type: "pkcs8", format: "pem" }));

  const main = fileURLToPath(new URL("dist/cli/main.js", import.meta.resolve("failshut/package.json")));
  const users = ["--user-issuer", issuerUrl, "--user-audience", USER_AUDIENCE];
  const adminToken = randomUUID();
  const child = spawn(
    process.execPath,
    [main, "serve", "--port", "0", "--permit-key", "permit.pem", ...users],
    {
      cwd: folder,
      // Nothing else, so that your own FAILSHUT_* settings stay out of it.
      env: { FAILSHUT_ADMIN_TOKEN: adminToken },
    },
  );
  const closed = once(child, "close").then(() => rmSync(folder, { recursive: true, force: true }));
  const url = await new Promise((resolve, reject) => {
    let output = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (text) => {
        const listening = /listening on (\S+)\n/.exec((output += text));
        if (listening) resolve(listening[1]);
      });
    }
    child.on("close", () => reject(new Error(`The service did not start.\n${output}`)));
  });
  return { url, adminToken, stop: () => (child.kill(), closed) };
}
