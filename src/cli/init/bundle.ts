import type { Draft, DraftAction } from "./actions.js";
import { comment, yamlText } from "./yaml-text.js";

/** The text of each file, by its name. */
export type Files = Readonly<Record<string, string>>;

const ACTIONS_HEAD = `# What may be asked for: one action for each tool. Any other is denied, as is an argument that is not listed.
#
# Read-only tools start as \`reversible\`. Make it \`none\` where a tool also discloses nothing private.
# Reviewers see each description. They are the server's own words, so read them.
# Servers differ on what a format means, so each is only a note. Rename \`x-format\` to \`format\` to assert it.
failshut: 1

actions:
`;

const RULES_HEAD = `# Only \`allow\` rules grant. \`deny\` and \`require_approval\` restrict what was granted, in any order.
# A condition narrows a rule to some calls, as in:
#
#   when: pathWithin(args.path, "/srv/workspace")
failshut: 1

rules:
`;

const TESTS_HEAD = `# Run these with \`failshut test DIR --coverage\`. When you change a rule, change its tests too.
failshut: 1

defaults:
  request:
    subject: { id: mcp-client }

tests:
`;

/** The prefix goes before each rule's id too, so that several of these can share a folder. */
export function bundleOf({ actions, leftOut }: Draft, prefix: string): Files {
  const declarations = actions.map(
    ({ name, definition, omissions }) => remarks(omissions) + entry({ [name]: definition }),
  );
  return {
    "actions.yaml": ACTIONS_HEAD + [...declarations, remarks(leftOut)].filter(Boolean).join("\n"),
    "rules.yaml": RULES_HEAD + rulesFor(actions, prefix).join("\n"),
    "rules.test.yaml": TESTS_HEAD + [...actions.map(testOf), undeclaredTest(actions, prefix)].join("\n"),
  };
}

function rulesFor(actions: readonly DraftAction[], prefix: string): string[] {
  const reading = actions.filter(({ isReadOnly }) => isReadOnly).map(({ name }) => name);
  const others = actions.filter(({ isReadOnly }) => !isReadOnly).map(({ name }) => name);
  const rule = (remark: string, id: string, effect: string, names: string[], more = {}): string[] =>
    names.length > 0
      ? [remarks([remark]) + entry([{ id: prefix + id, effect, ...more, actions: names }])]
      : [];
  return [
    ...rule(
      "The server says that these change nothing. Check that you believe it.",
      "read-only",
      "allow",
      reading,
    ),
    ...rule("These may run too, subject to the next rule.", "others", "allow", others),
    ...rule(
      "Take a tool off this list to let it run unattended.",
      "review-others",
      "require_approval",
      others,
      {
        description: "The tool is not marked read-only",
      },
    ),
  ];
}

function testOf({ name, isReadOnly, example }: DraftAction, index: number): string {
  if (example === undefined) {
    return remarks([`${name} has no test yet: no arguments were found that fit its schema.`]);
  }
  const request = { action: name, args: example };
  // A test's name is limited in length, and must be the only one of its kind.
  const title = name.length > 200 ? `action ${index + 1}` : name;
  const test = isReadOnly
    ? { name: `${title} is allowed`, request, expect: "allow" }
    : { name: `${title} needs approval`, request, expect: "pending_approval" };
  return entry([test]);
}

function undeclaredTest(actions: readonly DraftAction[], prefix: string): string {
  let action = `${prefix}undeclared`;
  while (actions.some(({ name }) => name === action)) action += "-too";
  return entry([{ name: "any other tool is denied", request: { action }, expect: "unknown_action" }]);
}

function entry(value: object): string {
  return yamlText(value, 2);
}

function remarks(lines: readonly string[]): string {
  return lines.map((line) => comment(line, 2)).join("");
}
