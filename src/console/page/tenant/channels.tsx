import { useState } from "preact/hooks";
import type { SetupReport } from "../../../api/adapter.ts";
import type { ChannelAccount, Pairing } from "../../../api/channels.ts";
import { post } from "../data/api.ts";
import { changeConfig } from "../data/config.ts";
import { POLL_MS, useList } from "../data/reads.ts";
import { bare, moment } from "../ui/format.ts";
import { Confirm, Field, Form, optionsOf, useFields } from "../ui/forms.tsx";
import { Pill } from "../ui/status.tsx";
import { List } from "../ui/table.tsx";
import { Button, Outcome, useAction } from "../ui/widgets.tsx";

/** The keys that each channel cannot do without. The config has the others. */
const NEEDED: Record<string, Record<string, string>> = {
  telegram: { botToken: "Bot token" },
  slack: { botToken: "Bot token", signingSecret: "Signing secret" },
  discord: { token: "Bot token", publicKey: "Public key" },
  webhook: { secret: "Signing secret", url: "Address for answers" },
};

const STEPS = {
  ok: { text: "Done", tone: "good" },
  todo: { text: "To do", tone: "warn" },
  failed: { text: "Failed", tone: "bad" },
} as const;

function AddChannel({ reload }: { reload(): Promise<void> }) {
  const choice = useFields("channel", { channel: "telegram" });
  const { channel } = choice.values;
  const needed = NEEDED[channel] ?? {};
  const keys = Object.keys(needed);
  const secrets = keys.filter((key) => /token|secret/i.test(key));
  const fields = useFields(`channel/${channel}`, Object.fromEntries(keys.map((key) => [key, ""])), secrets);
  async function add(): Promise<string> {
    const settings = Object.fromEntries(Object.entries(fields.values).map(([key, value]) => [key, bare(value)]));
    await changeConfig({ channels: { [channel]: { ...settings, enabled: true } } });
    fields.clear();
    await reload();
    return `${channel} is in the config. Now set it up, above.`;
  }
  return (
    <Form title="Add a channel" verb="Add" submit={add}>
      <Field label="Channel" options={optionsOf(Object.keys(NEEDED))} {...choice.bind("channel")} />
      {Object.entries(needed).map(([key, label]) => (
        <Field key={`${channel} ${key}`} label={label} required {...fields.bind(key)} />
      ))}
    </Form>
  );
}

function Report({ steps, manifest }: SetupReport) {
  return (
    <section class="card form" aria-label="Set-up">
      {steps.map(({ state, text }) => (
        <p key={text}>
          <Pill {...STEPS[state]} /> {text}
        </p>
      ))}
      {manifest && (
        <details>
          <summary>The app's manifest</summary>
          <pre>{JSON.stringify(manifest, null, 2)}</pre>
        </details>
      )}
    </section>
  );
}

function People() {
  const people = useList<Pairing>("/v1/pairing", {}, POLL_MS);
  const action = useAction();
  function actions({ channel, code, senderId, senderName }: Pairing) {
    const name = senderName ?? senderId;
    const approve = () => action.run(() => post("/v1/pairing/approve", { channel, code }).then(people.reload));
    return (
      <>
        {code && (
          <Button kind="primary" label={`Approve ${name}`} onClick={approve}>
            Approve
          </Button>
        )}
        <Confirm
          verb="Remove"
          what={name}
          warning="They will have to ask again."
          action={action}
          work={() => post("/v1/pairing/revoke", { channel, senderId }).then(people.reload)}
        />
      </>
    );
  }
  return (
    <>
      <h2>Pairing</h2>
      <Outcome of={action} />
      <List
        of={people}
        label="People"
        none="Nobody has asked to be let in."
        actions={actions}
        keyOf={({ channel, accountId, senderId }) => `${channel} ${accountId} ${senderId}`}
        columns={{
          Person: ({ senderName, senderId }) => (
            <>
              {senderName}
              <small>{senderId}</small>
            </>
          ),
          Channel: ({ channel }) => channel,
          Code: ({ code }) => (code ? <code>{code}</code> : <Pill text="Approved" tone="good" />),
          Asked: ({ requestedAtMs }) => moment(requestedAtMs),
        }}
      />
    </>
  );
}

export function ChannelsPage() {
  const accounts = useList<ChannelAccount>("/v1/channels");
  const [report, setReport] = useState<SetupReport | undefined>(undefined);
  const action = useAction();
  // Behind a proxy, the service itself does not know that it is reached over TLS.
  const publicUrl = location.protocol === "https:" ? location.origin : undefined;
  const setUp = ({ channel, accountId }: ChannelAccount) =>
    action.run(async () =>
      setReport(await post<SetupReport>(`/v1/channels/${channel}/setup`, { accountId, publicUrl })),
    );
  return (
    <div class="page">
      <List
        of={accounts}
        label="Channels"
        none="No channel is in the config."
        keyOf={({ channel, accountId }) => `${channel} ${accountId}`}
        columns={{
          Channel: ({ channel }) => channel,
          Account: ({ accountId }) => accountId,
          Strangers: ({ dmPolicy }) => dmPolicy,
        }}
        actions={(it) => (
          <Button label={`Set up ${it.channel} ${it.accountId}`} onClick={() => setUp(it)}>
            Set up
          </Button>
        )}
      />
      <Outcome of={action} />
      <div aria-live="polite" class="cards">
        {report && <Report {...report} />}
      </div>
      <AddChannel reload={accounts.reload} />
      <People />
    </div>
  );
}
