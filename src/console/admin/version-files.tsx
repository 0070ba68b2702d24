import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { PolicyFile, VersionDetail } from "../../protocol/version.js";
import { useOnce } from "../live/poll.js";
import { Diff } from "../parts/diff.js";
import { Folded } from "../parts/fold.js";
import { Unloaded } from "../parts/notice.js";
import { Text } from "../parts/text.js";
import { useSession } from "../session.js";

/** A version's files, which are loaded when someone asks to see them. */
export function VersionFiles({ version }: { version: string }): VNode {
  const { api } = useSession();
  const [open, setOpen] = useState(false);
  const { value, stale } = useOnce(open ? version : undefined, () =>
    api.get<VersionDetail>(`policies/${version}`),
  );
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>Files</summary>
      {open && value === undefined && <Unloaded stale={stale} />}
      {value?.files.map(({ path, text }) => (
        <File key={path} path={path}>
          <div class="value">
            <Folded text={text} />
          </div>
        </File>
      ))}
    </details>
  );
}

export function ChangedFiles({ before, after }: Record<"before" | "after", readonly PolicyFile[]>): VNode {
  const [old, now] = [textsOf(before), textsOf(after)];
  const paths = [...new Set([...now.keys(), ...old.keys()])].filter(
    (path) => old.get(path) !== now.get(path),
  );
  return (
    <div>
      {paths.map((path) => (
        <File key={path} path={path}>
          <Diff before={old.get(path) ?? ""} after={now.get(path) ?? ""} />
        </File>
      ))}
    </div>
  );
}

function textsOf(files: readonly PolicyFile[]): Map<string, string> {
  return new Map(files.map(({ path, text }) => [path, text]));
}

function File({ path, children }: { path: string; children: VNode }): VNode {
  return (
    <figure class="file">
      <figcaption>
        <Text>{path}</Text>
      </figcaption>
      {children}
    </figure>
  );
}
