import { expect, test } from "vitest";
// Loading this takes real time, in which virtual time would run away.
import "encoding-sniffer/sniffer";
import { filesOf } from "../../src/api/entries.ts";
import { filesLimits } from "../../src/extensions/files/limits.ts";
import { downloadFile, uploadFile } from "../../src/extensions/files/protocol.ts";
import { FILE_STORE } from "../../src/objects/workspace/stored-files.ts";
import { checkRest } from "./checks/rest.ts";
import { chooseFaults } from "./plan.ts";
import { World } from "./world/world.ts";

const SEEDS = 25;

/** Three tasks each read two files and write one, while objects crash and messages are lost. Gives how many listed it. */
async function play(seed: number): Promise<number> {
  using world = new World(seed);
  const client = await world.addTenant("acme", {});
  const { id: fileId } = await world.finish(
    client.ask(FILE_STORE, uploadFile, { name: "all.txt", bytes: Buffer.from("all") }),
  );
  world.provider.script = ({ request }) => {
    const path = `copy-of-${request.messages.flatMap(filesOf)[1].name}`;
    const hasWritten = request.messages.some(({ role, isError }) => role === "tool" && !isError);
    return hasWritten ? { text: "OK" } : { tools: [["write", { path, content: path }]] };
  };
  Object.assign(world.faults, chooseFaults(world.random));
  const start = (task) => client.startTask({ task, attachments: [{ fileId }, { name: task, content: task }] });
  const started = await world.finish(Promise.all(["a", "b", "c"].map(start)));
  await world.calm();
  await world.pass(2 * filesLimits.unusedUploadMs);
  await checkRest(world);

  let listed = 0;
  for (const { runId, task: name, sessionKey } of started) {
    const { outcome, files, omittedFiles, filesError } = await world.finish(client.task(runId));
    if (outcome !== "success") continue;
    const read = (await world.finish(client.transcript(sessionKey))).flatMap(filesOf);
    expect(
      read.map((file) => file.name),
      `seed ${seed}`,
    ).toEqual(["all.txt", name]);
    expect(files.length + (omittedFiles ?? 0) + Number(Boolean(filesError)), `seed ${seed}`).toBe(1);
    const stored = await world.finish(
      Promise.all([...read, ...files].map(({ id }) => client.ask(FILE_STORE, downloadFile, { id }))),
    );
    const texts = stored.map(({ bytes }) => String(Buffer.from(bytes)));
    expect(texts, `seed ${seed}`).toEqual(["all", name, ...files.map(({ path }) => path)]);
    listed += files.length;
  }
  return listed;
}

test("a task reads each attachment once, and what it read and wrote outlasts the time of an unused upload", async () => {
  let listed = 0;
  for (let seed = 1; seed <= SEEDS; seed++) listed += await play(seed);
  expect(listed).toBeGreaterThan(2 * SEEDS);
});
