import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client } from "../client.ts";
import { type Context, UsageError } from "../command.ts";
import { remoteUrlOf, stateFolderOf } from "../connect.ts";
import { cleanUpAtExit } from "../interrupt.ts";
import type { LOCAL_OPTIONS } from "./options.ts";
import { keptSecrets } from "./state.ts";

/** Does `work` on the service that the command line names, else on a runtime that is deleted afterwards, unless it has a `keptFolder`. */
export async function withService<T>(
  { flags, client }: Context<typeof LOCAL_OPTIONS>,
  work: (client: Client) => Promise<T>,
  keptFolder?: string,
): Promise<T> {
  if (remoteUrlOf(flags)) {
    if (flags.config || flags.model) throw new UsageError("--config and --model do not apply to a running service.");
    if (flags.worker) throw new UsageError("--worker does not apply to a running service.");
    return work(client());
  }
  const { startService } = await import("./service.ts");
  const stateFolder = keptFolder ?? mkdtempSync(join(tmpdir(), "covey-run-"));
  if (!keptFolder) cleanUpAtExit(() => rmSync(stateFolder, { recursive: true, force: true, maxRetries: 3 }));
  // A runtime for one command must not answer the config's chats, or take their messages from the one that does.
  const source = { path: flags.config, model: flags.model, worker: flags.worker, without: ["channels", "bindings"] };
  const service = await startService({ stateFolder, port: 0, source, secrets: keptSecrets(stateFolderOf(flags)) });
  try {
    console.error(`Model: ${service.loaded.model}`);
    return await work(new Client(service.url, service.loaded.key));
  } finally {
    await service.close();
  }
}
