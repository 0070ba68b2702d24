import { Command } from "commander";
import { register, SECRETS } from "../dist/cli/commands/serve.js";

const INTRODUCTION = `<!-- Written by \`npm run generate\`, from src/cli/commands/serve.ts. -->

# Settings

These are the flags of \`failshut serve\`. Each is also a variable, so \`--max-in-flight\` is \`FAILSHUT_MAX_IN_FLIGHT\`.
`;

function entry({ long, description, defaultValue, defaultValueDescription = defaultValue }) {
  const preset = defaultValue === undefined ? "" : ` (default: ${defaultValueDescription})`;
  return `- \`${long}\`: ${description}${preset}\n`;
}

/** The text of `docs/settings.md`. */
export function settingsPage() {
  const program = new Command();
  register(program);
  const sections = new Map();
  for (const option of program.commands[0].options) {
    const heading = option.helpGroupHeading.replace(/:$/, "");
    sections.set(heading, (sections.get(heading) ?? "") + entry(option));
  }
  const secrets = Object.entries(SECRETS).map(([long, description]) => entry({ long, description }));
  sections.set("Secrets, given only as variables", secrets.join(""));
  return INTRODUCTION + [...sections].map(([heading, list]) => `\n## ${heading}\n\n${list}`).join("");
}
