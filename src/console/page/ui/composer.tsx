import { useLayoutEffect, useRef } from "preact/hooks";
import { randomName } from "../data/api.ts";
import { draftOf, useDraft } from "../data/drafts.ts";
import { Icon } from "./icons.tsx";
import { Button, Outcome, type Parent, useAction } from "./widgets.tsx";

interface Props extends Parent {
  label: string;
  /** The name of its draft. */
  box: string;
  send(text: string, idempotencyKey: string): Promise<unknown>;
  takesFocus?: boolean;
  hasReturned?: boolean;
}

/**
 * A box for a message, which Enter sends. The text stays in it unless `send` succeeds, and a second try of the same
 * text has the same idempotency key.
 */
export function Composer({ label, box, send, takesFocus, hasReturned, children }: Props) {
  const [draft = "", setDraft] = useDraft(box);
  const action = useAction();
  const last = useRef({ text: "", key: "" });
  const input = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (takesFocus) input.current?.focus();
  }, [takesFocus]);

  const submit = () =>
    action.run(async () => {
      const text = draftOf(box) ?? "";
      if (!text.trim()) return;
      if (last.current.text !== text) last.current = { text, key: randomName() };
      const reply = await send(text, last.current.key);
      last.current = { text: "", key: "" };
      // More may have been typed, or have come back, meanwhile.
      const now = draftOf(box) ?? "";
      const rest = now.endsWith(text) ? now.slice(0, -text.length).trimEnd() : now.replace(text, "");
      setDraft(rest || undefined);
      return reply;
    });
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    void submit();
  }
  return (
    <div class="composer">
      {hasReturned && draft ? (
        <p class="outcome" role="status">
          What you sent was never read, so it is back here.
        </p>
      ) : null}
      <Outcome of={action} />
      <div class="box">
        <textarea
          ref={input}
          rows={1}
          aria-label={label}
          placeholder={label}
          value={draft}
          onKeyDown={onKeyDown}
          onInput={({ currentTarget }) => setDraft(currentTarget.value || undefined)}
        />
        {children}
        <Button kind="primary square" label="Send" onClick={submit}>
          <Icon name="send" />
        </Button>
      </div>
    </div>
  );
}
