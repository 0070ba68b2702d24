import { type FileHandle, open, realpath, rename, rm, stat } from "node:fs/promises";
import { setTimeout as delay } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { type Document, isSeq, parseDocument, stringify, YAMLSeq } from "yaml";
import { followFile, MAX_FILE_BYTES, readSettingsFile } from "../protocol/follow-file.js";
import { quoted } from "../protocol/printable.js";
import { callInWorker, WORTH_A_WORKER } from "../protocol/worker.js";
import { type Credential, parseCredentials } from "./credentials.js";

export type ReloadResult = { ok: true } | { ok: false; message: string };

export function readCredentialsText(path: string): Promise<string> {
  return readSettingsFile("credentials file", path);
}

interface Follower {
  readonly signal: AbortSignal;
  readonly apply: (credentials: Credential[]) => void;
  readonly onReload: (result: ReloadResult) => void;
}

/** Applies the file now, rejecting if it is broken, and again after each change that leaves it valid. */
export async function followCredentials(path: string, { signal, apply, onReload }: Follower): Promise<void> {
  const first = await readCredentialsText(path);
  apply(parseCredentials(first, path));
  void followFile(first, {
    signal,
    read: () => readCredentialsText(path),
    apply: async (text) =>
      apply(
        text.length > WORTH_A_WORKER
          ? await callInWorker("identity/credentials.js", parseCredentials, text, path)
          : parseCredentials(text, path),
      ),
    onReload: (message) => onReload(message === undefined ? { ok: true } : { ok: false, message }),
  });
}

const LOCK_ATTEMPTS = 100;
const LOCK_RETRY_MS = 50;

/** A credential as the file spells it. */
export interface Entry {
  readonly id: string;
  readonly sha256: string;
  readonly roles: readonly string[];
  readonly subjects?: readonly string[] | undefined;
  readonly expires?: string | undefined;
}

/** The entry as one line of YAML, to paste under `credentials:`. */
export function formatEntry(entry: Entry): string {
  return `  - ${stringify(entry, { collectionStyle: "flow", flowCollectionPadding: false, lineWidth: 0 }).trim()}`;
}

/** Adds to the file, or creates it for its owner alone. */
export function addCredential(path: string, entry: Entry): Promise<void> {
  const whenMissing = /\.json$/i.test(path) ? '{"credentials": []}' : "credentials:\n";
  return rewrite(path, whenMissing, (text) => {
    const credentials = parseCredentials(text, path);
    if (credentials.some(({ id }) => id === entry.id)) {
      throw new Error(
        `${path} already has a credential ${quoted(entry.id)}. Remove it first, or use another id.`,
      );
    }
    const document = editable(text);
    const list = listOf(document);
    if (list.items.length === 0) list.flow = false;
    list.add(document.createNode(entry, { flow: true }));
    return render(document, text);
  });
}

export function removeCredential(path: string, id: string): Promise<void> {
  return rewrite(path, undefined, (text) => {
    const credentials = parseCredentials(text, path);
    const index = credentials.findIndex((credential) => credential.id === id);
    if (index < 0) throw new Error(`${path} has no credential ${quoted(id)}.`);
    const document = editable(text);
    listOf(document).delete(index);
    try {
      const edited = render(document, text);
      if (isDeepStrictEqual(parseCredentials(edited, path), credentials.toSpliced(index, 1))) return edited;
    } catch {
      // An alias has lost its anchor, which the message below covers.
    }
    throw new Error(`Another credential uses a YAML anchor in ${quoted(id)}. Remove it by editing ${path}.`);
  });
}

/** With its comments and layout. The library does not end a line, or a comment, at a lone carriage return. */
function editable(text: string): Document {
  return parseDocument(text.replace(/\r\n?/g, "\n"), { schema: "failsafe" });
}

function listOf(document: Document): YAMLSeq {
  const list = document.get("credentials", true);
  if (isSeq(list)) return list;
  const created = new YAMLSeq(document.schema);
  const { commentBefore, comment } = list as { commentBefore?: string; comment?: string };
  created.commentBefore = commentBefore ?? comment;
  document.set("credentials", created);
  return created;
}

/** Keeps the file's own form: JSON or YAML, and its line endings. */
function render(document: Document, original: string): string {
  const text = /^\s*\{/.test(original)
    ? `${JSON.stringify(document, undefined, 2)}\n`
    : document.toString({ flowCollectionPadding: false, lineWidth: 0 });
  return original.includes("\r\n") ? text.replace(/\r?\n/g, "\r\n") : text;
}

/** The new text goes to a lock file, which then takes the file's place: one edit at a time, and none in part. */
async function rewrite(
  path: string,
  whenMissing: string | undefined,
  edit: (text: string) => string,
): Promise<void> {
  const target = await realpath(path).catch(() => path);
  const lockPath = `${target}.lock`;
  const draft = await lock(lockPath);
  try {
    const existing = await stat(target).catch(() => undefined);
    const text = edit(existing || whenMissing === undefined ? await readCredentialsText(path) : whenMissing);
    if (Buffer.byteLength(text) > MAX_FILE_BYTES) throw new Error(`${path} would be larger than 1 MiB.`);
    await draft.writeFile(text);
    if (existing) {
      // The server may run as another user, and has to go on reading the file.
      await draft.chown(existing.uid, existing.gid);
      await draft.chmod(existing.mode);
    }
    await draft.sync();
    await rename(lockPath, target);
  } catch (error) {
    await rm(lockPath, { force: true });
    throw error;
  } finally {
    await draft.close();
  }
}

async function lock(lockPath: string): Promise<FileHandle> {
  for (let attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
    try {
      return await open(lockPath, "wx", 0o600);
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      if (code !== "EEXIST")
        throw new Error(`The credentials file cannot be changed: ${message}.`, { cause: error });
      await delay(LOCK_RETRY_MS);
    }
  }
  throw new Error(`Another command is changing the file. If none is running, delete ${lockPath}.`);
}
