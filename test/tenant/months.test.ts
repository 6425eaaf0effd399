import { expect } from "vitest";
import { TENANT } from "../../src/actor/address.ts";
import { readTenant } from "../../src/actor/configured-actor.ts";
import { NO_USAGE } from "../../src/api/entries.ts";
import { countUsage } from "../../src/objects/tenant/protocol.ts";
import { timed } from "../limits/timed.ts";
import { DAY, MINUTE } from "../simulation/world/clock.ts";

timed(
  "a monthly budget adds up the days, and holds until the month ends",
  { monthlyBudget: { usd: 0.8 } },
  async (it) => {
    const { world, user, now } = it;
    const nextMonthMs = () => Date.UTC(new Date(now()).getUTCFullYear(), new Date(now()).getUTCMonth() + 1);
    const capped = async () => (await user.ask(TENANT, readTenant, { revision: 0 })).capped.tenant;
    await world.pass(nextMonthMs() - now());
    for (let days = 0; days < 8; days++) {
      expect(await capped()).toBeUndefined();
      const [day, usage] = [new Date(now()).toISOString().slice(0, 10), { ...NO_USAGE, usd: 0.1 }];
      await user.ask(TENANT, countUsage, {
        day,
        agentId: "main",
        model: "sim/first",
        payer: "tenant",
        calls: 1,
        usage,
      });
      await world.pass(DAY);
    }
    await world.pass(nextMonthMs() - now() - MINUTE);
    expect(await capped()).toContain("monthlyBudget of $0.8 is spent for this month");
    await world.pass(2 * MINUTE);
    expect(await capped()).toBeUndefined();
  },
);
