import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { defaultAgentId } from "../../config/agents.ts";
import { runAction } from "../actions.ts";
import { ServiceError } from "../client.ts";
import { type Context, defineCommand, required } from "../command.ts";
import { loadConfig } from "../config.ts";
import { table } from "../format.ts";

const options = {
  agent: { type: "string", description: "Whose workspace (default: the default agent's)" },
  force: { type: "boolean", description: "pull: replace local files that differ" },
} as const;

type FilesContext = Context<typeof options>;

interface FileInfo {
  path: string;
  sizeBytes: number;
  modifiedAtMs: number;
}

interface Outcome {
  copied: string[];
  failed: { path: string; reason: string }[];
}

/** What the service answers to one file that it will not take. Any other refusal would stop the next one too. */
const FILE_REFUSED = [400, 409, 413];

async function routeOf({ client, flags }: FilesContext): Promise<string> {
  const readDefault = async (): Promise<string> => {
    const { config } = await client().get<{ config: object }>("/v1/config");
    return defaultAgentId(loadConfig(JSON.stringify(config)).config);
  };
  const agentId = flags.agent ?? (await readDefault());
  return `/v1/agents/${encodeURIComponent(agentId)}/files`;
}

const fileRoute = (route: string, path: string): string =>
  `${route}/${path.split("/").map(encodeURIComponent).join("/")}`;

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
  const route = await routeOf(context);
  const outcome: Outcome = { copied: [], failed: [] };
  for (const path of paths) {
    try {
      const body = readFileSync(join(root, path));
      await (await context.client().fetch(fileRoute(route, path), { method: "PUT", body })).arrayBuffer();
      outcome.copied.push(path);
    } catch (error) {
      if (!(error instanceof ServiceError && FILE_REFUSED.includes(error.status))) throw error;
      outcome.failed.push({ path, reason: error.message });
    }
  }
  return finish(context, outcome);
}

async function pull(context: FilesContext, given: string | undefined): Promise<number> {
  const root = required(given, "the folder to write to");
  const [client, route] = [context.client(), await routeOf(context)];
  const outcome: Outcome = { copied: [], failed: [] };
  for (const { path } of await client.list<FileInfo>(route)) {
    const target = join(root, path);
    const bytes = Buffer.from(await (await client.fetch(fileRoute(route, path))).arrayBuffer());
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
      const files = await context.client().list<FileInfo>(await routeOf(context));
      const rows = files.map((file) => [file.path, file.sizeBytes, new Date(file.modifiedAtMs).toISOString()]);
      context.print(files, table([["PATH", "BYTES", "CHANGED"], ...rows]));
    },

    async delete(context, given) {
      const path = required(given, "the file's path");
      context.print(await context.client().delete(fileRoute(await routeOf(context), path)), `Deleted ${path}.`);
    },
  }),
});
