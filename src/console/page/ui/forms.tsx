import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { draftOf, setDraft, useDraft } from "../data/drafts.ts";
import { type Action, Button, Outcome, type Parent, useAction } from "./widgets.tsx";

interface Bound {
  value: string;
  set(value: string): void;
  isSecret?: boolean;
}

export interface Fields<Name extends string> {
  values: Record<Name, string>;
  bind(name: Name): Bound;
  isChanged(name: Name): boolean;
  clear(): void;
}

/** Each field is a draft, and has its initial value until something is typed in it. */
export function useFields<Name extends string>(
  form: string,
  initial: Record<Name, string>,
  secrets: NoInfer<Name>[] = [],
): Fields<Name> {
  useDraft(form);
  const names = Object.keys(initial) as Name[];
  const values = Object.fromEntries(names.map((name) => [name, draftOf(`${form}/${name}`) ?? initial[name]])) as Record<
    Name,
    string
  >;
  return {
    values,
    bind(name) {
      const isSecret = secrets.includes(name);
      return { value: values[name], isSecret, set: (value) => setDraft(`${form}/${name}`, value, isSecret) };
    },
    isChanged: (name) => values[name] !== initial[name],
    clear() {
      for (const name of names) setDraft(`${form}/${name}`, undefined);
    },
  };
}

interface FieldProps extends Bound {
  label: string;
  hint?: string;
  /** Each value with its words. */
  options?: Record<string, string>;
  rows?: number;
  type?: "number" | "search" | "url" | "datetime-local";
  required?: boolean;
}

export function Field({ label, hint, options, rows, type, required, value, set, isSecret }: FieldProps) {
  const id = useId();
  const onInput = ({ currentTarget }: Event) => set((currentTarget as HTMLInputElement).value);
  const shared = { id, value, required, onInput, "aria-describedby": hint && `${id}-hint` };
  const plain = { spellcheck: false, autocapitalize: "none", autocomplete: isSecret ? "new-password" : "off" } as const;
  const kind = {
    type: isSecret ? "password" : (type ?? "text"),
    ...(type === "number" && { min: 0, step: "any" }),
  } as { type: "text" };
  return (
    <div class={rows ? "field whole" : "field"}>
      <label for={id}>{label}</label>
      {options ? (
        <select {...shared}>
          {Object.entries(options).map(([it, words]) => (
            <option key={it} value={it}>
              {words}
            </option>
          ))}
        </select>
      ) : rows ? (
        <textarea {...shared} {...(isSecret && plain)} rows={rows} />
      ) : (
        <input {...shared} {...plain} {...kind} />
      )}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export const optionsOf = (values: readonly string[]): Record<string, string> =>
  Object.fromEntries(values.map((it) => [it, it]));

export function Form({
  title,
  verb,
  submit,
  children,
}: Parent & { title: string; verb: string; submit(): Promise<unknown> }) {
  const action = useAction();
  function onSubmit(event: Event): void {
    event.preventDefault();
    void action.run(submit);
  }
  return (
    <form class="card form" aria-label={title} onSubmit={onSubmit}>
      <h2>{title}</h2>
      <div class="fields">{children}</div>
      <footer>
        <button type="submit" class="primary" aria-disabled={action.isBusy || undefined}>
          {verb}
        </button>
        <Outcome of={action} />
      </footer>
    </form>
  );
}

interface ConfirmProps {
  verb: string;
  /** The name of what it is done to. */
  what: string;
  /** What follows from it. */
  warning: string;
  /** Whether that name must be typed. */
  isGrave?: boolean;
  action: Action;
  work(): Promise<unknown>;
}

function Question({ verb, what, warning, isGrave, action, work, onClose }: ConfirmProps & { onClose(): void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [typed, setTyped] = useState("");
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const isSure = !isGrave || typed.trim() === what;
  function onSubmit(event: Event): void {
    event.preventDefault();
    if (!isSure) return;
    dialog.current?.close();
    // The button that had the focus may go with what it was for.
    document.querySelector("main")?.focus();
    void action.run(work);
  }
  return (
    <dialog ref={dialog} aria-label={`${verb} ${what}?`} onClose={onClose}>
      <form class="form" onSubmit={onSubmit}>
        <h2>
          {verb} {what}?
        </h2>
        <p>{warning}</p>
        {isGrave && <Field label={`Type ${what} to go on`} value={typed} set={setTyped} />}
        <footer>
          <Button onClick={() => dialog.current?.close()}>Cancel</Button>
          <button type="submit" class="danger" aria-disabled={!isSure || undefined}>
            {verb}
          </button>
        </footer>
      </form>
    </dialog>
  );
}

/** A button for what cannot be undone. It asks first. */
export function Confirm(props: ConfirmProps) {
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      <Button kind="danger" label={`${props.verb} ${props.what}`} onClick={() => setAsking(true)}>
        {props.verb}
      </Button>
      {isAsking && <Question {...props} onClose={() => setAsking(false)} />}
    </>
  );
}
