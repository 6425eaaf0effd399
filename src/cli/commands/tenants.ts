import type { Resealed } from "../../api/credentials.ts";
import type { TenantTask } from "../../api/tasks.ts";
import type { Deletion, MadeTenant, TenantSummary } from "../../api/tenants.ts";
import { fingerprintOf } from "../../objects/tenant/master-key.ts";
import { type Context, defineCommand, required, runAction, UsageError } from "../command.ts";
import { table } from "../format.ts";

const options = {
  quota: {
    type: "string",
    multiple: true,
    description: "name=value: maxConcurrent, requestsPerMinute, storedBytes, runSteps, runSeconds or workflowAgents",
  },
  providers: { type: "string", description: 'Which of COVEY_PROVIDERS it may use, with commas between; "" for none' },
  "daily-cap": { type: "string", description: "What those may cost in a UTC day, in dollars" },
  "monthly-cap": { type: "string", description: "And in a calendar month" },
  jurisdiction: { type: "string", description: "create: where Cloudflare keeps its data, such as eu" },
  "private-urls": { type: "string", description: "allow or refuse private addresses in its config" },
  yes: { type: "boolean", description: "delete: confirm that all of the tenant's data is to be erased" },
} as const;

type TenantsContext = Context<typeof options>;

function numberIn(text: string | undefined, what: string): number {
  if (text?.trim() && Number.isFinite(Number(text))) return Number(text);
  throw new UsageError(`${what} takes a number.`);
}

function termsOf({ flags }: TenantsContext): object {
  const { quota = [], providers, "daily-cap": cap, "monthly-cap": monthlyCap, "private-urls": privateUrls } = flags;
  if (privateUrls !== undefined && !["allow", "refuse"].includes(privateUrls)) {
    throw new UsageError("--private-urls takes allow or refuse.");
  }
  const quotas = quota
    .map((pair) => pair.split("="))
    .map(([name, value]) => [name, numberIn(value, `--quota ${name}=`)]);
  return {
    quotas: Object.fromEntries(quotas),
    providers: providers?.split(",").flatMap((name) => name.trim() || []),
    dailyCapUsd: cap === undefined ? undefined : numberIn(cap, "--daily-cap"),
    monthlyCapUsd: monthlyCap === undefined ? undefined : numberIn(monthlyCap, "--monthly-cap"),
    jurisdiction: flags.jurisdiction,
    allowPrivateUrls: privateUrls && privateUrls === "allow",
  };
}

const pathOf = (id: string | undefined): string =>
  `/admin/tenants/${encodeURIComponent(required(id, "the tenant's id"))}`;

async function show({ admin, print }: TenantsContext, id: string | undefined): Promise<void> {
  const tenant = await admin().get<TenantSummary>(pathOf(id));
  const { quotas, createdAt, ...rest } = tenant;
  const rows = Object.entries({ ...rest, created: new Date(createdAt).toISOString() });
  print(tenant, table([...rows, ...Object.entries(quotas).map(([name, value]) => [`quota ${name}`, value])]));
}

function switchTo(verb: string) {
  return async ({ admin, print }: TenantsContext, id: string | undefined): Promise<void> => {
    const tenant = await admin().post<TenantSummary>(`${pathOf(id)}/${verb}`);
    print(tenant, `${tenant.id} is ${tenant.state}.`);
  };
}

export default defineCommand({
  summary: "Make, limit, suspend and delete tenants, with the operator's key",
  usage: [
    "covey tenants list",
    "covey tenants create|set <id> [--quota <name>=<value>]... [--providers <names> --daily-cap|--monthly-cap <usd>]",
    "covey tenants show|suspend|resume <id>",
    "covey tenants delete <id> --yes",
    "covey tenants stuck      (stuck and undelivered tasks of all tenants)",
    "covey tenants reseal     (after a new master key, with that key in COVEY_MASTER_KEY)",
  ].join("\n"),
  options,
  run: runAction<typeof options>({
    show,
    suspend: switchTo("suspend"),
    resume: switchTo("resume"),

    async list({ admin, print }) {
      const tenants = await admin().list<TenantSummary>("/admin/tenants");
      const rows = tenants.map((it) => [it.id, it.state, it.storedBytes, new Date(it.createdAt).toISOString()]);
      print(tenants, table([["ID", "STATE", "BYTES", "CREATED"], ...rows]));
    },

    async create(context, id) {
      const request = { id: required(id, "the tenant's id"), ...termsOf(context) };
      const made = await context.admin().post<MadeTenant>("/admin/tenants", request);
      context.print(made, `Made ${id}. Its key is shown only once:\n${made.key}`);
    },

    async set(context, id) {
      const terms = termsOf(context);
      // PUT would make a tenant of a mistyped id.
      await context.admin().get(pathOf(id));
      await context.admin().put(pathOf(id), terms);
      await show(context, id);
    },

    async delete({ admin, flags, print }, id) {
      const path = pathOf(id);
      if (!flags.yes) throw new UsageError(`This erases all data of ${id} for good. Add --yes to go on.`);
      const result = await admin().delete<Deletion>(path);
      print(result, result.state === "deleted" ? `Deleted ${id}.` : `${id} is locked, and is still being erased.`);
    },

    async stuck({ admin, print }) {
      const tasks = await admin().list<TenantTask>("/admin/tasks");
      const rows = tasks.map((it) => [it.tenant, it.runId, it.state, it.waitingOn, it.delivery, it.lastError]);
      const heading = ["TENANT", "RUN", "STATE", "WAITING ON", "DELIVERY", "LAST ERROR"];
      print(tasks, tasks.length > 0 ? table([heading, ...rows]) : "No task is stuck or undelivered.");
    },

    async reseal({ admin, print }) {
      const { COVEY_MASTER_KEY } = process.env;
      const query = COVEY_MASTER_KEY ? `?fingerprint=${fingerprintOf(COVEY_MASTER_KEY)}` : "";
      if (!query)
        console.error("Set COVEY_MASTER_KEY to the new key here too, to be sure that the service already runs it.");
      const results: (Resealed & { id: string })[] = [];
      for (const { id, state } of await admin().list<TenantSummary>("/admin/tenants")) {
        if (state !== "deleting")
          results.push({ id, ...(await admin().post<Resealed>(`${pathOf(id)}/reseal${query}`)) });
      }
      const rows = results.map((it) => [it.id, it.secrets, it.unreadable]);
      print(results, table([["TENANT", "SEALED", "UNREADABLE"], ...rows]));
      return results.some((it) => it.unreadable.length > 0) ? 1 : 0;
    },
  }),
});
