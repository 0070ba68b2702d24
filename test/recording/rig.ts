import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { formatDiagnostic, isError, loadPolicy } from "../../src/policy/index.js";
import { Findings } from "../../src/recording/findings.js";
import { readRecords } from "../../src/recording/reader.js";
import { Replay } from "../../src/recording/replay.js";
import { files } from "../policy/sources.js";
import { scratchFolder } from "../support/scratch.js";
import { type ServiceOptions, startService } from "../support/service.js";

/** In two pieces, so that no scanner takes this file for a leak. */
export const KEY = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5";

export const textIn = (folder: string) =>
  readdirSync(folder)
    .sort()
    .map((name) => readFileSync(join(folder, name), "utf8"))
    .join("");

/** Sends the requests to a real service that records, and stops it. */
export async function recorded(options: ServiceOptions, requests: object[]) {
  const folder = scratchFolder();
  const service = await startService({ ...options, record: folder });
  const decisions: any[] = [];
  for (const request of requests)
    decisions.push((await service.post("result" in request ? "/decide/result" : "/decide", request)).json);
  await service.close();
  return { folder, decisions };
}

/** For each record: `same`, `before -> after`, or what it lacks. */
export async function replayed(folder: string, bundle: string, team = "default") {
  const { policy, diagnostics } = await loadPolicy({ bundle: files(bundle) });
  expect(diagnostics.filter(isError).map(formatDiagnostic)).toEqual([]);
  const [replay, findings] = [new Replay(policy!, {}), new Findings()];
  const results: string[] = [];
  for await (const records of readRecords(folder, { team, onSkipped: (place) => expect.fail(place) })) {
    for (const record of records) {
      const result = await replay.decide(record);
      const change = findings.add(record, result);
      if (result.kind === "undecidable") results.push(`lacks ${result.lacks}`);
      else results.push(change ? `${change.before} -> ${change.after}` : "same");
    }
  }
  return { results, findings, unused: [...replay.unused] };
}
