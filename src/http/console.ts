import { readFile } from "node:fs/promises";
import type { FastifyInstance } from "fastify";

const BUILT = new URL("../../dist/console/", import.meta.url);

const FILES = [
  { path: "/console", name: "index.html", type: "text/html" },
  { path: "/console/main.js", name: "main.js", type: "text/javascript" },
  { path: "/console/styles.css", name: "styles.css", type: "text/css" },
  { path: "/console/icon.svg", name: "icon.svg", type: "image/svg+xml" },
];

const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // With no policy allowed, the browser refuses to turn any string into markup or script.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");

const HEADERS = {
  "content-security-policy": CONTENT_SECURITY_POLICY,
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
  "cache-control": "no-cache",
};

/** The page is public, because it holds no data. It gets that from the API, with its user's token. */
export function addConsole(app: FastifyInstance, prefix: string): void {
  const options = { config: { access: "public" } } as const;
  for (const { path, name, type } of FILES) {
    app.get(prefix + path, options, async (_request, reply) => {
      const content = await readFile(new URL(name, BUILT));
      return reply.headers(HEADERS).type(`${type}; charset=utf-8`).send(content);
    });
  }
  // The page's links are relative, so it must have one address.
  app.get(`${prefix}/console/`, options, (_request, reply) => reply.redirect("../console"));
}
