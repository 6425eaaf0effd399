import { expect } from "vitest";
import { agentWorkspace, sessionAddress } from "../../src/actor/address.ts";
import { filesLimits } from "../../src/extensions/files/limits.ts";
import { describeFile, uploadFile } from "../../src/extensions/files/protocol.ts";
import { limits } from "../../src/limits/index.ts";
import { say } from "../../src/objects/session/requests/say.ts";
import { writeFile } from "../../src/objects/workspace/protocol.ts";
import { FILE_STORE } from "../../src/objects/workspace/stored-files.ts";
import { timed } from "../limits/timed.ts";
import { MAIN } from "../simulation/world/client.ts";
import { SECOND } from "../simulation/world/clock.ts";
// Loading this takes real time, in which virtual time would run away.
import "encoding-sniffer/sniffer";

const DAY = 86_400 * SECOND;

const upload = async (user) => (await user.ask(FILE_STORE, uploadFile, { name: "a.txt", bytes: Buffer.from("a") })).id;
const isKept = (user, id) =>
  user.ask(FILE_STORE, describeFile, { id }).then(
    () => true,
    ({ type }) => type,
  );

timed("an unused upload expires, and a used one does not", {}, async ({ user, world }) => {
  const [unused, used] = [await upload(user), await upload(user)];
  await user.ask(sessionAddress(MAIN), say, { text: "Read", attachments: [{ fileId: used }], scope: "write" });
  await world.pass(filesLimits.unusedUploadMs - 60 * SECOND);
  const later = await upload(user);
  expect(await isKept(user, unused)).toBe(true);
  await world.pass(60 * SECOND);
  expect([await isKept(user, unused), await isKept(user, later)]).toEqual(["unknown_file", true]);
  await world.pass(filesLimits.unusedUploadMs);
  expect([await isKept(user, used), await isKept(user, later)]).toEqual([true, "unknown_file"]);
});

timed("a file goes with the last session that used it", { session: { archiveRetentionDays: 2 } }, async (it) => {
  const fileId = await upload(it.user);
  await it.spawn({ attachments: [{ fileId }] });
  await it.world.pass(DAY);
  await it.spawn({ attachments: [{ fileId }] });
  await it.world.pass(1.5 * DAY);
  expect(await isKept(it.user, fileId)).toBe(true);
  await it.world.pass(DAY);
  expect(await isKept(it.user, fileId)).toBe("unknown_file");
});

timed("a task keeps only so many bytes of what it wrote, and counts the rest", {}, async ({ user, world, play }) => {
  const count = filesLimits.producedBytes / limits.fileBytes + 1;
  play(({ request }) =>
    request.messages.some(({ role }) => role === "tool")
      ? { text: "OK", takesMs: 60 * SECOND }
      : { tools: [["write", { path: "0", content: "" }]] },
  );
  const { runId, sessionKey: by } = await user.startTask({ task: "write" });
  await world.pass(SECOND);
  const bytes = new Uint8Array(limits.fileBytes);
  for (let path = 0; path < count; path++)
    await user.ask(agentWorkspace("main"), writeFile, { path: String(path), bytes, by });
  await world.pass(120 * SECOND);
  expect(await user.task(runId)).toMatchObject({ files: { length: count - 1 }, omittedFiles: 1 });
});

timed("an import brings the files, and keeps those whose sessions came too", {}, async ({ user, world }) => {
  const [unused, used] = [await upload(user), await upload(user)];
  await user.ask(sessionAddress(MAIN), say, { text: "Read", attachments: [{ fileId: used }], scope: "write" });
  await world.pass(10 * SECOND);
  const other = await world.addTenant("other", {});
  const moved = { ask: (...args) => world.finish(other.ask(...args)) };
  expect(await world.finish(other.import(await user.export()))).toMatchObject({ files: 2 });
  await world.pass(filesLimits.unusedUploadMs + SECOND);
  expect([await isKept(moved, unused), await isKept(moved, used)]).toEqual(["unknown_file", true]);
});
