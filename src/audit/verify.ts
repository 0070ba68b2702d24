import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { JsonObject } from "../protocol/json.js";
import { createHasher, type Hasher, type Link, parseLink, type WrittenLink } from "./chain.js";
import { type FileName, parseFileName } from "./files.js";
import { isFolder, type Line, openSources, parseHousekeeping, readLines, type Source } from "./reader.js";

const MOST_PROBLEMS_LISTED = 100;

export interface Finding {
  readonly file: string;
  readonly line: number;
  readonly message: string;
}
type Place = Omit<Finding, "message">;

export interface Verification {
  readonly events: number;
  readonly chains: number;
  readonly keyed: boolean;
  /** How many signs of tampering there are. `problems` lists the first hundred. */
  readonly problemCount: number;
  readonly problems: readonly Finding[];
  /** What a crash, a running writer or retention explains. */
  readonly notes: readonly Finding[];
}

export interface VerifyOptions {
  readonly key?: string | undefined;
  /** The oldest part of the trail was removed on purpose. */
  readonly pruned?: boolean | undefined;
  /** Every writer has stopped cleanly, so a chain without a seal is a problem. */
  readonly sealed?: boolean | undefined;
}

/** Checks a folder, one file, or `-` for standard input. Rejects if there is nothing to check. */
export async function verifyTrail(target: string, options: VerifyOptions = {}): Promise<Verification> {
  const wholeFolder = await isFolder(target);
  const survey = new Survey(options, wholeFolder);
  for await (const source of openSources(target)) await survey.read(source);
  for (const name of wholeFolder ? await readdir(target) : []) {
    if (name.includes(".jsonl") && !parseFileName(name)) survey.skip(join(target, name));
  }
  const verification = survey.conclude();
  if (verification.chains === 0 && verification.problemCount === 0) {
    throw new Error(`There are no audit lines in ${target === "-" ? "standard input" : target}.`);
  }
  return verification;
}

/** Follows every chain, and judges what is missing around them. */
class Survey {
  readonly #options: VerifyOptions;
  readonly #wholeFolder: boolean;
  readonly #hasher: Hasher;
  readonly #chains = new Map<string, { check: ChainCheck; end: Place }>();
  readonly #lastFiles = new Map<string, FileName>();
  readonly #predecessors: (Place & { chain: string })[] = [];
  readonly #missingStarts: Finding[] = [];
  readonly #problems: Finding[] = [];
  readonly #notes: Finding[] = [];
  #problemCount = 0;
  #events = 0;
  #finishedFiles = 0;
  #keepFiles = Infinity;

  constructor(options: VerifyOptions, wholeFolder: boolean) {
    this.#options = options;
    this.#wholeFolder = wholeFolder;
    this.#hasher = createHasher(options.key);
  }

  async read(source: Source): Promise<void> {
    const { name, path: file } = source;
    const finished = name !== undefined && name.stage !== "open";
    if (name) this.#enter(name, { file, line: 1 });
    if (finished) this.#finishedFiles++;
    let empty = true;
    for await (const line of readLines(source)) {
      empty = false;
      const place = { file, line: line.number };
      if (!line.torn) this.#check(line, place, name);
      else if (finished) this.#problem(place, "This line was cut off after the file was finished.");
      else this.#unfinished(place, "This line is torn, as a crash in the middle of a write leaves it.");
    }
    if (empty && finished) this.#problem({ file, line: 1 }, "Every line of this file was removed.");
  }

