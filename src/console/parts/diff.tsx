import { diffArrays, diffLines } from "diff";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { Folded, Unchanged } from "./fold.js";

/** Past these, texts are shown as replaced whole, which is as true and much cheaper to find. */
const LINE_LIMITS = { maxEditLength: 1000, timeout: 2000 };
const WORD_LIMITS = { maxEditLength: 200, timeout: 500 };

/** A word in any script, or one sign. Half of an emoji, or of a Persian word, would be marked as hiding a character. */
const WORD =
  /\r?\n|[^\S\r\n]+|\p{Ideographic}|[\p{L}\p{N}_][\p{L}\p{N}\p{M}_\u200c\u200d]*|\p{RI}{2}|.(?:\u200d\p{Emoji}|\p{Grapheme_Extend}|\p{Emoji_Modifier})*/gsu;

type Side = "removed" | "added";

interface Part {
  readonly value: string;
  readonly removed?: boolean;
  readonly added?: boolean;
}

/** The lines that an edit removes and adds, with the words that differ marked. */
export function Diff({ before, after }: { before: string; after: string }): VNode {
  return useMemo(() => {
    const parts: Part[] = diffLines(before, after, LINE_LIMITS) ?? [
      { value: before, removed: true },
      { value: after, added: true },
    ];
    return (
      <div class="diff value">
        {before === after && <p class="fine">Both are the same.</p>}
        {parts.map((part, index) => {
          const [previous, next] = [parts[index - 1], parts[index + 1]];
          if (part.removed && next?.added) return <Replaced before={part.value} after={next.value} />;
          if (part.removed) return <Lines side="removed" text={part.value} />;
          if (part.added) return !previous?.removed && <Lines side="added" text={part.value} />;
          return (
            <div>
              <Unchanged text={part.value} first={!previous} last={!next} />
            </div>
          );
        })}
      </div>
    );
  }, [before, after]);
}

function Lines({ side, text, words }: { side: Side; text: string; words?: Part[] | undefined }): VNode {
  const Mark = side === "removed" ? "del" : "ins";
  const own = words?.filter((word) => word[side] || !(word.removed || word.added));
  return (
    <div class={side} role="group" aria-label={side}>
      {own?.map((word) =>
        word[side] ? (
          <Mark>
            <ChangedWords text={word.value} />
          </Mark>
        ) : (
          <Unchanged text={word.value} />
        ),
      ) ?? <Folded text={text} />}
    </div>
  );
}

function Replaced({ before, after }: { before: string; after: string }): VNode {
  const words = diffArrays(before.match(WORD) ?? [], after.match(WORD) ?? [], WORD_LIMITS)?.map((part) => ({
    ...part,
    value: part.value.join(""),
  }));
  return (
    <>
      <Lines side="removed" text={before} words={words} />
      <Lines side="added" text={after} words={words} />
    </>
  );
}

/** A line's ending is named where it is all that changed. */
function ChangedWords({ text }: { text: string }): VNode {
  if (!/^\r?\n$/.test(text)) return <Folded text={text} />;
  return (
    <>
      <mark>{text === "\n" ? "LF" : "CRLF"}</mark>
      {"\n"}
    </>
  );
}
