import type { IssuedKey } from "../../../api/credentials.ts";
import type { Runner } from "../../../api/runners.ts";
import { post } from "../data/api.ts";
import { useDraft } from "../data/drafts.ts";
import { POLL_MS, useList } from "../data/reads.ts";
import { moment } from "../ui/format.ts";
import { Field, Form, useFields } from "../ui/forms.tsx";
import { NewKey } from "../ui/new-key.tsx";
import { Pill } from "../ui/status.tsx";
import { List } from "../ui/table.tsx";

export function RunnersPage() {
  const runners = useList<Runner>("/v1/runners", {}, POLL_MS);
  const fields = useFields("runner", { name: "" });
  const [kept, keep] = useDraft("runner/made", true);
  const made: IssuedKey | undefined = kept && JSON.parse(kept);
  async function add(): Promise<void> {
    keep(JSON.stringify(await post("/v1/keys", { scope: "runner", name: fields.values.name.trim() })));
    fields.clear();
    await runners.reload();
  }
  return (
    <div class="page">
      <List
        of={runners}
        label="Runners"
        keyOf={({ name }) => name}
        none="There is no runner. One runs the agents' commands on a machine of yours."
        columns={{
          Name: ({ name }) => name,
          State: ({ connected }) => (
            <Pill text={connected ? "Connected" : "Not connected"} tone={connected ? "good" : "warn"} />
          ),
          "Last connected": ({ connectedAt }) => (connectedAt ? moment(connectedAt) : "Never"),
          Sandbox: ({ sandbox }) => sandbox ?? "–",
          Offers: ({ offers }) => offers?.join(", ") || "–",
          Commands: ({ commands }) => commands,
        }}
      />
      <Form title="Add a runner" verb="Make its key" submit={add}>
        <Field label="Name" required hint="The config chooses it with tools.exec.runner." {...fields.bind("name")} />
      </Form>
      {made && (
        <NewKey value={made.key} forget={() => keep(undefined)}>
          On the machine, set it as <code>COVEY_KEY</code> and run{" "}
          <code>
            COVEY_URL={location.origin} covey runner --name {made.name}
          </code>
        </NewKey>
      )}
    </div>
  );
}