  skip(file: string): void {
    this.#notes.push({
      file,
      line: 1,
      message: "This file was not checked: the trail gives no file such a name.",
    });
  }

  conclude(): Verification {
    for (const [chain, { check, end }] of this.#chains) if (!check.sealed) this.#judgeEnd(chain, end);
    for (const { chain, ...place } of this.#predecessors) {
      if (this.#chains.has(chain)) continue;
      this.#missingStarts.push({
        ...place,
        message: `The files of the chain before this one, ${chain}, are missing.`,
      });
    }
    // Retention never leaves fewer files than it keeps.
    const pruned = this.#options.pruned === true || this.#finishedFiles >= this.#keepFiles;
    for (const { message, ...place } of this.#missingStarts) {
      if (pruned) this.#notes.push({ ...place, message: `${message} Pruning explains that.` });
      else this.#problem(place, `${message} If old lines were removed on purpose, add --pruned.`);
    }
    return {
      events: this.#events,
      chains: this.#chains.size,
      keyed: this.#hasher.keyed,
      problemCount: this.#problemCount,
      problems: this.#problems,
      notes: this.#notes,
    };
  }

  #enter(name: FileName, place: Place): void {
    const before = this.#lastFiles.get(name.chain);
    if (before && name.part > before.part + 1) {
      this.#problem(place, `A file before this one is missing: number ${before.part + 1} of its chain.`);
    }
    this.#lastFiles.set(name.chain, name);
  }

  #check({ text }: Line, place: Place, name: FileName | undefined): void {
    const link = parseLink(text);
    if (!link) return this.#problem(place, "This is not a line of the trail: it was inserted or damaged.");
    if (name && name.chain !== link.chain) {
      return this.#problem(place, "This line was changed, or inserted from another chain.");
    }
    const own = parseHousekeeping(text);
    const known = this.#chains.get(link.chain);
    if (!known && link.seq !== 1) this.#judgeStart(place, own, name);
    const check = known?.check ?? new ChainCheck(this.#hasher);
    this.#chains.set(link.chain, { check, end: place });
    const fault = check.next(link, own);
    if (fault !== undefined) this.#problem(place, fault);
    else if (own) this.#learn(own, place);
    if (!own) this.#events++;
  }

  #learn(own: JsonObject, place: Place): void {
    const { follows, keepFiles, cause, refused } = own;
    if (typeof keepFiles === "number") this.#keepFiles = Math.min(this.#keepFiles, keepFiles);
    if (typeof follows === "string" && this.#wholeFolder)
      this.#predecessors.push({ ...place, chain: follows });
    if (typeof cause === "string" && typeof refused === "number") {
      this.#notes.push({ ...place, message: `An outage ended here, with ${refused} refused: ${cause}.` });
    }
  }

  #judgeStart(place: Place, own: JsonObject | undefined, name: FileName | undefined): void {
    if (own?.event !== "trail_continued") {
      const message = "The lines before this one were removed or moved, so it cannot be checked.";
      // Retention takes whole files, but a log collector drops the oldest lines.
      if (name) this.#problem(place, message);
      else this.#missingStarts.push({ ...place, message });
    } else if (this.#wholeFolder) {
      this.#missingStarts.push({ ...place, message: "The earlier files of this chain are missing." });
    }
  }

  #judgeEnd(chain: string, end: Place): void {
    switch (this.#lastFiles.get(chain)?.stage ?? "open") {
      case "sealed":
        return this.#problem(end, "The lines after this one were removed: the chain was closed with a seal.");
      case "full":
        return this.#wholeFolder
          ? this.#problem(end, "The next file of this chain is missing.")
          : this.#unfinished(end, "The chain goes on in another file. Verify the folder to check this end.");
      case "open":
        return this.#unfinished(
          end,
          "The chain has no seal: its writer is running or was killed. Lines removed after this one would not show.",
        );
    }
  }

  #unfinished(place: Place, message: string): void {
    if (this.#options.sealed) this.#problem(place, message);
    else this.#notes.push({ ...place, message });
  }

  #problem(place: Place, message: string): void {
    if (++this.#problemCount <= MOST_PROBLEMS_LISTED) this.#problems.push({ ...place, message });
  }
}

/** Follows one chain line by line. After a fault it takes the line as it is, so that later faults show too. */
class ChainCheck {
  readonly #hasher: Hasher;
  #last: Link | undefined;
  #sealed = false;
  /** Its heading did not match, and no line since. The key is the likely cause, and has been named. */
  #keyInDoubt = false;

  constructor(hasher: Hasher) {
    this.#hasher = hasher;
  }

  get sealed(): boolean {
    return this.#sealed;
  }

  /** What is wrong with the next line, if anything. `own` is its content if it is one of the trail's own. */
  next(link: WrittenLink, own: JsonObject | undefined): string | undefined {
    const fault = this.#last ? this.#follow(this.#last, link) : this.#begin(link, own);
    this.#last = link;
    this.#sealed ||= own?.event === "trail_sealed";
    return fault;
  }

  #begin(link: WrittenLink, own: JsonObject | undefined): string | undefined {
    const previous = link.seq === 1 ? "" : own?.previous;
    // Without the hash before it, this line cannot be checked. The caller judges the missing start.
    if (typeof previous !== "string") return undefined;
    if (this.#hasher.hash(previous + link.content) === link.hash) return undefined;
    this.#keyInDoubt = true;
    if (own?.keyed === true) {
      return this.#hasher.keyed
        ? "The key is wrong for this chain, or this line was changed."
        : "This chain was written with a key. Set FAILSHUT_AUDIT_KEY to verify it.";
    }
    return this.#hasher.keyed
      ? "This chain has no key: it was written without one, or rewritten by someone who lacks it."
      : "This line was changed.";
  }

  #follow(last: Link, link: WrittenLink): string | undefined {
    const skipped = link.seq - last.seq - 1;
    if (skipped < 0) return "This line is out of order: it was repeated, inserted or moved.";
    if (skipped === 1) return "The line before this one was removed or moved.";
    if (skipped > 1) return `The ${skipped} lines before this one were removed or moved.`;
    if (this.#sealed) return "This line comes after the chain's seal.";
    const matches = this.#hasher.hash(last.hash + link.content) === link.hash;
    if (matches) this.#keyInDoubt = false;
    return matches || this.#keyInDoubt ? undefined : "This line was changed or inserted.";
  }
}
