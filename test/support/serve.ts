import { execFileSync } from "node:child_process";
import { addTenant, httpHelpers, tenantHelpers } from "./api.ts";
import { runCli, startCli } from "./process.ts";
import { until } from "./until.ts";

export const SERVE_KEYS = {
  COVEY_ADMIN_KEY: "operator-key-0123456789abcdef0123456789",
  COVEY_MASTER_KEY: "master-key-0123456789abcdef0123456789",
};

/** The real `covey serve`, on a free port. */
export async function spawnServe({ stateFolder, env = {}, args = [], through = undefined, cwd = undefined }) {
  const words = ["serve", "--port", "0", "--state", stateFolder, ...args];
  const cli = startCli(words, { env: { ...SERVE_KEYS, ...env }, through, cwd });
  await until(() => cli.stdout.includes("Covey is ready") || cli.child.exitCode !== null, 110_000);
  if (cli.child.exitCode !== null) throw new Error(`covey serve ended at once:\n${cli.stderr}`);
  const url = /Console +(\S+)\/console/.exec(cli.stdout)[1];
  const adminKey = { ...SERVE_KEYS, ...env }.COVEY_ADMIN_KEY;
  const admin = httpHelpers(url, adminKey);
  return {
    url,
    admin,
    process: cli,
    /** A new tenant with the operator's `terms`. */
    async tenant(config, terms = { allowPrivateUrls: true }) {
      const tenant = await addTenant({ url, adminKey });
      await admin.put(`/admin/tenants/${tenant.id}`, { ...terms, config: JSON.stringify(config) });
      return tenant;
    },
    /** A tenant that an earlier service made. */
    as: ({ id, key }) => tenantHelpers(url, id, key, adminKey),
    cli: (command: string[]) => runCli([...command, "--state", stateFolder], { env: SERVE_KEYS }),
    workerdPid() {
      const listing = execFileSync("ps", ["-A", "-o", "pid=,ppid=,args="], { encoding: "utf8" });
      return Number(new RegExp(`^ *(\\d+) +${cli.child.pid} .*--socket-addr=http=[^ ]+ `, "m").exec(listing)[1]);
    },
    close: () => cli.kill("SIGKILL"),
  };
}
