import type { z } from "zod";

export interface ToolSpec {
  name: string;
  schema: z.ZodObject<any>;
  body: (args: any, signal?: AbortSignal, permit?: string) => unknown;
  /** Shown before the body's result, where the framework can. */
  progress?: string[];
}

export interface Call {
  id: string;
  name: string;
  args: Record<string, unknown>;
}

export interface Turn {
  /** By call id: what the model, or the HTTP client, was told. */
  told: Record<string, string>;
  /** The ids of the calls for which the framework paused. */
  paused: string[];
  /** Everything that was streamed, stored in the history or sent to the model. */
  shown: string;
  /** Says yes to each pause, in the framework's own way. */
  resume: () => Promise<Turn>;
}

/** A framework with guarded tools, and a scripted model that makes `calls` at once and then stops. */
export type Host = (tools: ToolSpec[], options: any, calls: Call[], signal?: AbortSignal) => Promise<Turn>;
