import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { exportJWK, generateKeyPair } from "jose";
import Provider from "oidc-provider";
import { onTestFinished } from "vitest";

const LOGIN_PAGE =
  '<!doctype html><form method="post"><label>Name <input name="name"></label><button>Continue</button><button name="cancel">Cancel</button></form>';

/** A real OpenID provider at `issuer`, for one test, with the client `console`. Like Entra, it keeps a person's id in `oid`. */
export async function startProvider(
  issuer: string,
  { redirectUri, secret, groups }: { redirectUri: string; secret?: string; groups: Record<string, string[]> },
) {
  const { privateKey } = await generateKeyPair("RS256", { extractable: true });
  const provider = new Provider(issuer, {
    clients: [
      {
        client_id: "console",
        redirect_uris: [redirectUri],
        ...(secret ? { client_secret: secret } : { token_endpoint_auth_method: "none" }),
      },
    ],
    jwks: { keys: [await exportJWK(privateKey)] },
    cookies: { keys: ["for-tests"] },
    claims: { openid: ["sub", "oid"], groups: ["groups"] },
    conformIdTokenClaims: false,
    pkce: { required: () => true },
    // Its own pages load a font from elsewhere.
    features: { devInteractions: { enabled: false } },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount(_context, sub: string) {
      const oid = sub.replace("pairwise-", "");
      return { accountId: sub, claims: () => ({ sub, oid, groups: groups[oid] }) };
    },
  });

  async function interact(request, response) {
    if (request.method === "GET")
      return response.writeHead(200, { "content-type": "text/html" }).end(LOGIN_PAGE);
    const form = new URLSearchParams(await text(request));
    if (form.has("cancel"))
      return provider.interactionFinished(request, response, { error: "access_denied" });
    const accountId = `pairwise-${form.get("name")}`;
    const grant = new provider.Grant({ accountId, clientId: "console" });
    grant.addOIDCScope("openid groups");
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  }

  const serve = provider.callback();
  const server = createServer(
    (request, response) =>
      void (request.url?.startsWith("/interaction/") ? interact : serve)(request, response),
  );
  const { port, hostname } = new URL(issuer);
  await once(server.listen(Number(port), hostname), "listening");
  onTestFinished(() => server.close().closeAllConnections());
}
