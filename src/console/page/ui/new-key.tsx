import { useLayoutEffect, useRef } from "preact/hooks";
import { Button, Outcome, type Parent, useAction } from "./widgets.tsx";

/** A key that the service shows only once. */
export function NewKey({ value, forget, children }: Parent & { value: string; forget(): void }) {
  const input = useRef<HTMLInputElement>(null);
  const copying = useAction();
  useLayoutEffect(() => {
    input.current?.focus();
    input.current?.select();
  }, [value]);
  const copy = () => copying.run(() => navigator.clipboard.writeText(value).then(() => "Copied."));
  return (
    <section class="request" aria-label="A new key">
      <p>Copy this key now. It is not shown again. {children}</p>
      <input ref={input} class="mono" readOnly aria-label="The new key" value={value} />
      <footer>
        {isSecureContext && <Button onClick={copy}>Copy</Button>}
        <Button onClick={forget}>I have it</Button>
        <Outcome of={copying} />
      </footer>
    </section>
  );
}
