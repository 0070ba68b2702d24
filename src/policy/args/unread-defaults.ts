// A default that nothing has read made no difference to the decision, so the tool may be left to apply its own.
import { childrenOf, type Local, type Node } from "../../cel/syntax/tree.js";
import { isJsonObject, type Json, type JsonObject } from "../../protocol/json.js";
import type { ArgumentRead } from "../model.js";
import { applying, itemNodes, type Matcher, memberNodes, type Nodes } from "./applicable.js";

type Path = ArgumentRead["path"];

/** Every place in `args` on which an expression's value can depend. */
export function argumentsReadBy(tree: Node): ArgumentRead[] {
  const reads: ArgumentRead[] = [];
  const items = new Map<Local, Path>();

  function pathOf(node: Node | undefined): Path | undefined {
    if (node?.kind === "root") return node.name === "args" ? [] : undefined;
    if (node?.kind === "local") return items.get(node.local);
    return node?.kind === "select" ? pathOf(node.operand)?.concat(node.field) : undefined;
  }

  /** The place whose presence is all that `node` reads of its first child. */
  function presenceIn(node: Node): Path | undefined {
    if (node.kind === "has") return pathOf(node.operand)?.concat(node.field);
    if (node.kind === "call" && node.name === "size") return pathOf(node.args[0])?.concat(null);
    // What `filter` gives holds the items themselves.
    return node.kind === "loop" && node.macro !== "filter" ? pathOf(node.range)?.concat(null) : undefined;
  }

  function visit(node: Node): void {
    const path = pathOf(node);
    if (path) return void reads.push({ path, isWhole: true });
    const presence = presenceIn(node);
    if (presence) reads.push({ path: presence, isWhole: false });
    if (presence && node.kind === "loop") items.set(node.local, presence);
    for (const child of childrenOf(node).slice(presence ? 1 : 0)) visit(child);
  }

  visit(tree);
  return reads;
}

/** `given` with those defaults of `filled` that are read or required. Only what changes is copied. */
export function withReadDefaults(
  root: Nodes,
  given: JsonObject,
  filled: JsonObject,
  allReads: readonly ArgumentRead[],
  matcher: Matcher,
): JsonObject {
  function keep(nodes: Nodes, sent: Json, full: Json, reads: readonly ArgumentRead[], depth: number): Json {
    if (sent === full || reads.some(({ path, isWhole }) => isWhole && path.length === depth)) return full;
    const parts = applying(nodes, full, matcher, "first");
    const below = (name: string | null): ArgumentRead[] =>
      reads.filter(({ path }) => path[depth] === null || path[depth] === name);

    if (Array.isArray(sent) && Array.isArray(full)) {
      const [nodesAt, inner] = [itemNodes(parts), below(null)];
      const kept = sent.map((item, at) => keep(nodesAt(at), item, full[at] as Json, inner, depth + 1));
      return kept.every((item, at) => item === sent[at]) ? sent : kept;
    }
    if (!isJsonObject(sent) || !isJsonObject(full)) return full;
    const kept = Object.entries(full).flatMap(([name, member]): [string, Json][] => {
      if (Object.hasOwn(sent, name))
        return [[name, keep(memberNodes(parts, name), sent[name] as Json, member, below(name), depth + 1)]];
      const isNeeded = below(name).length > 0 || parts.some(({ required }) => required?.includes(name));
      return isNeeded ? [[name, member]] : [];
    });
    const isSame = kept.every(([name, member]) => Object.hasOwn(sent, name) && member === sent[name]);
    return isSame ? sent : Object.fromEntries(kept);
  }

  return keep(root, given, filled, allReads, 0) as JsonObject;
}
