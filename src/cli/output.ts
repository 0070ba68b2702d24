import { formatDuration } from "../protocol/duration.js";
import { escapeHidden, printable } from "../protocol/printable.js";

/** JSON that parses to the same value, with every hidden character escaped. */
export function jsonText(value: unknown, indent?: number): string {
  return escapeHidden(JSON.stringify(value, undefined, indent));
}

export function printJson(value: unknown): void {
  console.log(jsonText(value, 2));
}

export function printLine(text: string): void {
  console.log(printable(text));
}

export function printWarning(text: string): void {
  console.error(`warning: ${printable(text)}`);
}

/** Says on standard error what went wrong, and gives the same words. */
export function printError(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  console.error(`failshut: ${message.split("\n").map(printable).join("\n")}`);
  return message;
}

/** Aligned columns. Cells may hold other people's text. */
export function printTable(rows: readonly (readonly string[])[]): void {
  const shown = rows.map((row) => row.map(printable));
  const widths: number[] = [];
  for (const row of shown)
    row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  for (const row of shown) {
    const cells = row.map((cell, column) =>
      column === row.length - 1 ? cell : cell.padEnd(widths[column] ?? 0),
    );
    console.log(cells.join("  ").trimEnd());
  }
}

/** A label and a value on each line, leaving out those with no value. */
export function printFields(fields: readonly (readonly [label: string, value: string | undefined])[]): void {
  printTable(fields.flatMap(([label, value]) => (value === undefined ? [] : [[label, value]])));
}

/** A time as its distance from now, such as `in 59m 58s` or `2h ago`. */
export function fromNow(time: string): string {
  const seconds = Math.round((Date.parse(time) - Date.now()) / 1000);
  return seconds > 0 ? `in ${formatDuration(seconds * 1000)}` : `${formatDuration(-seconds * 1000)} ago`;
}
