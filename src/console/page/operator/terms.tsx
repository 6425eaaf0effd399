import type { OperatorSettings, TenantSummary } from "../../../api/tenants.ts";
import { send } from "../data/api.ts";
import { Field, Form, useFields } from "../ui/forms.tsx";

type Quota = keyof TenantSummary["quotas"];

const QUOTAS: Partial<Record<Quota, string>> = {
  maxConcurrent: "Runs at once",
  requestsPerMinute: "Requests a minute",
  storedBytes: "Stored bytes",
  runSteps: "Model calls in a run",
  workflowAgents: "Agents in a workflow",
  runSeconds: "Seconds of a run",
};

const CAPS = { dailyCapUsd: "Daily cap, in dollars", monthlyCapUsd: "Monthly cap, in dollars" };

export const PRIVATE_URLS = { false: "Refused", true: "Allowed" };
const namesIn = (text: string): string[] => text.split(/[\s,]+/).filter(Boolean);

/** What only the operator sets. Only the fields that were changed are sent. */
export function Terms({ tenant, reload }: { tenant: TenantSummary; reload(): Promise<void> }) {
  const quotas = Object.keys(tenant.quotas) as Quota[];
  const caps = Object.keys(CAPS) as (keyof typeof CAPS)[];
  const fields = useFields<string>(`terms/${tenant.id}`, {
    ...Object.fromEntries(quotas.map((name) => [name, String(tenant.quotas[name])])),
    ...Object.fromEntries(caps.map((name) => [name, String(tenant[name] ?? "")])),
    providers: tenant.providers.join(", "),
    allowPrivateUrls: String(tenant.allowPrivateUrls),
  });
  const { values, isChanged } = fields;
  const numbers = (names: string[]) =>
    Object.fromEntries(names.filter(isChanged).map((name) => [name, Number(values[name])]));
  async function save(): Promise<string> {
    const settings: OperatorSettings = {
      ...numbers(caps),
      ...(quotas.some(isChanged) && { quotas: numbers(quotas) }),
      ...(isChanged("providers") && { providers: namesIn(values.providers ?? "") }),
      ...(isChanged("allowPrivateUrls") && { allowPrivateUrls: values.allowPrivateUrls === "true" }),
    };
    await send("PUT", `/admin/tenants/${tenant.id}`, settings);
    await reload();
    fields.clear();
    return "Saved.";
  }
  return (
    <Form title="Quotas and caps" verb="Save" submit={save}>
      {quotas.map((name) => (
        <Field key={name} label={QUOTAS[name] ?? name} type="number" required {...fields.bind(name)} />
      ))}
      <Field label="Your providers" hint="Those of COVEY_PROVIDERS that it may use" {...fields.bind("providers")} />
      {caps.map((name) => (
        <Field
          key={name}
          label={CAPS[name]}
          type="number"
          required={tenant[name] !== undefined}
          hint="For your providers"
          {...fields.bind(name)}
        />
      ))}
      <Field
        label="Private addresses"
        options={PRIVATE_URLS}
        hint="In its config's URLs"
        {...fields.bind("allowPrivateUrls")}
      />
    </Form>
  );
}
