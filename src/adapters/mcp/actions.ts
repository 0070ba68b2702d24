/** The actions for what is not a tool. Each is named for its method. */
export const ACTIONS = {
  readResource: "resources/read",
  getPrompt: "prompts/get",
  sampling: "sampling/createMessage",
  elicitation: "elicitation/create",
} as const;

/** What a server may ask of a client in the middle of a call. Each is named for its capability. */
export const QUESTIONS = ["sampling", "elicitation"] as const;
export type Question = (typeof QUESTIONS)[number];

/** A tool with one of these names would run under the rules that were written for the method. */
export function isReserved(toolName: string): boolean {
  return Object.values<string>(ACTIONS).includes(toolName);
}

/** What goes before the names of a server's tools, prompts and actions. Only one of several has a name. */
export function prefixOf(server: string | undefined): string {
  return server === undefined ? "" : `${server}__`;
}
