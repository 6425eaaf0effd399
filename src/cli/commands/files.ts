import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import type { FileInfo } from "../../api/files.ts";
import { agentIdOf } from "../agent-id.ts";
import { type Context, defineCommand, required, runAction } from "../command.ts";
import { fileRoute, isFileRefused, putFile } from "../files.ts";
import { table } from "../format.ts";

const options = {
  agent: { type: "string", description: "Whose workspace (default: the default agent's)" },
  force: { type: "boolean", description: "pull: replace local files that differ" },
} as const;

type FilesContext = Context<typeof options>;

interface Outcome {
  copied: string[];
  failed: { path: string; reason: string }[];
}

function agentOf({ client, flags }: FilesContext): Promise<string> {
  return agentIdOf(client(), flags.agent);
}

/** Hidden files, which often hold credentials, and links, which may lead anywhere, are sent only when named. */
function* filesUnder(root: string, inner = ""): Generator<string> {
  for (const entry of readdirSync(join(root, inner), { withFileTypes: true })) {
    if (entry.name.startsWith(".") || entry.name === "node_modules") continue;
    if (entry.isDirectory()) yield* filesUnder(root, `${inner}${entry.name}/`);
    else if (entry.isFile()) yield inner + entry.name;
  }
}

function finish({ print }: FilesContext, outcome: Outcome): number {
  const failures = outcome.failed.map(({ path, reason }) => `${path} was not copied: ${reason}`);
  print(outcome, [...outcome.copied, ...failures, `Copied ${outcome.copied.length}.`].join("\n"));
  return failures.length > 0 ? 1 : 0;
}

async function push(context: FilesContext, given: string | undefined): Promise<number> {
  const source = required(given, "the file or folder to send");
  const [root, paths] = statSync(source).isDirectory()
    ? [source, filesUnder(source)]
    : [dirname(source), [basename(source)]];
  const agentId = await agentOf(context);
  const outcome: Outcome = { copied: [], failed: [] };
  for (const path of paths) {
    try {
      await putFile(context.client(), agentId, path, readFileSync(join(root, path)));
      outcome.copied.push(path);
    } catch (error) {
      if (!isFileRefused(error)) throw error;
      outcome.failed.push({ path, reason: error.message });
    }
  }
  return finish(context, outcome);
}

async function pull(context: FilesContext, given: string | undefined): Promise<number> {
  const root = required(given, "the folder to write to");
  const [client, agentId] = [context.client(), await agentOf(context)];
  const outcome: Outcome = { copied: [], failed: [] };
  for (const { path } of await client.list<FileInfo>(fileRoute(agentId))) {
    const target = join(root, path);
    const bytes = Buffer.from(await (await client.fetch(fileRoute(agentId, path))).arrayBuffer());
    if (relative(root, target).split(sep)[0] === "..") {
      outcome.failed.push({ path, reason: "It would land outside the folder." });
    } else if (!context.flags.force && existsSync(target) && !bytes.equals(readFileSync(target))) {
      outcome.failed.push({ path, reason: "The local file differs. --force replaces it." });
    } else {
      mkdirSync(dirname(target), { recursive: true });
      writeFileSync(target, bytes);
      outcome.copied.push(path);
    }
  }
  return finish(context, outcome);
}

export default defineCommand({
  summary: "Copy files to and from an agent's workspace",
  usage: [
    "covey files list [--agent <id>]",
    "covey files push <file or folder> [--agent <id>]",
    "covey files pull <folder> [--agent <id>] [--force]",
    "covey files delete <path> [--agent <id>]",
  ].join("\n"),
  options,
  run: runAction<typeof options>({
    push,
    pull,

    async list(context) {
      const files = await context.client().list<FileInfo>(fileRoute(await agentOf(context)));
      const rows = files.map((file) => [file.path, file.sizeBytes, new Date(file.modifiedAtMs).toISOString()]);
      context.print(files, table([["PATH", "BYTES", "CHANGED"], ...rows]));
    },

    async delete(context, given) {
      const path = required(given, "the file's path");
      context.print(await context.client().delete(fileRoute(await agentOf(context), path)), `Deleted ${path}.`);
    },
  }),
});
