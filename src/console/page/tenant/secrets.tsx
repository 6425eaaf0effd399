import type { SecretInfo } from "../../../api/credentials.ts";
import { send } from "../data/api.ts";
import { useList } from "../data/reads.ts";
import { moment } from "../ui/format.ts";
import { Confirm, Field, Form, useFields } from "../ui/forms.tsx";
import { List } from "../ui/table.tsx";
import { Outcome, useAction } from "../ui/widgets.tsx";

const pathOf = (name: string): string => `/v1/secrets/${encodeURIComponent(name)}`;

export function SecretsPage() {
  const secrets = useList<SecretInfo>("/v1/secrets");
  const fields = useFields("secret", { name: "", value: "" }, ["value"]);
  const action = useAction();
  async function set(): Promise<string> {
    const name = fields.values.name.trim();
    await send("PUT", pathOf(name), { value: fields.values.value.trim() });
    fields.clear();
    await secrets.reload();
    return `${name} is set.`;
  }
  return (
    <div class="page">
      <Form title="Set a secret" verb="Set" submit={set}>
        <Field label="Name" required hint="The config refers to it as ${NAME}." {...fields.bind("name")} />
        <Field label="Value" rows={2} required hint="It is never shown again." {...fields.bind("value")} />
      </Form>
      <Outcome of={action} />
      <List
        of={secrets}
        label="Secrets"
        none="No secret is set."
        keyOf={({ name }) => name}
        columns={{ Name: ({ name }) => <code>{name}</code>, Changed: ({ updatedAt }) => moment(updatedAt) }}
        actions={({ name }) => (
          <Confirm
            verb="Delete"
            what={name}
            warning="Whatever refers to it will fail until it is set again."
            action={action}
            work={() => send("DELETE", pathOf(name)).then(secrets.reload)}
          />
        )}
      />
    </div>
  );
}
