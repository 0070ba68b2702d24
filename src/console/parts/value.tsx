import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { isJsonObject, type Json, type JsonObject } from "../../protocol/json.js";
import { Diff } from "./diff.js";
import { Folded } from "./fold.js";
import { counted, hidesCharacters, Text } from "./text.js";

/** About how many characters a value may draw unasked. Its members share them, so a long one crowds out no other. */
const ROOM = 200_000;
/** The least that a member gets. */
const ROW = 100;
const ITEMS_AT_ONCE = 50;
const DEEPEST_TABLE = 8;

/** How tools name the two texts of an edit, besides `old…` and `new…`. */
const REPLACEMENTS = new Map([
  ["before", "after"],
  ["search", "replace"],
  ["find", "replace"],
  ["original", "modified"],
]);

export function hidesAnything(value: unknown): boolean {
  if (typeof value === "string") return hidesCharacters(value);
  if (typeof value !== "object" || value === null) return false;
  return Object.entries(value).some(([key, member]) => hidesCharacters(key) || hidesAnything(member));
}

/** Any JSON, exactly: strings keep their quotes, so that `250` and `"250 "` do not look alike. */
export function Value({ value }: { value: Json }): VNode {
  // The same vnode for the same JSON spares the work of comparing it at every poll.
  return useMemo(() => <Node value={value} depth={0} room={ROOM} />, [JSON.stringify(value)]);
}

interface Props<T> {
  readonly value: T;
  readonly depth: number;
  readonly room: number;
}

function Node({ value, depth, room }: Props<Json>): VNode {
  const hasMembers = (Array.isArray(value) || isJsonObject(value)) && Object.keys(value).length > 0;
  if (hasMembers && depth < DEEPEST_TABLE) return <Members value={value} depth={depth} room={room} />;
  const isString = typeof value === "string";
  return (
    <span class={isString ? "value string" : hasMembers ? "value" : "value literal"}>
      <Folded text={isString ? value : JSON.stringify(value)} room={room} />
    </span>
  );
}

function Members({ value, depth, room }: Props<Json[] | JsonObject>): VNode {
  const isList = Array.isArray(value);
  const [most, setMost] = useState(Math.min(Math.floor(room / ROW), isList ? ITEMS_AT_ONCE : Infinity));
  const [asSent, setAsSent] = useState(false);
  const members = Object.entries(value);
  const shown = members.slice(0, most);
  const share = Math.max(
    ROW,
    Math.floor(room / Math.max(1, shown.filter(([, each]) => isLarge(each)).length)),
  );
  const edits = editsIn(new Map(shown));

  function row([name, member]: [string, Json]): VNode | false {
    const edit = edits.get(name);
    if (edit && !asSent) {
      return (
        name === edit.names[0] && (
          <div key={name} class="edit">
            <dt>
              <Text>{edit.names.join(" → ")}</Text>
            </dt>
            <dd>
              <Diff before={edit.before} after={edit.after} />
            </dd>
          </div>
        )
      );
    }
    return (
      <div key={name}>
        <dt>
          {name.length > ROW ? <Folded text={name} room={ROW} /> : <Text>{isList ? `[${name}]` : name}</Text>}
        </dt>
        <dd>
          <Node value={member} depth={depth + 1} room={share} />
        </dd>
      </div>
    );
  }

  return (
    <>
      <dl class={isList ? "members items" : "members"}>{shown.map(row)}</dl>
      {edits.size > 0 && (
        <button type="button" class="quiet" onClick={() => setAsSent(!asSent)}>
          {asSent ? "Show what changes" : "Show both texts"}
        </button>
      )}
      {members.length > most && (
        <button type="button" class="fold" onClick={() => setMost(most * 2 + ITEMS_AT_ONCE)}>
          {counted(members.length - most, isList ? "more item" : "more field")}
        </button>
      )}
    </>
  );
}

function isLarge(value: Json): boolean {
  return typeof value === "string" ? value.length > ROW : typeof value === "object";
}

interface Edit {
  readonly names: readonly string[];
  readonly before: string;
  readonly after: string;
}

/** Each edit under both of its names. */
function editsIn(members: ReadonlyMap<string, Json>): Map<string, Edit> {
  const edits = new Map<string, Edit>();
  for (const [name, before] of members) {
    const other = REPLACEMENTS.get(name) ?? name.replace(/^old/, "new");
    const after = members.get(other);
    if (other === name || name.length > ROW || edits.has(other)) continue;
    // Two short words, such as an old and a new status, read better as they are.
    if (typeof before !== "string" || typeof after !== "string" || !/\s|.{40}/.test(before + after)) continue;
    const edit = { names: [name, other], before, after };
    edits.set(name, edit).set(other, edit);
  }
  return edits;
}
