import type { IssuedKey } from "../../../api/credentials.ts";
import type { Jurisdiction, MadeTenant, TenantSummary } from "../../../api/tenants.ts";
import { account } from "../data/account.ts";
import { post, send } from "../data/api.ts";
import { setDraft, useDraft } from "../data/drafts.ts";
import { POLL_MS, useList, useRead } from "../data/reads.ts";
import { go, linkTo } from "../frame/places.ts";
import { bytes } from "../ui/format.ts";
import { Confirm, Field, Form, useFields } from "../ui/forms.tsx";
import { NewKey } from "../ui/new-key.tsx";
import { Pill } from "../ui/status.tsx";
import { List } from "../ui/table.tsx";
import { Button, Figures, Outcome, Trouble, useAction } from "../ui/widgets.tsx";
import { costOf, isOperators, isToday, useSpend } from "./spend.ts";
import { PRIVATE_URLS, Terms } from "./terms.tsx";

const STATES = {
  active: { text: "Active", tone: "good" },
  suspended: { text: "Suspended", tone: "warn" },
  deleting: { text: "Being deleted", tone: "bad" },
} as const;

const PLACES: Record<Jurisdiction | "", string> = {
  "": "Anywhere",
  eu: "European Union",
  us: "United States",
  fedramp: "FedRAMP",
  "fedramp-high": "FedRAMP High",
};

/** Shows the tenant's own console, with the operator's key. */
export function openTenant(id: string, link = "#/"): void {
  go(link);
  account.actFor(id);
}

function OneTenant({ id }: { id: string }) {
  const path = `/admin/tenants/${encodeURIComponent(id)}`;
  const reading = useRead<TenantSummary>(path, POLL_MS);
  const { data: spend } = useSpend(id);
  const [key, setKey] = useDraft(`tenant/${id}/key`, true);
  const action = useAction();
  const { data: tenant, reload } = reading;
  const change = (verb: string) => post(`${path}/${verb}`).then(reload);
  const makeKey = async () => setKey((await post<IssuedKey>(`${path}/keys`, { name: "from the operator" })).key);
  async function erase(): Promise<void> {
    await send("DELETE", path);
    go("#/tenants");
    if (account.identity?.tenant === id) account.actFor(undefined);
  }
  return (
    <div class="page">
      <Trouble {...reading} />
      {tenant && (
        <div class="bar-of-actions">
          <div class="who">
            <h2>{id}</h2>
            <Pill {...STATES[tenant.state]} />
            {tenant.jurisdiction && <span class="muted">{PLACES[tenant.jurisdiction]}</span>}
          </div>
          {tenant.state !== "deleting" && <Button onClick={() => openTenant(id)}>Open its console</Button>}
          {tenant.state !== "deleting" && <Button onClick={() => action.run(makeKey)}>Make an admin key</Button>}
          {tenant.state === "suspended" && <Button onClick={() => action.run(() => change("resume"))}>Resume</Button>}
          {tenant.state === "active" && (
            <Confirm
              verb="Suspend"
              what={id}
              action={action}
              work={() => change("suspend")}
              warning="Its work pauses and new work is refused, until you resume it."
            />
          )}
          <Confirm
            verb="Delete"
            what={id}
            isGrave
            action={action}
            work={erase}
            warning="Its work stops and all of its data is erased. Its usage totals and your audit log stay."
          />
        </div>
      )}
      <Outcome of={action} />
      {key && (
        <NewKey value={key} forget={() => setKey(undefined)}>
          It signs in to this console as {id}'s admin.
        </NewKey>
      )}
      {tenant && (
        <Figures
          figures={{
            Today: costOf(spend, id, isToday),
            "This month": costOf(spend, id),
            "Of that, yours": costOf(spend, id, isOperators),
            Stored: bytes(tenant.storedBytes),
          }}
        />
      )}
      {tenant && tenant.state !== "deleting" && <Terms {...{ tenant, reload }} />}
    </div>
  );
}

function Tenants() {
  const tenants = useList<TenantSummary>("/admin/tenants", {}, POLL_MS);
  const spend = useSpend();
  const fields = useFields("tenant", { id: "", allowPrivateUrls: "false", jurisdiction: "" });
  async function make(): Promise<void> {
    const setup = {
      id: fields.values.id.trim().toLowerCase(),
      allowPrivateUrls: fields.values.allowPrivateUrls === "true",
      jurisdiction: fields.values.jurisdiction || undefined,
    };
    const { id, key } = await post<MadeTenant>("/admin/tenants", setup);
    fields.clear();
    setDraft(`tenant/${id}/key`, key, true);
    go(linkTo("tenants", id));
  }
  return (
    <div class="page">
      <Trouble {...spend} />
      <List
        of={tenants}
        label="Tenants"
        none="There is no tenant yet. Make the first below."
        keyOf={({ id }) => id}
        columns={{
          Tenant: ({ id }) => <a href={linkTo("tenants", id)}>{id}</a>,
          State: ({ state }) => <Pill {...STATES[state]} />,
          Stored: ({ storedBytes, quotas }) => `${bytes(storedBytes)} of ${bytes(quotas.storedBytes)}`,
          "Runs at once": ({ quotas }) => quotas.maxConcurrent,
          Today: ({ id }) => costOf(spend.data, id, isToday),
          "This month": ({ id }) => costOf(spend.data, id),
        }}
      />
      <Form title="Make a tenant" verb="Make" submit={make}>
        <Field label="Id" required hint="Small letters, digits and hyphens" {...fields.bind("id")} />
        <Field
          label="Private addresses"
          options={PRIVATE_URLS}
          hint="Allow them for a model on your own network."
          {...fields.bind("allowPrivateUrls")}
        />
        <Field
          label="Jurisdiction"
          options={PLACES}
          hint="Only on Cloudflare. It cannot be changed."
          {...fields.bind("jurisdiction")}
        />
      </Form>
    </div>
  );
}

export function TenantsPage({ place: [id] }: { place: string[] }) {
  return id ? <OneTenant id={id} /> : <Tenants />;
}
