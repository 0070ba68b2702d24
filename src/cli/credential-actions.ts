import { text } from "node:stream/consumers";
import type { Command } from "commander";
import {
  addCredential,
  type Entry,
  formatEntry,
  readCredentialsText,
  removeCredential,
} from "../identity/credentials-file.js";
import {
  type Credential,
  EXPIRY_FORMS,
  isName,
  NAME_RULE,
  parseCredentials,
  parseExpiry,
} from "../identity/credentials.js";
import { checkToken, newToken, ROLES } from "../identity/principal.js";
import { sha256 } from "../protocol/digest.js";
import { parseDuration } from "../protocol/duration.js";
import { printable, quoted } from "../protocol/printable.js";
import { printJson, printTable } from "./output.js";

export interface CreateFlags {
  readonly role: string[];
  readonly subject?: string[];
  readonly expires?: string;
  readonly credentials?: string;
  readonly json?: boolean;
}

export interface FileFlags {
  readonly credentials: string;
  readonly json?: boolean;
}

const END_OF_TIME = Date.UTC(10_000, 0);

export async function create(id: string, flags: CreateFlags, command: Command): Promise<void> {
  const { credentials: file, subject: subjects } = flags;
  const roles = [...new Set(flags.role.flatMap((role) => role.split(",").map((name) => name.trim())))];
  const badName = [id, ...roles, ...(subjects ?? [])].find((name) => !isName(name));
  if (badName !== undefined) command.error(`error: ${quoted(badName)} is not ${NAME_RULE}.`);
  const expires = flags.expires === undefined ? undefined : readExpiry(flags.expires, command);
  const token = newToken();
  const entry: Entry = { id, sha256: sha256(token), roles, subjects, expires };
  if (file !== undefined) await addCredential(file, entry);

  if (!ROLES.some((role) => roles.some((given) => given === role || given.endsWith(`:${role}`)))) {
    console.error(`Warning: it has none of the built-in roles (${ROLES.join(", ")}). Is one misspelt?`);
  }
  if (flags.json) return console.log(JSON.stringify({ token, ...entry }));
  if (file !== undefined) console.error(`Added ${quoted(id)} to ${printable(file)}.`);
  console.error("The token, which is not stored and cannot be shown again:");
  console.log(token);
  if (file !== undefined) return;
  console.error("\nThe entry to paste under `credentials:` in the credentials file:");
  console.log(formatEntry(entry));
}

function readExpiry(when: string, command: Command): string {
  const duration = parseDuration(when);
  const moment = duration === undefined ? parseExpiry(when) : Date.now() + duration;
  if (moment === undefined || moment >= END_OF_TIME) {
    command.error(`error: --expires must be a duration such as 90d, ${EXPIRY_FORMS}.`);
  }
  if (moment <= Date.now()) command.error("error: --expires is in the past.");
  return new Date(moment).toISOString();
}

export async function list({ credentials: file, json }: FileFlags): Promise<void> {
  const listed = parseCredentials(await readCredentialsText(file), file).map(describe);
  if (json) return printJson(listed);
  if (listed.length === 0) return console.log("The file has no credentials, so it admits no one.");
  const rows = listed.map(({ id, roles, subjects, expires = "never", expired }) => [
    id,
    roles.join(", ") || "(none)",
    subjects ? subjects.join(", ") || "(none)" : "(any)",
    expired ? `${expires} (expired)` : expires,
  ]);
  printTable([["ID", "ROLES", "SUBJECTS", "EXPIRES"], ...rows]);
}

function describe({
  id,
  roles,
  subjects,
  expiresAt,
}: Credential): Omit<Entry, "sha256"> & { expired: boolean } {
  if (expiresAt === undefined) return { id, roles, subjects, expired: false };
  return {
    id,
    roles,
    subjects,
    expires: new Date(expiresAt).toISOString(),
    expired: expiresAt <= Date.now(),
  };
}

export async function remove(id: string, { credentials: file }: FileFlags): Promise<void> {
  await removeCredential(file, id);
  console.log(`Removed ${quoted(id)} from ${printable(file)}.`);
}

export async function hash(): Promise<void> {
  if (process.stdin.isTTY) console.error("Paste the token, then press Enter and Ctrl-D.");
  const token = (await text(process.stdin)).trim();
  checkToken(token, "The token on standard input");
  console.log(sha256(token));
}
