import { generateKeyPairSync } from "node:crypto";
import { join } from "node:path";
import { scratchFolder } from "./scratch.js";

export const newKey = () =>
  generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }) as string;

/** A file for `--permit-key`, removed when the current test ends. */
export const keyFile = (text: string | Uint8Array = newKey()) =>
  join(scratchFolder({ "permit.pem": text }), "permit.pem");
