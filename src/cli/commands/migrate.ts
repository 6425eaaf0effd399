import { type CommonFlags, defineCommand, required, UsageError } from "../command.ts";
import { findService, stateFolderOf } from "../connect.ts";
import { saveForDev } from "../migrate/dev.ts";
import type { Note } from "../migrate/note.ts";
import { type Plan, planMigration } from "../migrate/plan.ts";
import { upload } from "../migrate/upload.ts";

export default defineCommand({
  summary: "Bring an OpenClaw installation's config, secrets, workspaces, skills, jobs and paired senders to a tenant",
  usage: "covey migrate <OpenClaw's folder> [--dry-run]",
  options: {
    "dry-run": { type: "boolean", description: "Show what would happen, and upload nothing" },
    "run-exec": { type: "boolean", description: "Run the programs that the config names as secret providers" },
    "openclaw-version": { type: "string", description: "Keep the defaults of this version, such as 2026.5" },
  },
  mostArgs: 1,
  async run({ args, flags, client, print }) {
    const source = required(args[0], "OpenClaw's folder, usually ~/.openclaw");
    const version = flags["openclaw-version"];
    if (version !== undefined && !/^\d{4}\.\d/.test(version))
      throw new UsageError("--openclaw-version takes a version such as 2026.5.");
    const service = flags["dry-run"] ? undefined : client();
    const plan = planMigration(source, { environment: process.env, version, runExec: flags["run-exec"] });
    const uploaded = service && (await upload(service, plan));
    const devConfig = uploaded && devConfigPath(flags);
    const saved = devConfig && saveForDev(devConfig, stateFolderOf(flags), uploaded);
    const result: Plan & { version?: number } = uploaded ?? plan;
    const { document, secrets, ...rest } = result;
    print(
      { ...rest, config: document, secrets: Object.keys(secrets) },
      [report(result), ...(saved ? ["", saved] : [])].join("\n"),
    );
  },
});

/** The config file of the `covey dev` whose own tenant is the target, if that is so. */
function devConfigPath(flags: CommonFlags): string | undefined {
  const { local } = findService(flags);
  const key = flags.key ?? (process.env.COVEY_KEY || local?.key);
  return (flags.tenant ? flags.tenant === "default" : key === local?.key) ? local?.configPath : undefined;
}

function report({ version, secrets, files, jobs, senders, added, changed, lost }: Plan & { version?: number }): string {
  const workspaces = [...Map.groupBy(files, (file) => file.agentId)].map(([id, its]) => `${id} (${its.length})`);
  const skills = files.flatMap(
    ({ path }) => /^(?:\.agents\/)?skills\/(?:.*\/)?([^/]+)\/SKILL\.md$/.exec(path)?.[1] ?? [],
  );
  return [
    version === undefined ? "Dry run: nothing was uploaded." : `Uploaded. The config is now version ${version}.`,
    `Secrets: ${Object.keys(secrets).join(", ") || "none"}`,
    `Workspace files: ${workspaces.join(", ") || "none"}`,
    `Skills: ${[...new Set(skills)].join(", ") || "none"}`,
    `Scheduled jobs: ${jobs.length ? `${jobs.length}. Stop OpenClaw, or both will run them.` : "none"}`,
    `Paired senders: ${senders.length || "none"}`,
    ...section("Written into the config", added),
    ...section("Changed", changed),
    ...section("Not carried over", lost),
  ].join("\n");
}

function section(title: string, notes: Note[]): string[] {
  return notes.length ? ["", `${title}:`, ...notes.map(({ subject, note }) => `  ${subject}: ${note}`)] : [];
}
