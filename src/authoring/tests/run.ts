import type { Policy } from "../../policy/index.js";
import { Coverage, type CoverageSummary } from "./coverage.js";
import type { PolicyTest } from "./model.js";
import { type StepFailure, TestRun } from "./test-run.js";
import type { Suite } from "./suite.js";

export interface Failure extends StepFailure {
  /** `file:line:column` of the step. */
  readonly place: string;
  /** Counted from 1. Absent if the test has only one. */
  readonly step: number | undefined;
}

export interface TestResult {
  readonly file: string;
  readonly name: string;
  readonly ms: number;
  readonly failure: Failure | undefined;
}

export interface SuiteResult {
  readonly results: readonly TestResult[];
  readonly coverage: CoverageSummary;
}

export async function runSuite({ policy, tests, rules }: Suite): Promise<SuiteResult> {
  const coverage = new Coverage(rules);
  const results: TestResult[] = [];
  for (const test of tests) {
    const began = performance.now();
    const failure = await firstFailure(policy, test, coverage);
    results.push({ file: test.file, name: test.name, ms: performance.now() - began, failure });
  }
  return { results, coverage: coverage.summary() };
}

async function firstFailure(
  policy: Policy,
  test: PolicyTest,
  coverage: Coverage,
): Promise<Failure | undefined> {
  const run = new TestRun(policy, test, coverage);
  try {
    await run.begin();
    for (const [index, step] of test.steps.entries()) {
      const failure = await run.play(step);
      if (failure)
        return { ...failure, place: step.place, step: test.steps.length > 1 ? index + 1 : undefined };
    }
    return undefined;
  } finally {
    await run.close();
  }
}
