import { basename, relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { AdminClient } from "../../client/admin.js";
import type {
  Activation,
  PolicyFile,
  Publication,
  Release,
  Replica,
  Version,
  VersionList,
} from "../../protocol/version.js";
import type { ServerFlags } from "../options.js";
import { fromNow, printFields, printLine, printTable } from "../output.js";
import { operate, withConditions } from "./connect.js";

/** How long to wait for a replica that is still loading, after the service has stopped waiting. */
const LOADING_WAIT_MS = 15_000;
const POLL_MS = 500;

type Policies = AdminClient["policies"];

export interface ActivateFlags extends ServerFlags {
  readonly expect?: string;
  readonly force?: boolean;
}

export interface PublishFlags extends ActivateFlags {
  readonly comment?: string;
  readonly activate?: boolean;
}

export async function publish(dir: string, flags: PublishFlags): Promise<void> {
  const { readPolicyFiles } = await import("../load-folder.js");
  // The publisher's own paths are of no use to anyone else.
  const files = (await readPolicyFiles(dir)).map(({ path, text }) => ({
    path: relative(dir, path) || basename(path),
    text,
  }));
  const { printWidenings, readActive } = await import("./widenings.js");
  const active = flags.json ? undefined : await readActive(flags);
  await store({ files, comment: flags.comment }, flags);
  // Last, so that no proof holds up a change that is urgent.
  if (active) await printWidenings(files, active);
}

async function store(publication: Publication, flags: PublishFlags): Promise<void> {
  if (!flags.activate) {
    return operate(
      flags,
      ({ policies }) => policies.publish(publication),
      (version) => {
        printPublished(version);
        printLine(`To enforce it: failshut policy activate ${short(version.version)}`);
      },
    );
  }
  await enforce(
    flags,
    async (policies, send) => {
      const version = await policies.publish(publication);
      if (!flags.json) printPublished(version);
      return { ...version, ...(await send((conditions) => policies.activate(version.version, conditions))) };
    },
    printActive,
  );
}

export function list(flags: ServerFlags): Promise<void> {
  return operate(
    flags,
    ({ policies }) => policies.list(),
    (answer) => {
      printVersions(answer);
      printReplicas(answer.replicas);
    },
  );
}

export function show(version: string, flags: ServerFlags): Promise<void> {
  return operate(
    flags,
    ({ policies }) => policies.get(version),
    (detail) => {
      printLine(`# ${detail.version}, published by ${detail.publishedBy} at ${detail.publishedAt}`);
      if (detail.comment) printLine(`# ${detail.comment}`);
      if (detail.policyVersion) printLine(`# With the floor below, it is ${detail.policyVersion}`);
      printFiles(detail.files, "");
      printFiles(detail.floor ?? [], "floor: ");
    },
  );
}

export function diff(from: string, to: string, flags: ServerFlags): Promise<void> {
  return operate(
    flags,
    ({ policies }) => policies.diff(to, from),
    ({ changes }) => (changes.length > 0 ? changes : ["They say the same."]).forEach(printLine),
  );
}

export function activate(version: string, flags: ActivateFlags): Promise<void> {
  return enforce(
    flags,
    (policies, send) => send((conditions) => policies.activate(version, conditions)),
    printRelease,
  );
}

export function rollback(flags: ActivateFlags): Promise<void> {
  return enforce(
    flags,
    (policies, send) => send((conditions) => policies.rollback(conditions)),
    printRelease,
  );
}

/** Without a version, stops shadowing. */
export function shadow(version: string | undefined, flags: ServerFlags): Promise<void> {
  return operate(
    flags,
    async ({ policies }) => {
      if (version !== undefined) return policies.shadow(version);
      const expect = (await policies.list()).shadow ?? null;
      return withConditions({ expect }, (conditions) => policies.unshadow(conditions));
    },
    printRelease,
  );
}

export function remove(version: string, flags: ServerFlags): Promise<void> {
  return operate(
    flags,
    ({ policies }) => policies.delete(version),
    (deleted) => printLine(`Deleted ${deleted.version}.`),
  );
}

type Send = (change: (conditions?: Activation) => Promise<Release>) => Promise<Release>;

/** Changes the active version from the one that it is now, and fails unless every replica that answers takes it. */
async function enforce(
  flags: ActivateFlags,
  change: (policies: Policies, send: Send) => Promise<Release>,
  print: (release: Release) => void,
): Promise<void> {
  let failure: string | undefined;
  await operate(
    flags,
    async ({ policies }) => {
      const before = await policies.list();
      const conditions = { expect: flags.expect ?? before.active ?? null, force: flags.force };
      // What was asked for by name is never left out.
      const send: Send = (post) =>
        flags.expect === undefined ? withConditions(conditions, post) : post(conditions);
      const release = await onceLoaded(policies, await change(policies, send));
      failure = failureOf(release, before);
      return release;
    },
    print,
  );
  if (failure !== undefined) throw new Error(failure);
}

async function onceLoaded(policies: Policies, release: Release): Promise<Release> {
  const until = performance.now() + LOADING_WAIT_MS;
  let { replicas } = release;
  while (replicas?.some(({ status }) => status === "behind") && performance.now() < until) {
    await sleep(POLL_MS);
    const now = await policies.list();
    if (now.active !== release.active)
      throw new Error("It was activated, but another version has been since.");
    replicas = now.replicas;
  }
  return { ...release, replicas };
}

function failureOf({ replicas }: Release, before: VersionList): string | undefined {
  // A service of the first release never lists its replicas.
  if (replicas === undefined)
    return before.replicas && "It is the active version, but what the replicas enforce could not be read.";
  const left = replicas.filter(isLeftOut);
  if (left.length === 0) return undefined;
  return `It is the active version, but it is not enforced by ${left.length} of ${replicas.length} replicas. Mend them, and they take it; or roll back.`;
}

function isLeftOut({ source, status }: Replica): boolean {
  return source === "store" && (status === "behind" || status === "failed");
}

function short(version: string): string {
  return version.slice(0, 12);
}

function printFiles(files: readonly PolicyFile[], label: string): void {
  for (const { path, text } of files) {
    printLine(`--- # ${label}${path}`);
    for (const line of text.trimEnd().split(/\r?\n/)) printLine(line);
  }
}

function printPublished({ version, actions, rules }: Version): void {
  printLine(`Published ${version} (actions: ${actions}, rules: ${rules}).`);
}

function printActive({ replicas }: Release): void {
  if (!replicas?.some(isLeftOut)) printLine("It is active.");
  printReplicas(replicas);
}

function printReplicas(replicas: readonly Replica[] | undefined): void {
  if (replicas === undefined) return;
  const rows = replicas.map(({ id, source, status, version, policyVersion, seenAt }) => [
    id,
    status === "silent" ? `silent, last seen ${fromNow(seenAt)}` : status,
    `${version === undefined ? "nothing" : short(version)}${source === "files" ? " (files)" : ""}`,
    short(policyVersion ?? ""),
  ]);
  printLine("");
  printTable([["REPLICA", "STATUS", "ENFORCES", "WITH ITS FLOOR"], ...rows]);
  for (const { id, problem } of replicas)
    if (problem !== undefined) ["", ...`${id}: ${problem}`.split("\n")].forEach(printLine);
}

function printRelease({ active = "none", shadow, previous, replicas }: Release): void {
  printFields([
    ["active", active],
    ["shadow", shadow],
    ["previous", previous],
  ]);
  printReplicas(replicas);
}

function printVersions({ source, active, shadow, versions, shadowDifferences }: VersionList): void {
  if (source === "files")
    return printLine(`The service reads its policies from files. They are at version ${active}.`);
  if (versions.length === 0)
    return printLine("Nothing is published. Start with `failshut policy publish DIR`.");
  const rows = versions.map(({ version, publishedAt, publishedBy, rules, comment = "" }) => {
    const use = [version === active && "active", version === shadow && "shadow"].filter(Boolean).join(", ");
    return [short(version), use, fromNow(publishedAt), publishedBy, String(rules), comment];
  });
  printTable([["VERSION", "IN USE", "PUBLISHED", "BY", "RULES", "COMMENT"], ...rows]);
  if (shadowDifferences.length === 0) return;
  console.log("\nWhere the shadow has differed:");
  printTable([
    ["ACTION", "ACTIVE", "SHADOW", "TIMES", "LAST DECISION"],
    ...shadowDifferences.map((seen) => [
      seen.action,
      seen.active,
      seen.shadow,
      String(seen.count),
      seen.lastDecision,
    ]),
  ]);
}
