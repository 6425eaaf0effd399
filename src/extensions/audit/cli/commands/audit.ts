import type { OperatorEntry } from "../../../../api/audit.ts";
import type { Page } from "../../../../api/pages.ts";
import { defineCommand } from "../../../../cli/command.ts";
import { table } from "../../../../cli/format.ts";

export default defineCommand({
  summary: "Show who did what, the newest first",
  usage: "covey audit [--action <action> --actor <actor> --limit <n>] [--all]",
  options: {
    action: { type: "string", description: "Only this action, or these: config, secret, key, approval, …" },
    actor: { type: "string", description: "Only what this one did, such as operator or key:<id>" },
    limit: { type: "string", description: "How many entries; 100 by default" },
    all: { type: "boolean", description: "What the operator did for all tenants, with the operator's key" },
  },
  mostArgs: 0,
  async run({ flags: { action, actor, limit, all }, client, admin, print }) {
    const query = new URLSearchParams({ ...(action && { action }), ...(actor && { actor }), ...(limit && { limit }) });
    const [service, path] = all ? [admin(), "/admin/audit"] : [client(), "/v1/audit"];
    const { data } = await service.get<Page<OperatorEntry>>(`${path}?${query}`);
    const rows = data.map((it) => [
      new Date(it.atMs).toISOString(),
      all ? it.tenant : it.actor + (it.keyName ? ` (${it.keyName})` : ""),
      it.action + (it.imported ? " (imported)" : ""),
      it.target + (it.details?.user ? ` (user ${it.details.user})` : ""),
    ]);
    print(
      data,
      rows.length > 0
        ? table([["TIME", all ? "TENANT" : "ACTOR", "ACTION", "TARGET"], ...rows])
        : "There is no such entry.",
    );
  },
});
