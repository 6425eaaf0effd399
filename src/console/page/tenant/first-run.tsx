import { useState } from "preact/hooks";
import type { Provider } from "../../../api/config.ts";
import type { CheckTarget, LiveCheck } from "../../../api/doctor.ts";
import type { Page } from "../../../api/pages.ts";
import type { SessionDetail } from "../../../api/sessions.ts";
import { DEMO_MODEL } from "../../../models/defaults.ts";
import { may } from "../data/account.ts";
import { get, post, randomName, send, sessionPath } from "../data/api.ts";
import { changeConfig } from "../data/config.ts";
import { type Reading, useRead } from "../data/reads.ts";
import { go, sessionLink } from "../frame/places.ts";
import { bare } from "../ui/format.ts";
import { Field, Form, optionsOf, useFields } from "../ui/forms.tsx";
import { Trouble } from "../ui/widgets.tsx";

/** The provider's name in the config, for a server of one's own. */
const OWN = "own";
const FIRST_MESSAGE = "Have one sub-agent name a river and another a mountain. Then tell me both.";

const useModels = (): Reading<{ data: CheckTarget[] }> => useRead("/v1/doctor/models");

/** Leads a tenant that has no model yet to this page. */
export function DemoNotice() {
  if (useModels().data?.data[0]?.model !== DEMO_MODEL) return null;
  return (
    <p class="trouble">
      The demo model answers, from a script.{" "}
      {may("admin") ? <a href="#/setup">Connect a model</a> : "An admin can connect a real one."}
    </p>
  );
}

async function check(model: string): Promise<string> {
  const { ok, summary, advice = "" } = await post<LiveCheck>("/v1/doctor/models", { model });
  if (!ok) throw new Error(`${model} failed its check. ${summary} ${advice}`);
  return `${model} works. ${summary}`;
}

function Connect({ providers, onChange }: { providers: Provider[]; onChange(works: boolean): void }) {
  const choice = useFields("setup", { provider: providers[0]?.id ?? OWN });
  const name = choice.values.provider;
  const provider = providers.find(({ id }) => id === name);
  const fields = useFields(`setup/${name}`, { url: "", model: provider?.model ?? "", key: "" }, ["key"]);

  async function connect(): Promise<string> {
    const [key, id] = [bare(fields.values.key), fields.values.model.trim()];
    const secret = provider ? provider.secret : "OWN_API_KEY";
    if (secret && key) await send("PUT", `/v1/secrets/${secret}`, { value: key });
    const own = { baseUrl: fields.values.url.trim(), ...(key && { apiKey: `\${${secret}}` }) };
    if (!provider) await changeConfig({ models: { providers: { [OWN]: own } } });
    onChange(false);
    // Only a model that has passed becomes the default.
    const verdict = await check(`${name}/${id}`);
    await changeConfig({ agents: { defaults: { model: { primary: `${name}/${id}` } } } });
    fields.bind("key").set("");
    onChange(true);
    return verdict;
  }
  const options = { ...optionsOf(providers.map(({ id }) => id)), [OWN]: "Another OpenAI-compatible server" };
  return (
    <Form title="1. Connect a model" verb="Save and check" submit={connect}>
      <Field label="Provider" options={options} {...choice.bind("provider")} />
      {!provider && (
        <Field label="Address" type="url" required hint="Such as https://api.example.com/v1" {...fields.bind("url")} />
      )}
      <Field label="Model" required hint="The check makes one small, billed call." {...fields.bind("model")} />
      {(!provider || provider.secret) && (
        <Field
          label="API key"
          hint="It is stored as a secret. Leave it empty to keep the stored one."
          {...fields.bind("key")}
        />
      )}
    </Form>
  );
}

function FirstAnswer() {
  const fields = useFields("first", { text: FIRST_MESSAGE });
  const [name] = useState(`console:${randomName()}`);
  async function ask(): Promise<void> {
    await post(`${sessionPath(name)}/messages`, fields.values, name);
    const { key } = await get<SessionDetail>(sessionPath(name));
    fields.clear();
    go(sessionLink(key));
  }
  return (
    <Form title="2. Get a first answer" verb="Ask" submit={ask}>
      <Field label="Message" rows={2} required {...fields.bind("text")} />
    </Form>
  );
}

/** From a provider's key to a first answer. */
export function FirstRunPage() {
  const providers = useRead<Page<Provider>>("/v1/config/providers");
  const models = useModels();
  const [works, setWorks] = useState(false);
  const current = models.data?.data[0]?.model;
  function onChange(hasPassed: boolean): void {
    setWorks(hasPassed);
    void models.reload();
  }
  return (
    <div class="page">
      <Trouble {...providers} />
      {current && (
        <p class="muted">
          The agents now use <code>{current}</code>.
        </p>
      )}
      {providers.data && <Connect providers={providers.data.data} onChange={onChange} />}
      {works && <FirstAnswer />}
    </div>
  );
}
