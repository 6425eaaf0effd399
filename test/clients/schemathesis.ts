// Runs Schemathesis against a Covey of its own. Generated requests name any host, so this runs only without a network.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { isIsolated } from "../../bench/isolation.ts";
import {
  httpHelpers,
  makeFolder,
  modelConfig,
  removeFolder,
  say,
  startCovey,
  startModel,
  until,
} from "../support/index.ts";

if (!isIsolated()) throw new Error("Run this through test/slow/schemathesis.test.ts.");

const [python, ...options] = process.argv.slice(2);
const EXAMPLES = process.env.COVEY_SCHEMATHESIS_EXAMPLES ?? "15";
const CHECKS =
  "not_a_server_error,status_code_conformance,content_type_conformance,response_headers_conformance,response_schema_conformance";
/** Their answers never end. The clients' scenarios check those events against the document. */
const ENDLESS = ["followSession", "followTree"];
/** They take away the model, the records or the key, so they come after the others. */
const DESTRUCTIVE = /^(put|rollback)Config$|^importTenant$|^delete/;

const model = await startModel(() => say("Done."));
const covey = await startCovey();
const tenant = await covey.tenant(modelConfig(model, { hooks: { enabled: true } }), {
  secrets: { CALLBACK_SECRET: `whsec_${"A".repeat(44)}` },
});
await covey.admin.put(`/admin/tenants/${tenant.id}`, { quotas: { requestsPerMinute: 1_000_000 } });
const spare = await covey.tenant();

// Records that exist, so that the routes which read one have more to give than a 404.
await tenant.ask("Hello", "main");
await tenant.fetch("/v1/agents/main/files/notes.md", { method: "PUT", body: "notes" });
await tenant.put("/v1/cron/yearly", { schedule: { kind: "cron", expr: "0 0 1 7 *" }, payload: { message: "Hello" } });
const { token } = await tenant.post("/v1/users/ann/tokens");
await httpHelpers(covey.url, token).post("/v1/sessions/main/messages", { text: "Hello" });
const file = await (await tenant.fetch("/v1/files?name=notes.txt", { method: "POST", body: "notes" })).json();
const response = await tenant.post("/v1/responses", { input: "Hello" });
const runs = [
  await tenant.post("/v1/tasks", { task: "Hello" }),
  await tenant.post("/v1/workflows", { script: "return 1;" }),
  await tenant.post("/v1/batches", { items: [{ id: "a", task: "Hello" }] }),
].map((it) => it.runId);
for (const runId of runs) await until(async () => (await tenant.get(`/v1/tasks/${runId}`)).state === "ended");

const KNOWN = [
  ["^/v1/sessions/", { key: "main", path: "notes.md" }],
  ["^/v1/agents/", { id: "main", path: "notes.md" }],
  ["^/v1/tasks/", { runId: runs[0] }],
  ["^/v1/workflows/", { runId: runs[1] }],
  ["^/v1/batches/", { runId: runs[2] }],
  ["^/v1/cron/", { id: "yearly" }],
  ["^/v1/users/", { id: "ann" }],
  ["^/v1/files/", { id: file.id }],
  ["^/v1/responses/", { id: response.id }],
  ["^/admin/tenants/", { id: spare.id }],
];
const folder = makeFolder();
const hooks = join(import.meta.dirname, "../../clients/python/tests/schemathesis_hooks.py");
const env = { ...process.env, SCHEMATHESIS_HOOKS: hooks, PYTHONDONTWRITEBYTECODE: "1" };

/** Four requests in five name a record that exists. The others have a generated name. */
function settings(): string {
  const sections = KNOWN.flatMap(([pattern, values], at) => {
    const entries = Object.entries(values).map(([name, value]) => [name, `${name}${at}`, value]);
    const bound = entries.map(([name, list]) => `"path.${name}" = { dictionary = "${list}", probability = 0.8 }`);
    return [
      ...entries.map(([, list, value]) => `[dictionaries.${list}]\nvalues = ["${value}"]`),
      `[[operations]]\ninclude-path-regex = "${pattern}"\nparameters = { ${bound.join(", ")} }`,
    ];
  });
  return sections.join("\n");
}

const { paths } = await covey.get("/openapi.json");
const operations = Object.entries(paths).flatMap(([path, methods]) =>
  Object.values(methods).map((it) => ({
    id: it.operationId,
    isAdmin: path.startsWith("/admin/"),
    users: it["x-users"],
  })),
);

async function run(key: string, isChosen): Promise<boolean> {
  const chosen = operations.filter((it) => isChosen(it) && !ENDLESS.includes(it.id));
  const args = [
    ...["-m", "schemathesis.cli", "run", `${covey.url}/openapi.json`, "--header", `Authorization: Bearer ${key}`],
    ...["--checks", CHECKS, "--phases", "coverage,fuzzing", "--max-examples", EXAMPLES, "--seed", "1"],
    ...["--suppress-health-check", "all", "--no-shrink", "--request-timeout", "60", "--max-redirects", "0"],
    ...chosen.flatMap(({ id }) => ["--include-operation-id", id]),
    ...options,
  ];
  const [code] = await once(spawn(python, args, { cwd: folder, env, stdio: "inherit" }), "close");
  return code === 0;
}

try {
  writeFileSync(join(folder, "schemathesis.toml"), settings());
  const passed = [
    await run(token, (it) => it.users === "token" && !DESTRUCTIVE.test(it.id)),
    await run(tenant.key, (it) => !it.isAdmin && !DESTRUCTIVE.test(it.id)),
    await run(tenant.key, (it) => !it.isAdmin && DESTRUCTIVE.test(it.id) && it.id !== "deleteKey"),
    await run(tenant.key, (it) => it.id === "deleteKey"),
    await run(covey.adminKey, (it) => it.isAdmin),
  ];
  const faults = covey.logs.filter((line) => /request\.failed|Uncaught/.test(line));
  for (const line of faults) console.error(line);
  process.exitCode = passed.includes(false) || faults.length > 0 ? 1 : 0;
} finally {
  await Promise.all([covey.close(), model.close()]);
  removeFolder(folder);
}
