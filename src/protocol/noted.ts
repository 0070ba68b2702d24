import type { NotedRule } from "./explanation.js";

const WOULD: Record<NotedRule["outcome"], string> = {
  allow: "would redact",
  pending_approval: "would ask for approval",
  indeterminate: "would leave it indeterminate",
  deny: "would deny",
};

export const UNDECLARED_NOTE = "is not declared, and is judged under `undeclaredActions`";

export function describeNoted({ rule, outcome }: NotedRule): string {
  return `\`${rule}\` ${WOULD[outcome]}, but is not enforced yet`;
}
