import { type BigIntStats, constants, type Dirent } from "node:fs";
import { readdir, readFile, readlink, realpath, stat } from "node:fs/promises";
import { join, sep } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { MAX_BUNDLE_SIZE, MAX_FILE_SIZE, MAX_FILES } from "../policy/bounds.js";
import { sha256 } from "../protocol/digest.js";
import { printable } from "../protocol/printable.js";
import type { PolicyFile } from "../protocol/version.js";

/** Of any kind: a link to a large tree must not keep a start or a poll busy. */
const MAX_ENTRIES = 100_000;
const READ_ATTEMPTS = 20;

const POLICY_NAME = /\.(?:ya?ml|json)$/i;
const TEST_NAME = /\.test\.(?:ya?ml|json)$/i;
/** What an editor, a browser or a slip makes of a policy's name. Backups such as `.bak` and `~` are meant. */
const MISNAMED = /\.(?:(?:ya?ml|json)(?:\.txt|\.rtf|\.docx?|\s*\(\d+\)|[\s.]+)|yam|ymal|yalm|json[c5])$/i;
/** The link through which Kubernetes swaps a mounted ConfigMap. */
const MOUNT_LINK = "..data";

export interface PolicyFolder {
  files: PolicyFile[];
  tests: PolicyFile[];
}

/** A file or folder: `path` is what the user calls it, and `real` has no link in it. */
export interface Entry {
  readonly path: string;
  readonly real: string;
  readonly stats: BigIntStats;
}

/** What is in a folder, without the files' texts. After a fault, the entries are those that were found before it. */
export interface Listing {
  /** Changes whenever reading the folder may give another result, an error included. */
  readonly signature: string;
  /** Folders and files, what was asked for being the first. */
  readonly entries: readonly Entry[];
  readonly fault?: Error;
}

/** The policy files and tests below `folder`, or the one file that it names, as they stood at one moment. */
export async function readPolicyFolder(folder: string): Promise<PolicyFolder> {
  const { read } = await readSteadily(folder, await listFolder(folder), 0);
  if (read.status === "rejected") throw read.reason;
  return read.value;
}

/** Reads until the folder has held still for `stillMs` and throughout the reading. */
export async function readSteadily(
  folder: string,
  listing: Listing,
  stillMs: number,
): Promise<{ listing: Listing; read: PromiseSettledResult<PolicyFolder> }> {
  for (let attempt = 1; attempt <= READ_ATTEMPTS; attempt++) {
    if (stillMs > 0) await sleep(stillMs);
    const [read] = await Promise.allSettled([readListed(folder, listing)]);
    const before = listing;
    listing = await listFolder(folder);
    if (listing.signature === before.signature) return { listing, read };
  }
  throw fault(folder, "it keeps changing while it is read");
}

/** Reads no file and never rejects. Take it before reading. */
export async function folderSignature(folder: string): Promise<string> {
  return (await listFolder(folder)).signature;
}

/** Never rejects. */
export async function listFolder(folder: string): Promise<Listing> {
  const entries: Entry[] = [];
  try {
    for await (const entry of walk(folder)) entries.push(entry);
  } catch (error) {
    return { signature: sha256(String(error)), entries, fault: error as Error };
  }
  const files = filesAmong(entries);
  // A second write within one tick of the file system's clock would leave the same times behind.
  const unsettledMs = files.reduce((most, { stats }) => Math.max(most, restOfTick(stats)), 0);
  if (unsettledMs > 0) await sleep(unsettledMs);
  const facts = files.map(({ path, real, stats }) => [path, real, markOf(stats)]);
  return { signature: sha256(facts.join("\0")), entries };
}

/** Changes when a file is written or replaced, and when a folder gains or loses an entry. */
export function markOf({ ino, size, mtimeNs, ctimeNs }: BigIntStats): string {
  return `${ino} ${size} ${mtimeNs} ${ctimeNs}`;
}

function filesAmong(entries: readonly Entry[]): Entry[] {
  return entries.filter(({ stats }) => stats.isFile()).sort((a, b) => (a.path < b.path ? -1 : 1));
}

function restOfTick({ ctimeNs, ctimeMs }: BigIntStats): number {
  const tickMs = ctimeNs % 1_000_000_000n === 0n ? 2000 : 15;
  const ageMs = Date.now() - Number(ctimeMs);
  return Math.abs(ageMs) < tickMs ? tickMs - ageMs : 0;
}

