import { expect } from "vitest";
import { TENANT } from "../../src/actor/address.ts";
import { recordDeed } from "../../src/objects/tenant/protocol.ts";
import { timed } from "../limits/timed.ts";
import { MINUTE } from "../simulation/world/clock.ts";

timed("a read of the operator's is recorded again after five minutes", {}, async ({ world, user }) => {
  const counts = [];
  for (const pauseMs of [0, 1, 5 * MINUTE]) {
    // The object stays in memory, where it keeps the recent reads.
    for (let leftMs = pauseMs; leftMs > 0; leftMs -= 5000) {
      await world.pass(5000);
      await user.tasks();
    }
    await user.ask(TENANT, recordDeed, { action: "operator.read", target: "GET /v1/tasks" });
    counts.push((await user.auditLog()).length);
  }
  expect(counts).toEqual([1, 1, 2]);
});
