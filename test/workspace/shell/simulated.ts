import { DatabaseSync } from "node:sqlite";
import { Db } from "../../../src/actor/db.ts";
import runScript from "../../../src/objects/workspace/jobs/shell.ts";
import { shellServices } from "../../../src/objects/workspace/shell/services.ts";
import { Store } from "../../../src/objects/workspace/store.ts";
import { FILES } from "./fixture.ts";

// workerd has these two, and Node does not yet.
Uint8Array.fromBase64 ??= (text) => Buffer.from(text, "base64");
Uint8Array.prototype.toBase64 ??= function () {
  return Buffer.from(this).toString("base64");
};

function fixtureStore() {
  const sqlite = new DatabaseSync(":memory:");
  const statements = {};
  const exec = (query, params) => {
    statements[query] ??= sqlite.prepare(query);
    return statements[query].all(...params);
  };
  const storage = { exec, transaction: (work) => work() };
  const db = new Db(storage, { beforeCommit() {}, afterCommit() {} });
  const store = new Store({ db, host: Date, tenant: {} }, undefined, () => {});
  for (const [path, content] of Object.entries(FILES)) {
    store.write(path, Buffer.from(content));
    if (path.endsWith(".sh")) store.setAttributes(path, { mode: 0o755 });
  }
  return store;
}

/** What the simulated shell makes of a script, in a workspace that holds the fixture. */
export async function simulate(script: string, sharedHost?) {
  const store = fixtureStore();
  const output = { stdout: "", stderr: "" };
  const own = shellServices(store, (stream, text) => {
    output[stream] += text;
  });
  const services = Object.fromEntries(Object.entries(own).map(([name, it]) => [name, async (...args) => it(...args)]));
  const exitCode = await runScript(
    { script, workdir: "" },
    { services, signal: new AbortController().signal, sharedHost },
  );
  const content = ({ path, isFolder, mode }) =>
    isFolder ? "" : `${(mode & 0o777).toString(8)} ${Buffer.from(store.read(path)).toString("latin1")}`;
  return {
    ...output,
    exitCode,
    files: Object.fromEntries(store.below("").map((entry) => [entry.path, content(entry)])),
  };
}
