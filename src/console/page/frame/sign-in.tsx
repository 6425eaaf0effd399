import { useLayoutEffect, useRef } from "preact/hooks";
import { account } from "../data/account.ts";
import { identify } from "../data/api.ts";
import { bare } from "../ui/format.ts";
import { Logo } from "../ui/icons.tsx";
import { Outcome, useAction } from "../ui/widgets.tsx";

export function SignIn() {
  const action = useAction();
  const input = useRef<HTMLInputElement>(null);
  const remember = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    document.title = "Covey";
    input.current?.focus();
  }, []);

  function submit(event: Event): void {
    event.preventDefault();
    void action.run(async () => {
      const key = bare(input.current?.value ?? "");
      if (/[^ -~]/.test(key)) throw new Error("That has characters that no key has.");
      account.enter({ key }, await identify({ key }), remember.current?.checked);
    });
  }
  return (
    <main class="sign-in">
      <form onSubmit={submit}>
        <Logo />
        <h1>Covey console</h1>
        <p class="muted">Watch, steer and approve what your agents delegate.</p>
        <label>
          Key
          <input ref={input} type="password" required autocomplete="current-password" placeholder="cv_…" />
        </label>
        <label class="choice">
          <input ref={remember} type="checkbox" />
          Remember it on this device
        </label>
        <button type="submit" class="primary">
          Sign in
        </button>
        {action.outcome.text ? <Outcome of={action} /> : <p class="outcome failed">{account.reason}</p>}
        <p class="muted">
          Use a tenant's key or the operator's. <code>covey dev</code> prints one when it starts.
        </p>
      </form>
    </main>
  );
}
