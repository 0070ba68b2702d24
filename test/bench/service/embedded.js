// Usage: node embedded.js FOLDER SECONDS. Prints the decisions a second of an engine with no trail.
import { createEngine } from "../../../dist/engine/index.js";
import { failshutRequest, requestMix } from "./workload.js";

const [policies, seconds] = process.argv.slice(2);
const gate = await createEngine({ policies });
const requests = requestMix(200).map(failshutRequest);

async function rateOver(ms) {
  const start = performance.now();
  let decided = 0;
  for (; performance.now() - start < ms; decided += requests.length) {
    for (const request of requests)
      if ((await gate.decide(request)).outcome === "indeterminate")
        throw new Error("A request was not decided.");
  }
  return (decided * 1000) / (performance.now() - start);
}

await rateOver(2000);
console.log(await rateOver(seconds * 1000));
await gate.close();
