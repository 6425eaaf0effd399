import { once } from "node:events";
import { chmodSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Copy } from "../../src/extensions/runners/cli/files/copy.ts";
import { startProxy } from "../../src/extensions/runners/cli/sandbox/proxy.ts";
import { Service } from "../../src/extensions/runners/cli/service.ts";
import { exchange, greet, hubAddress } from "../../src/extensions/runners/protocol.ts";
import { timed } from "../limits/timed.ts";
import { MAIN } from "../simulation/world/client.ts";
import { makeFolder, removeFolder } from "../support/folders.ts";
import { until } from "../support/until.ts";
import { runnerConfig } from "./runner.ts";

function newFolder() {
  const folder = makeFolder();
  onTestFinished(() => removeFolder(folder));
  return folder;
}

async function listen(answer) {
  const server = createServer(answer).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}`;
}

test("a runner waits out a reverse proxy's 404, and gives up at Covey's", async () => {
  const answers = [
    [404, "404 page not found"],
    [200, '{"orders":[]}'],
    [404, '{"error":{"type":"not_found","message":"Gone."}}'],
    [413, "Too large"],
  ];
  const host = await listen((_, response) => response.writeHead(answers[0][0]).end(answers.shift()[1]));
  const service = new Service("box", () => ({ url: `http://${host}`, key: "key" }));
  const ask = () => service.exchange({}, new AbortController().signal);
  expect(await ask()).toEqual({ orders: [] });
  await expect(ask()).rejects.toThrow("Gone.");
  await expect(ask()).rejects.toThrow("413");
});

test("a command has only so many connections, and none is left when it gives them up", async () => {
  const open = new Set();
  const host = await listen(({ socket }) => open.add(socket.on("close", () => open.delete(socket))));
  const path = join(newFolder(), "proxy");
  onTestFinished(await startProxy(path, { allowedHosts: [host], allowPrivate: true }, () => {}));
  const client = connect(path);
  client.write(`GET http://${host}/ HTTP/1.1\r\nhost: ${host}\r\n\r\n`.repeat(300));
  await until(() => open.size >= 256);
  expect(open.size).toBe(256);
  client.destroy();
  await until(() => open.size === 0);
});

test("a workspace whose top a command has locked is opened for the next", async () => {
  const copy = new Copy(newFolder());
  chmodSync(copy.files, 0o644);
  await copy.sync({ list: async () => ({ digest: "", entries: [] }) }, () => {});
  expect(statSync(copy.files).mode & 0o700).toBe(0o700);
});

for (const lastOrder of [1, 9]) {
  timed(`after a restore, a runner at order ${lastOrder} leaves no call waiting`, runnerConfig(), async (scene) => {
    const { world, client, user } = scene;
    const caller = { keyId: "key", instance: "before-the-restore" };
    const hear = () => user.ask(hubAddress("box"), exchange, { ...caller, lastOrder, running: [], reports: [] });
    await user.ask(hubAddress("box"), greet, { ...caller, sandbox: "none", offers: [] });
    const first = client.invoke(MAIN, "exec", { command: "first" });
    await world.pass(1000);
    await hear();
    expect((await world.finish(first)).error).toMatch(/backup.*unknown/);
    void client.invoke(MAIN, "exec", { command: "second" });
    await world.pass(1000);
    expect((await hear()).orders).toMatchObject([{ command: { script: "second" } }]);
  });
}
