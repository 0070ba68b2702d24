import { REPLY_LIMITS } from "../dist/client/reply.js";
import * as constants from "../dist/protocol/constants.js";
import { REASONS } from "../dist/protocol/reasons.js";
import { REQUEST_LIMITS } from "../dist/protocol/strict-json.js";

const CONSTANTS = [
  "DEFAULT_PORT",
  "DEFAULT_TIMEOUT_MS",
  "DEFAULT_VALID_FOR_MS",
  "KEEP_ALIVE_MS",
  "MAX_TIMEOUT_MS",
  "MAX_WAIT_MS",
  "OMIT_UNREAD_DEFAULTS",
  "REPORTED_STATUSES",
  "RETRY_AFTER_MS",
  "RUN_STATUSES",
  "TIMEOUT_HEADER",
];

/** The protocol's constants and reasons, for the Python client. Their JSON is also Python. */
export function pythonProtocol() {
  const values = {
    ...Object.fromEntries(CONSTANTS.map((name) => [name, Reflect.get(constants, name)])),
    REQUEST_MAX_BYTES: REQUEST_LIMITS.maxBytes,
    REQUEST_MAX_DEPTH: REQUEST_LIMITS.maxDepth,
    REPLY_MAX_BYTES: REPLY_LIMITS.maxBytes,
    REPLY_MAX_DEPTH: REPLY_LIMITS.maxDepth,
    REASONS,
  };
  const lines = Object.entries(values).map(
    ([name, value]) => `${name} = ${JSON.stringify(value, null, 4)}\n`,
  );
  return `"""Written by \`npm run generate\`, from src/protocol."""\n\n# fmt: off\n${lines.join("")}`;
}
