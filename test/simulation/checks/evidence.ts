import { keyOf } from "../../../src/actor/address.ts";
import { textOf } from "../../../src/api/entries.ts";
import type { Deed } from "../people.ts";
import type { Client } from "../world/client.ts";
import type { World } from "../world/world.ts";

export type Evidence = Awaited<ReturnType<typeof gather>>;

/** A fork starts on a copy of its requester's entries, which are not its own doing. */
function ownEntries(entries, task) {
  if (!task) return entries;
  const start = entries.findIndex((entry) => entry.source?.kind === "task" && textOf(entry) === task.task);
  return entries.filter((entry, index) => (start >= 0 && index >= start) || entry.runId !== task.runId);
}

function toolCallsIn(entries) {
  const results = new Map(entries.map((entry) => [entry.callId, entry]));
  return entries.flatMap(({ parts, sessionKey, runId, atMs }) =>
    parts
      .filter(({ type }) => type === "toolCall")
      .map(({ id, name, input }) => {
        const result = results.get(id);
        const details = /^\{.*\}$/s.test(result?.text) ? JSON.parse(result.text) : {};
        return { id, name, args: JSON.parse(input), sessionKey, runId, atMs, result, details };
      }),
  );
}

/** What one tenant can read once all is over, beside what the outside world wrote down meanwhile. */
export async function gather(world: World, client: Client, deeds: Deed[]) {
  const own = (records) => records.filter(({ tenant }) => tenant === client.name);
  const keys = own([...world.network.objects.values()])
    .filter(({ kind }) => kind === "session")
    .map(({ target }) => keyOf(target.address));
  const listed = await client.tasks();
  const tasks = await Promise.all(listed.map(({ runId }) => client.task(runId)));
  const transcripts = await Promise.all(keys.map((key) => client.transcript(key)));
  const entries = keys.flatMap((sessionKey, index) =>
    ownEntries(
      transcripts[index],
      tasks.find((task) => task.sessionKey === sessionKey),
    ).map((entry) => ({ ...entry, sessionKey, text: textOf(entry) })),
  );
  const toolCalls = toolCallsIn(entries);
  const spawns = [...toolCalls.filter(({ name }) => name === "sessions_spawn"), ...own(deeds)];
  return {
    world,
    client,
    /** The directory's records, and the requesters'. */
    listed,
    tasks: tasks.map((task) => ({ ...task, args: spawns.find(({ args }) => args?.task === task.task)?.args ?? {} })),
    sessions: await client.sessions(),
    auditLog: await client.auditLog(),
    health: await client.health(),
    runnerStatus: await client.runner?.status(),
    files: await client.files(),
    promptFiles: await client.promptFiles(),
    /** Whole, by session key. */
    transcripts: new Map(keys.map((key, index) => [key, transcripts[index]])),
    entries,
    toolCalls,
    calls: own(world.provider.calls),
    chat: own(world.servers.chat),
    callbacks: own(world.servers.callbacks),
    logs: own(world.logs),
    deeds: (kind: Deed["kind"]): Deed[] => own(deeds).filter((deed) => deed.kind === kind),
    /** The entries in which a person's or a requester's own words hold the token. */
    heard: (token: string) =>
      entries.filter(
        ({ source, text }) => ["user", "task", "steer", "session"].includes(source?.kind) && text.includes(token),
      ),
  };
}
