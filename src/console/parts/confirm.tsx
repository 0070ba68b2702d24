import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Order, send, useProgress } from "../live/outbox.js";
import { useArmed } from "./armed.js";
import { Notice } from "./notice.js";
import { Text } from "./text.js";

interface Props {
  readonly order: Order;
  readonly verb: string;
  /** False while something that must be read first is missing. */
  readonly ready?: boolean;
  readonly children: ComponentChildren;
  readonly onConfirm: () => Promise<unknown>;
  readonly onClose: () => void;
}

/** Names what is about to be done, and to what, whatever moves in the list behind it. */
export function Confirm({ order, verb, ready = true, children, onConfirm, onClose }: Props): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  const armed = useArmed() && ready;
  const { sending, problem } = useProgress(order.id);
  const [sent, setSent] = useState(false);
  useLayoutEffect(() => dialog.current?.showModal(), []);

  function submit(event: Event): void {
    event.preventDefault();
    if (!armed) return;
    setSent(true);
    send(order, async () => {
      await onConfirm();
      dialog.current?.close();
    });
  }

  // What has been sent cannot be called back, so nothing may look as if it did that.
  return (
    <dialog
      ref={dialog}
      aria-labelledby={heading}
      onCancel={(event) => sending && event.preventDefault()}
      onClose={onClose}
    >
      <form class="stack" onSubmit={submit}>
        <h2 id={heading}>
          <Text>{order.label}</Text>?
        </h2>
        {children}
        <footer class="stack">
          {sent && problem && <Notice tone="bad">{problem}</Notice>}
          <div class="buttons">
            <button type="button" aria-disabled={sending} onClick={() => sending || dialog.current?.close()}>
              {sent && !sending ? "Close" : "Cancel"}
            </button>
            <button class="primary" aria-disabled={sending || !armed}>
              {sending ? "Sending…" : verb}
            </button>
          </div>
        </footer>
      </form>
    </dialog>
  );
}

interface FieldProps {
  readonly label?: string;
  readonly required?: boolean;
  readonly text: string;
  readonly onEdit: (text: string) => void;
}

export function CommentField({ label = "Comment (optional)", required, text, onEdit }: FieldProps): VNode {
  return (
    <label class="field">
      {label}
      <input
        required={required}
        pattern={required ? ".*\\S.*" : undefined}
        maxLength={2000}
        autocomplete="off"
        value={text}
        onInput={(event) => onEdit(event.currentTarget.value)}
      />
    </label>
  );
}
