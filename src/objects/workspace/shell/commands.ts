import { erasing } from "../../../actor/actor.ts";
import type { ConfiguredActor } from "../../../actor/configured-actor.ts";
import type { Handlers } from "../../../actor/handlers.ts";
import { compute } from "../../../compute/run.ts";
import { limits } from "../../../limits/index.ts";
import { messageOf, Refusal } from "../../../refusal.ts";
import { resolvePath } from "../paths.ts";
import { type Command, type CommandResult, runCommand, stopCommand } from "../protocol.ts";
import { reportPromptFiles } from "../report.ts";
import { openFiles } from "../shared.ts";
import { shellServices } from "./services.ts";

const TIMED_OUT = 124;
const KILLED = 137;

const shellJob = { name: "shell", load: () => import("../jobs/shell.ts") };
const running = new WeakMap<ConfiguredActor, Map<string, AbortController>>();

async function run(actor: ConfiguredActor, command: Command & { by?: string }): Promise<CommandResult> {
  const { id, script, env, timeoutMs } = command;
  const store = await openFiles(actor, command.by);
  const commands = running.get(actor) ?? new Map<string, AbortController>();
  if (commands.size >= limits.execsAtOnce)
    throw new Refusal(429, "busy", `This workspace is running ${limits.execsAtOnce} commands already. Try again.`);
  const workdir = resolvePath(command.workdir ?? "");
  if (!store.find(workdir)?.isFolder) throw new Refusal(404, "not_found", `The workdir ${workdir} is not a folder.`);

  const controller = new AbortController();
  running.set(actor, commands.set(id, controller));
  const output = { stdout: "", stderr: "" };
  const services = shellServices(store, (stream, text) => {
    const room = limits.execOutputBytes - output.stdout.length - output.stderr.length;
    output[stream] += text.slice(0, room);
    if (text.length > room)
      controller.abort(new Error(`The output is over the limit of ${limits.execOutputBytes} bytes.`));
  });
  const options = { tenant: actor.self.tenant, services, timeoutMs, signal: controller.signal };
  const exitCode = await compute(actor.host, shellJob, { script, env, workdir }, options).catch((error) => {
    const isTimeout = error instanceof Refusal && error.type === "timeout";
    output.stderr += `${isTimeout ? `The command was stopped after ${timeoutMs / 1000} s.` : messageOf(error)}\n`;
    return isTimeout ? TIMED_OUT : KILLED;
  });
  commands.delete(id);
  await reportPromptFiles(actor);
  return { ...output, exitCode };
}

export const shellHandlers: Handlers<ConfiguredActor> = [
  runCommand.handle(run),
  stopCommand.handle((actor, { id }) => running.get(actor)?.get(id)?.abort()),
  erasing.handle((actor) => {
    for (const controller of running.get(actor)?.values() ?? []) controller.abort();
  }),
];
