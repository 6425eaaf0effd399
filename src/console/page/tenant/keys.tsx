import type { IssuedKey, Key } from "../../../api/credentials.ts";
import { account } from "../data/account.ts";
import { post, send } from "../data/api.ts";
import { useDraft } from "../data/drafts.ts";
import { useList } from "../data/reads.ts";
import { moment } from "../ui/format.ts";
import { Confirm, Field, Form, useFields } from "../ui/forms.tsx";
import { NewKey } from "../ui/new-key.tsx";
import { List } from "../ui/table.tsx";
import { Outcome, useAction } from "../ui/widgets.tsx";

const SCOPES = {
  read: "read: look at work",
  write: "write: also start and stop it",
  admin: "admin: also settings and approvals",
  hook: "hook: only /hooks/agent",
};

export function KeysPage() {
  const keys = useList<Key>("/v1/keys");
  const fields = useFields("key", { name: "", scope: "write" });
  const [made, setMade] = useDraft("key/made", true);
  const action = useAction();
  async function make(): Promise<void> {
    setMade((await post<IssuedKey>("/v1/keys", { ...fields.values, name: fields.values.name.trim() })).key);
    fields.clear();
    await keys.reload();
  }
  const isOwn = (id: string) => id === account.identity?.keyId;
  return (
    <div class="page">
      <Form title="Make a key" verb="Make" submit={make}>
        <Field label="Name" required hint="The audit log shows it." {...fields.bind("name")} />
        <Field label="Scope" options={SCOPES} {...fields.bind("scope")} />
      </Form>
      {made && <NewKey value={made} forget={() => setMade(undefined)} />}
      <Outcome of={action} />
      <List
        of={keys}
        label="Keys"
        none="There is no key."
        keyOf={({ id }) => id}
        columns={{
          Name: ({ id, name }) => (
            <>
              {name}
              {isOwn(id) && <small>You are signed in with it</small>}
            </>
          ),
          Scope: ({ scope }) => scope,
          Id: ({ id }) => <code>{id}</code>,
          Made: ({ createdAt }) => moment(createdAt),
        }}
        actions={({ id, name }) => (
          <Confirm
            verb="Revoke"
            what={name || id}
            action={action}
            work={() => send("DELETE", `/v1/keys/${id}`).then(keys.reload)}
            warning={
              isOwn(id)
                ? "You are signed in with this key, and will be signed out."
                : "Whatever uses it will be refused."
            }
          />
        )}
      />
    </div>
  );
}
