import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, expect, test } from "vitest";
import { limits } from "../../src/limits/index.ts";
import { fail, say, startCovey, startModel } from "../support/index.ts";
import { helpers, pricedConfig } from "./support.ts";

const model = await startModel(() => say("ok"));
const covey = await startCovey({ config: pricedConfig(model) });
afterAll(() => Promise.all([covey.close(), model.close()]));

test("a provider's 429s narrow the lane, and cost an agent none of its attempts", async () => {
  model.script = () =>
    model.calls.length <= limits.modelAttempts
      ? fail(429, "Slow down", { "retry-after-ms": "1" })
      : sleep(1, say("ok"));
  const task = await helpers(covey).batch({ items: [{ id: 1, task: "x" }] });
  expect(task.value).toEqual({ succeeded: 1, failed: 0 });
  expect(await covey.get("/v1/lane")).toMatchObject({ limit: 2, rateLimitedAt: expect.any(Number) });
  await covey.expectAtRest();
});
