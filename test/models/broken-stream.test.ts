import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startWorker } from "../../src/cli/local/workerd.ts";
import { cut, makeFolder, removeFolder, until } from "../support/index.ts";
import { serveModel } from "../support/model.ts";

test("a model's stream that breaks off leaves nothing in memory", async () => {
  const [model, storageFolder] = [await serveModel(() => cut("half a rep")), makeFolder()];
  const entry = join(import.meta.dirname, "broken-stream.worker.js");
  const worker = await startWorker({ entry, storageFolder, objects: {}, variables: {}, port: 0, onLog() {} });
  onTestFinished(() => Promise.all([worker.close(), model.close()]).then(() => removeFolder(storageFolder)));
  for (let call = 0; call < 10; call++)
    expect(await (await fetch(worker.url, { method: "POST", body: model.url })).text()).toBe("broken");
  await until(async () => (await (await fetch(worker.url)).json()) === 0);
});
