import { erasing } from "../../../actor/actor.ts";
import type { ConfiguredActor } from "../../../actor/configured-actor.ts";
import type { Handlers } from "../../../actor/handlers.ts";
import { limits } from "../../../limits/index.ts";
import { Refusal } from "../../../refusal.ts";
import { type Command, type CommandResult, runCommand, stopCommand } from "../protocol.ts";
import { openStore, reportPromptFiles } from "../report.ts";

const TIMED_OUT = 124;

const running = new WeakMap<ConfiguredActor, Map<string, AbortController>>();

async function run(actor: ConfiguredActor, command: Command & { by?: string }): Promise<CommandResult> {
  const commands = running.get(actor) ?? new Map<string, AbortController>();
  if (commands.size >= limits.execsAtOnce)
    throw new Refusal(429, "busy", `This workspace is running ${limits.execsAtOnce} commands already. Try again.`);
  const controller = new AbortController();
  running.set(actor, commands.set(command.id, controller));
  const timeUp = `The command was stopped after ${command.timeoutMs / 1000} s.`;
  const cancel = actor.host.after(command.timeoutMs, () => controller.abort(timeUp));
  try {
    const { runBash } = await import("./bash.ts");
    const result = await runBash(actor.host, openStore(actor, command.by), command, controller);
    await reportPromptFiles(actor);
    if (!controller.signal.aborted && !result.stderr.includes("execution deadline")) return result;
    return { ...result, stderr: `${result.stderr}${controller.signal.reason ?? timeUp}\n`, exitCode: TIMED_OUT };
  } finally {
    cancel();
    commands.delete(command.id);
  }
}

export const shellHandlers: Handlers<ConfiguredActor> = [
  runCommand.handle(run),
  stopCommand.handle((actor, { id }) => running.get(actor)?.get(id)?.abort()),
  erasing.handle((actor) => {
    for (const controller of running.get(actor)?.values() ?? []) controller.abort();
  }),
];