async function readListed(folder: string, listing: Listing): Promise<PolicyFolder> {
  if (listing.fault) throw listing.fault;
  const listed = filesAmong(listing.entries);
  const size = listed.reduce((sum, { stats }) => sum + Number(stats.size), 0);
  const tooLarge = listed.find(({ stats }) => stats.size > MAX_FILE_SIZE);
  if (tooLarge) throw fault(tooLarge.path, `it is larger than ${MAX_FILE_SIZE} bytes`);
  if (size > MAX_BUNDLE_SIZE) throw fault(folder, `its files hold more than ${MAX_BUNDLE_SIZE} bytes`);

  const read: PolicyFolder = { files: [], tests: [] };
  for (const { path, real } of listed) {
    // Without O_NONBLOCK, a file that has just been replaced by a pipe would be waited on for ever.
    const bytes = await at(path, readFile(real, { flag: constants.O_RDONLY | constants.O_NONBLOCK }));
    read[TEST_NAME.test(path) ? "tests" : "files"].push({ path, text: decode(path, bytes) });
  }
  return read;
}

function decode(path: string, bytes: Buffer): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw fault(path, "it is not UTF-8 text. If it was saved as UTF-16 or Windows-1252, save it as UTF-8");
  }
}

async function* walk(folder: string): AsyncGenerator<Entry> {
  const seen = new Set<string>();
  const queue = [await resolve(folder, folder)];
  let entriesSeen = 0;
  let files = 0;
  for (const entry of queue) {
    // A test's name for a file must not hide its name as a policy.
    const identity = entry.stats.isFile() && TEST_NAME.test(entry.path) ? `test:${entry.real}` : entry.real;
    if (seen.has(identity)) continue;
    seen.add(identity);
    yield entry;
    if (entry.stats.isDirectory()) {
      const children = await childrenOf(entry);
      entriesSeen += children.length;
      if (entriesSeen > MAX_ENTRIES) throw fault(folder, `it holds more than ${MAX_ENTRIES} entries`);
      for (const child of await relevant(entry.path, children)) queue.push(child);
    } else {
      if (!entry.stats.isFile()) throw fault(entry.path, "it is a pipe, socket or device, not a file");
      if (++files > MAX_FILES) throw fault(folder, `it holds more than ${MAX_FILES} policy files`);
    }
  }
}

async function childrenOf({ path, real }: Entry): Promise<Dirent[]> {
  const all = await at(path, readdir(real, { withFileTypes: true }));
  const children = all.filter(({ name }) => !name.startsWith("."));
  if (!all.some(({ name }) => name === MOUNT_LINK)) return children;

  // Kubernetes mends the visible links only after the swap, so for a moment they would miss a new file.
  const mounted = await resolve(join(path, MOUNT_LINK), join(real, MOUNT_LINK));
  const current = await at(path, readdir(mounted.real, { withFileTypes: true }));
  const own: Dirent[] = [];
  for (const child of children) {
    const target = child.isSymbolicLink() ? await at(path, readlink(join(real, child.name))) : "";
    if (!`${sep}${target}`.endsWith(join(sep, MOUNT_LINK, child.name))) own.push(child);
  }
  return [...own, ...current.filter(({ name }) => !name.startsWith("."))];
}

/** The folders and policy files among `children`, by name. */
async function relevant(parent: string, children: Dirent[]): Promise<Entry[]> {
  const looked = await Promise.allSettled(
    children
      .filter((child) => !child.isFile() || POLICY_NAME.test(child.name) || MISNAMED.test(child.name))
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .map((child) => resolve(join(parent, child.name), join(child.parentPath, child.name), child.isFile())),
  );
  return looked.flatMap((result) => {
    // The first by name, not the first in time, so that a broken folder has a steady signature.
    if (result.status === "rejected") throw result.reason;
    const { path, stats } = result.value;
    if (stats.isDirectory() || POLICY_NAME.test(path)) return result.value;
    if (!MISNAMED.test(path)) return [];
    throw fault(
      path,
      "it looks like a policy, but its name does not end in .yaml, .yml or .json. Rename or remove it",
    );
  });
}

async function resolve(path: string, location: string, isReal = false): Promise<Entry> {
  const real = isReal ? location : await at(path, realpath(location));
  return { path, real, stats: await at(path, stat(real, { bigint: true })) };
}

const CAUSES = new Map([
  ["ENOENT", "it does not exist, or is a link to nothing"],
  ["ENOTDIR", "a part of its path is not a folder"],
  ["EACCES", "permission is denied"],
  ["ELOOP", "its links lead round in a circle"],
]);

async function at<T>(path: string, operation: Promise<T>): Promise<T> {
  try {
    return await operation;
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    throw fault(path, CAUSES.get(code) ?? printable(message));
  }
}

function fault(path: string, cause: string): Error {
  return new Error(`Cannot read \`${printable(path)}\`: ${cause}.`);
}
