import type { Tool } from "@modelcontextprotocol/client";
import type { ServerEventBus } from "@modelcontextprotocol/server";
import { quoted } from "../../protocol/printable.js";
import { prefixOf, type Question } from "./actions.js";
import { Connection, Undelivered } from "./connection.js";
import { differences, holdsInstructions, type LockFile, pinOf } from "./lock.js";
import type { Target } from "./transports.js";

/** A server behind the gateway. Only one of several has a name. */
export interface ServerEntry {
  readonly name: string | undefined;
  readonly target: Target;
}

export interface UpstreamOptions {
  readonly lock: LockFile | undefined;
  readonly questions: readonly Question[];
  readonly changes: ServerEventBus;
  readonly warn: (message: string) => void;
}

const MAX_NOTES_KEPT = 10_000;

/** One server behind the gateway. When it is lost, the next request starts it or connects to it again. */
export class Upstream {
  readonly name: string | undefined;
  readonly prefix: string;
  readonly #target: Target;
  readonly #options: UpstreamOptions;
  readonly #closing = new AbortController();
  readonly #noted = new Set<string>();
  #current: Connection | undefined;
  #opening: Promise<Connection> | undefined;

  constructor({ name, target }: ServerEntry, options: UpstreamOptions) {
    this.name = name;
    this.prefix = prefixOf(name);
    this.#target = target;
    this.#options = options;
  }

  /** Throws an error for the operator. */
  open(): Promise<Connection> {
    const { questions, changes } = this.#options;
    const options = { questions, signal: this.#closing.signal };
    return (this.#opening ??= Connection.open(this.#target, options, (change) => changes.publish(change))
      .then((connection) => (this.#current = connection))
      .finally(() => (this.#opening = undefined)));
  }

  /** Throws an error that is safe to show a model. */
  async connection(): Promise<Connection> {
    if (this.#closing.signal.aborted) throw new Undelivered();
    if (this.#current?.lost.aborted === false) return this.#current;
    if (this.#current && !this.#opening) this.warn("The MCP server was lost. Connecting to it again.");
    try {
      return await this.open();
    } catch (error) {
      this.warn((error as Error).message);
      throw new Undelivered();
    }
  }

  /** Those of the last connection, unless the lock has others. */
  get instructions(): string | undefined {
    const instructions = this.#current?.client.getInstructions();
    const { lock } = this.#options;
    if (!instructions || !lock || holdsInstructions(lock.pinsOf(this.name), instructions))
      return instructions;
    this.#note(
      "The server's instructions are left out, as they are not the pinned ones. Run `failshut pin`.",
    );
    return undefined;
  }

  get isLocked(): boolean {
    return this.#options.lock !== undefined;
  }

  /** The tools that clients may see, asked for afresh. */
  async listTools(): Promise<Tool[]> {
    return (await this.#usableTools(await this.connection())).filter((tool) => this.#isPinned(tool));
  }

  /** Not every server announces a change. So a name that is not known is looked for afresh, as is any under a lock. */
  async findTool(connection: Connection, name: string): Promise<Tool | undefined> {
    const named = (tool: Tool): boolean => tool.name === name;
    const known = this.isLocked ? undefined : await connection.knownTools;
    const tool = known?.tools.find(named) ?? (await this.#usableTools(connection)).find(named);
    return tool && this.#isPinned(tool) ? tool : undefined;
  }

  warn(message: string): void {
    this.#options.warn(this.name === undefined ? message : `${this.name}: ${message}`);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#opening?.catch(() => {});
    await this.#current?.client.close();
  }

  async #usableTools(connection: Connection): Promise<Tool[]> {
    const [{ tools, notes }] = await Promise.all([connection.listTools(), this.#options.lock?.refresh()]);
    for (const note of notes) this.#note(note);
    return tools;
  }

  #isPinned(tool: Tool): boolean {
    const { lock } = this.#options;
    if (lock === undefined) return true;
    const pinned = lock.pinsOf(this.name)?.tools.get(tool.name);
    const changed = pinned && differences(pinned, pinOf(tool));
    if (changed?.length === 0) return true;
    const cause = changed ? `its ${changed.map(quoted).join(" and ")} changed` : "it is not pinned";
    this.#note(`The tool ${quoted(tool.name)} is not listed: ${cause}. Run \`failshut pin\`.`);
    return false;
  }

  /** Says it once, though each list finds it again. */
  #note(message: string): void {
    if (this.#noted.has(message)) return;
    if (this.#noted.size >= MAX_NOTES_KEPT) this.#noted.clear();
    this.#noted.add(message);
    this.warn(message);
  }
}
