import { type Command, InvalidArgumentError, Option } from "commander";
import { DEFAULT_PORT, DEFAULT_TEAM, isTeamName, TEAM_NAME_RULE } from "../protocol/constants.js";
import { formatDuration, parseDuration } from "../protocol/duration.js";

export interface ServerFlags {
  readonly url: string;
  readonly token?: string;
  readonly json?: boolean;
}

/** An option that a `FAILSHUT_*` variable of the same name also sets. */
export function setting(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.env(`FAILSHUT_${option.name().toUpperCase().replaceAll("-", "_")}`);
}

/** Adds the options of a command that talks to a running service. */
export function talksToServer(command: Command): Command {
  return command
    .addOption(
      setting("--url <url>", "the service").argParser(httpUrl).default(`http://127.0.0.1:${DEFAULT_PORT}`),
    )
    .addOption(setting("--team <name>", "the team, on a service that has several").argParser(teamName))
    .addOption(setting("--token <token>", "a credential's token"))
    .hook("preAction", () => {
      const { url, team } = command.opts<ServerFlags & { team?: string }>();
      if (team === undefined) return;
      const ofTeam = `${url.replace(/(\/teams\/[^/]+)?\/*$/, "")}/teams/${team}`;
      command.setOptionValueWithSource("url", ofTeam, command.getOptionValueSource("url") ?? "default");
    });
}

export function recordedTeam(): Option {
  return setting("--team <name>", "whose records to read").argParser(teamName).default(DEFAULT_TEAM);
}

function teamName(text: string): string {
  if (isTeamName(text)) return text;
  throw new InvalidArgumentError(`It must be ${TEAM_NAME_RULE}.`);
}

/** The options that say whose tokens are taken for the person behind an agent. */
export function userOptions(): Option[] {
  return [
    setting("--user-issuer <url>", "verify a request's `userToken` as a JWT from this issuer"),
    setting("--user-audience <name>", "the audience that it must name"),
    setting("--user-jwks-url <url>", "the issuer's keys, if it offers no discovery"),
    setting("--user-id-claim <claim>", "the claim that is `user.id` (default: sub)"),
  ];
}

export function httpUrl(text: string): string {
  if (/^https?:$/.test(URL.parse(text)?.protocol ?? "")) return text;
  throw new InvalidArgumentError("It must be a URL that starts with http:// or https://.");
}

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${min} to ${max}.`);
  };
}

export function duration(text: string): number {
  const ms = /^0(m?s)?$/.test(text) ? 0 : parseDuration(text);
  if (ms === undefined) throw new InvalidArgumentError("It must be a duration such as 500ms, 30s or 1h.");
  return ms;
}

/** A bounded duration. No variable sets it, because it could make a call outlast its host's own timeout. */
export function span(
  flags: string,
  description: string,
  preset: number,
  [min, max]: [number, number],
): Option {
  return new Option(flags, description).default(preset, formatDuration(preset)).argParser((text) => {
    const ms = duration(text);
    if (ms >= min && ms <= max) return ms;
    throw new InvalidArgumentError(`It must be from ${formatDuration(min)} to ${formatDuration(max)}.`);
  });
}

/** A flag that takes no value, but whose variable can say `false`. */
export function toggle(flag: string, description: string): Option {
  return setting(`${flag} [yes]`, description)
    .preset("true")
    .argParser((text) => {
      if (/^(true|1|yes|on)$/i.test(text)) return true;
      if (/^(false|0|no|off|)$/i.test(text)) return false;
      throw new InvalidArgumentError("It must be true or false.");
    });
}

export function commaList(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...text.split(/[\s,]+/).filter(Boolean)];
}

/** A subcommand that asks the service for something and can print the answer as JSON. */
export function serverCommand(parent: Command, usage: string, description: string): Command {
  const command = parent.command(usage, { isDefault: usage === "list" }).description(description);
  return talksToServer(command).option("--json", "print the answer as JSON");
}

/** Adds what a list can be narrowed by. */
export function searchable(command: Command): Command {
  return command
    .option("--action <name>", "only those of this action")
    .option("--subject <id>", "only those of this subject")
    .option("-q, --search <text>", "only those that show this text anywhere")
    .addOption(limitOption());
}

export interface SearchFlags extends ServerFlags {
  readonly action?: string;
  readonly subject?: string;
  readonly search?: string;
  readonly limit: number;
}

export function limitOption(): Option {
  return new Option("--limit <number>", "the most to list").argParser(wholeNumber(1, 1_000_000)).default(100);
}

export function isWord(token: string): boolean {
  return /^[!-~]+$/.test(token);
}
