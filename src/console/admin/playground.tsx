import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Explanation } from "../../protocol/explanation.js";
import { causeOf } from "../api.js";
import { useDraft } from "../live/draft.js";
import { Page } from "../parts/layout.js";
import { Empty, Notice } from "../parts/notice.js";
import { useSession } from "../session.js";
import { Explained } from "./explained.js";

const SAMPLE_REQUEST = `{
  "caller": { "id": "support-service", "roles": ["caller"] },
  "subject": {
    "id": "support-bot",
    "properties": { "roles": ["support"] }
  },
  "action": "refund",
  "args": { "amount": 250 }
}`;

type Answer =
  | { readonly is: "none" | "awaited" }
  | { readonly is: "refused"; readonly problem: string }
  | { readonly is: "explained"; readonly request: string; readonly explanation: Explanation };

export function Playground(): VNode {
  const { api } = useSession();
  const [text, setText] = useDraft("playground", SAMPLE_REQUEST);
  const [answer, setAnswer] = useState<Answer>({ is: "none" });

  function explain(event: Event): void {
    event.preventDefault();
    if (answer.is === "awaited") return;
    setAnswer({ is: "awaited" });
    // Sent as typed, so that the service's own parser is the one that judges it.
    api.post<Explanation>("explain", text).then(
      (explanation) => setAnswer({ is: "explained", request: text, explanation }),
      (error: unknown) => setAnswer({ is: "refused", problem: causeOf(error) }),
    );
  }

  return (
    <Page
      title="Playground"
      lead="See what the active policy makes of a request, rule by rule. Nothing is proposed, charged or run."
    >
      <div class="playground">
        <form class="stack" onSubmit={explain}>
          <textarea
            aria-label="Request"
            rows={11}
            spellcheck={false}
            autocapitalize="off"
            value={text}
            onInput={(event) => setText(event.currentTarget.value)}
            onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && explain(event)}
          />
          <button class="primary" aria-keyshortcuts="Control+Enter">
            Explain <kbd aria-hidden>Ctrl Enter</kbd>
          </button>
        </form>
        <div class="stack" aria-live="polite">
          <Shown answer={answer} text={text} />
        </div>
      </div>
    </Page>
  );
}

function Shown({ answer, text }: { answer: Answer; text: string }): VNode {
  switch (answer.is) {
    case "none":
      return (
        <Empty title="Nothing explained yet">
          Paste the body of a <code>POST /decide</code>, and add the <code>caller</code> that would send it.
        </Empty>
      );
    case "awaited":
      return <Empty title="Sending…" />;
    case "refused":
      return <Notice tone="bad">{answer.problem}</Notice>;
    case "explained":
      return (
        <>
          {answer.request !== text && (
            <Notice tone="wait">The request has been edited since this answer.</Notice>
          )}
          <Explained explanation={answer.explanation} />
        </>
      );
  }
}
