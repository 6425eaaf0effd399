import { fork } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { expect, onTestFinished, test, vi } from "vitest";
import { WebSocket } from "ws";
import { startCompute } from "../../src/cli/local/compute/server.ts";
import { compute } from "../../src/compute/run.ts";
import { decode, encode } from "../../src/compute/wire.ts";
import { limits } from "../../src/limits/index.ts";
import { until } from "../support/until.ts";

vi.mock("node:child_process", () => ({
  fork: vi.fn(() => Object.assign(new EventEmitter(), { send: vi.fn(), kill: vi.fn() })),
}));

test("jobs wait for a process beyond the limits, and one tenant cannot take them all", async () => {
  const { url, close } = await startCompute();
  onTestFinished(close);
  const open = async (tenant) => {
    const socket = new WebSocket(`${url}?tenant=${tenant}`);
    await once(socket, "open");
    return socket;
  };
  await expect(once(new WebSocket(new URL("/other", url)), "open")).rejects.toThrow();
  expect(fork).not.toHaveBeenCalled();

  const first = await open("crowd");
  for (let n = 0; n < limits.tenantJobsAtOnce; n++) await open("crowd");
  expect(fork).toHaveBeenCalledTimes(limits.tenantJobsAtOnce);
  for (let n = 0; n < limits.jobsAtOnce; n++) await open(n);
  expect(fork).toHaveBeenCalledTimes(limits.jobsAtOnce);

  first.close();
  await until(() => fork.mock.calls.length === limits.jobsAtOnce + 1);
  expect(fork.mock.results[0].value.kill).toHaveBeenCalledWith("SIGKILL");
});

test("a job that names no time is ended at the limit", async () => {
  const delays = [];
  const after = (delayMs, callback) => {
    delays.push(delayMs);
    callback();
  };
  const job = { load: async () => ({ default: () => new Promise(() => {}) }) };
  await expect(compute({ env: {}, after }, job, {}, {})).rejects.toMatchObject({ type: "timeout" });
  expect(delays).toEqual([limits.jobMs]);
});

test("a message keeps its bytes and its long texts, at little more than their size", () => {
  const input = { bytes: Buffer.from([0, 255]), texts: ["short", `é${"\u0001".repeat(10_000)}`], none: null };
  expect(decode(encode({ job: "a", input }))).toEqual({ job: "a", input });
  expect(encode({ job: "a", input }).length).toBeLessThan(10_200);
});
