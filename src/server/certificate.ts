import { createPrivateKey, X509Certificate } from "node:crypto";
import { readFile } from "node:fs/promises";
import type { Server } from "node:https";
import { createSecureContext } from "node:tls";
import type { Certificate } from "../http/app.js";
import type { Log } from "./log.js";
import type { Metrics } from "./metrics/index.js";
import type { Settings } from "./settings.js";

const POLL_MS = 1000;

type Files = Pick<Settings, "tlsCert" | "tlsKey">;

export interface ListenerCertificate {
  readonly files: Files;
  readonly pem: Certificate;
  readonly expiresAt: number;
}

/** The listener's certificate, if it is to have one. A rejection names the file at fault, and never quotes it. */
export async function readCertificate(files: Files): Promise<ListenerCertificate | undefined> {
  const { tlsCert, tlsKey } = files;
  if (tlsCert === undefined || tlsKey === undefined) return undefined;
  const [cert, leaf] = await read(
    "--tls-cert",
    tlsCert,
    "a PEM certificate",
    (text) => new X509Certificate(text),
  );
  const [key, secret] = await read("--tls-key", tlsKey, "a PEM key without a passphrase", createPrivateKey);
  // OpenSSL accepts a key of another type than the certificate's, and then fails every handshake.
  if (!leaf.checkPrivateKey(secret)) {
    throw new Error(`--tls-key ${tlsKey} is not the key of the first certificate in ${tlsCert}.`);
  }
  try {
    createSecureContext({ cert, key });
  } catch (error) {
    throw new Error(`--tls-cert ${tlsCert} cannot be used: ${(error as Error).message}.`, { cause: error });
  }
  return { files, pem: { cert, key }, expiresAt: Date.parse(leaf.validTo) };
}

/** Gives new connections a renewed certificate, until the timer is cleared. A broken one leaves the last in force. */
export function followCertificate(
  { files, pem: first }: ListenerCertificate,
  server: Server,
  log: Log,
  metrics: Metrics,
): NodeJS.Timeout {
  /** The certificate's text, or why it did not load. */
  let seen = first.cert;

  function apply(renewed: ListenerCertificate | undefined): void {
    if (renewed === undefined || renewed.pem.cert === seen) return;
    server.setSecureContext(renewed.pem);
    seen = renewed.pem.cert;
    metrics.certificateExpiresAt = renewed.expiresAt;
    metrics.reloaded("certificate", true);
    log.info({}, "The certificate was reloaded.");
  }

  function refuse({ message: cause }: Error): void {
    if (cause === seen) return;
    seen = cause;
    metrics.reloaded("certificate", false);
    log.error({ cause }, "The certificate did not load. The last good one stays in force.");
  }

  return setInterval(() => void readCertificate(files).then(apply).catch(refuse), POLL_MS).unref();
}

async function read<T>(
  flag: string,
  file: string,
  expected: string,
  parse: (text: string) => T,
): Promise<[text: string, parsed: T]> {
  const text = await readFile(file, "utf8").catch((error: NodeJS.ErrnoException) => {
    throw new Error(`${flag} ${file} cannot be read: ${error.code}.`, { cause: error });
  });
  try {
    return [text, parse(text)];
  } catch (error) {
    throw new Error(`${flag} ${file} does not hold ${expected}.`, { cause: error });
  }
}
