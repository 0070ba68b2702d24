import { readFileSync } from "node:fs";
import { editorSchemas } from "../dist/authoring/editor-schemas.js";
import { openApiDocument } from "../dist/http/openapi.js";
import { failuresPage } from "./failures-page.js";
import { metricsPage } from "./metrics-page.js";
import { pythonProtocol } from "./python-protocol.js";
import { settingsPage } from "./settings-page.js";

/** The text that each generated file should hold, by its path. */
export function generatedFiles() {
  const { version } = JSON.parse(readFileSync("package.json", "utf8"));
  const schemas = Object.entries(editorSchemas()).map(([name, text]) => [`schemas/${name}`, text]);
  return {
    "openapi.yaml": openApiDocument(version),
    "docs/failures.md": failuresPage(),
    "docs/metrics.md": metricsPage(),
    "docs/settings.md": settingsPage(),
    "clients/python/src/failshut/_protocol.py": pythonProtocol(),
    ...Object.fromEntries(schemas),
  };
}
