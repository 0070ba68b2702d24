import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject } from "node:crypto";
import { readFile } from "node:fs/promises";
import { calculateJwkThumbprint, SignJWT } from "jose";
import { DEFAULT_VALID_FOR_MS } from "../protocol/constants.js";
import { PERMIT_ALGORITHM, PERMIT_TYPE, type PermitClaims } from "../protocol/permit.js";
import { printable } from "../protocol/printable.js";
import type { KeySet } from "../protocol/service.js";

const POLL_MS = 1000;
const PEM_START = "-----BEGIN ";

export interface Signer {
  sign(claims: Omit<PermitClaims, "iss">): Promise<string>;
}

export interface PermitKeyOptions {
  readonly files: readonly string[];
  readonly issuer: string | undefined;
  /** Hears of each change to the files, with the cause if it did not load. */
  readonly onReload: (cause: string | undefined) => void;
}

interface Key {
  readonly secret: KeyObject;
  readonly published: KeySet["keys"][number];
}

/** The first one signs. */
type Keys = readonly [Key, ...Key[]];

/** The keys that sign permits, which follow their files. A broken file leaves the last good keys in force. */
export class PermitKeys implements Signer {
  readonly #options: PermitKeyOptions;
  readonly #timer: NodeJS.Timeout;
  #keys: Keys;
  /** Keys that no longer sign, while a permit of theirs may be on its way. */
  #retired: { key: Key; until: number }[] = [];
  /** The ids of the keys in the files, or why those did not load. */
  #seen: string;

  /** A rejection names the file at fault, and never quotes it. */
  static async open(options: PermitKeyOptions): Promise<PermitKeys> {
    return new PermitKeys(await readKeys(options.files), options);
  }

  private constructor(keys: Keys, options: PermitKeyOptions) {
    this.#options = options;
    this.#keys = keys;
    this.#seen = idsOf(keys);
    this.#timer = setInterval(() => void this.#reload(), POLL_MS).unref();
  }

  /** The public keys, with the one that signs first. */
  get keySet(): KeySet {
    const keys = [...this.#keys, ...this.#stillRetired().map(({ key }) => key)];
    return { keys: [...new Map(keys.map(({ published }) => [published.kid, { ...published }])).values()] };
  }

  sign(claims: Omit<PermitClaims, "iss">): Promise<string> {
    return signWith(this.#keys[0], claims, this.#options.issuer);
  }

  close(): void {
    clearInterval(this.#timer);
  }

  async #reload(): Promise<void> {
    const read = await readKeys(this.#options.files).catch((error: Error) => error.message);
    const seen = typeof read === "string" ? read : idsOf(read);
    if (seen === this.#seen) return;
    this.#seen = seen;
    if (typeof read === "string") return this.#options.onReload(read);
    const until = performance.now() + DEFAULT_VALID_FOR_MS;
    this.#retired = [...this.#stillRetired(), { key: this.#keys[0], until }];
    this.#keys = read;
    this.#options.onReload(undefined);
  }

  #stillRetired(): { key: Key; until: number }[] {
    return this.#retired.filter(({ until }) => performance.now() < until);
  }
}

/** For policy tests and `failshut decide --policies`. Its key is published nowhere, so no tool accepts its permits. */
export const THROWAWAY_SIGNER: Signer = {
  sign: async (claims) => signWith(await keyOf(generateKeyPairSync("ed25519").privateKey), claims),
};

function signWith(key: Key, claims: Omit<PermitClaims, "iss">, iss = "failshut"): Promise<string> {
  return new SignJWT({ iss, ...claims })
    .setProtectedHeader({ alg: PERMIT_ALGORITHM, typ: PERMIT_TYPE, kid: key.published.kid })
    .sign(key.secret);
}

function idsOf(keys: Keys): string {
  return keys.map(({ published }) => published.kid).join();
}

async function readKeys(files: readonly string[]): Promise<Keys> {
  const secrets: KeyObject[] = [];
  for (const file of files) secrets.push(...(await readSecrets(file)));
  const [first, ...rest] = await Promise.all(secrets.map(keyOf));
  if (first === undefined) throw new Error("--permit-key names no file.");
  return [first, ...rest];
}

/** A file may hold several keys, so that one write can rotate them. */
async function readSecrets(file: string): Promise<KeyObject[]> {
  if (file === "") throw new Error("--permit-key is empty.");
  if (file.includes(PEM_START)) throw new Error("--permit-key takes the name of a file, not the key itself.");
  const flag = `--permit-key ${printable(file)}`;
  const text = await readFile(file, "utf8").catch((error: NodeJS.ErrnoException) => {
    throw new Error(`${flag} cannot be read: ${error.code}.`, { cause: error });
  });
  const help = "`openssl genpkey -algorithm ed25519` makes one.";
  const [, ...blocks] = text.split(PEM_START);
  if (blocks.length === 0) throw new Error(`${flag} holds no PEM key. ${help}`);
  return blocks.map((block) => {
    const secret = parseSecret(PEM_START + block);
    if (secret === undefined)
      throw new Error(
        `${flag} holds something that is not a whole private key without a passphrase. ${help}`,
      );
    if (secret.asymmetricKeyType !== "ed25519")
      throw new Error(`${flag} holds a key of type ${secret.asymmetricKeyType}, not Ed25519. ${help}`);
    return secret;
  });
}

function parseSecret(pem: string): KeyObject | undefined {
  try {
    return createPrivateKey(pem);
  } catch {
    return undefined;
  }
}

async function keyOf(secret: KeyObject): Promise<Key> {
  const x = createPublicKey(secret).export({ format: "jwk" }).x as string;
  const jwk = { kty: "OKP", crv: "Ed25519", x };
  const kid = await calculateJwkThumbprint(jwk);
  return { secret, published: { ...jwk, kid, alg: PERMIT_ALGORITHM, use: "sig" } };
}
