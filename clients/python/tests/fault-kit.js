// Lends the fault kit to the Python tests. Each line out is answered with how often the action has run.
import { createInterface } from "node:readline";
import { runFaultKit } from "failshut/testing";

const answers = createInterface({ input: process.stdin })[Symbol.asyncIterator]();

async function ask(message) {
  console.log(JSON.stringify(message));
  return Number((await answers.next()).value);
}

const report = await runFaultKit({
  dispatch: (url) => ask({ url }),
  sideEffects: () => ask({}),
  timeoutMs: Number(process.argv[2]),
});
console.log(JSON.stringify({ report }));
