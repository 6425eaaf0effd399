import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { exchange } from "../models/support/exchange.ts";
import { WIRES } from "../models/support/wires.ts";

test.each(Object.entries(WIRES))("a model call over %s starts its User-Agent with Covey's name", async (_, wire) => {
  const { sent } = await exchange(wire);
  expect(sent.headers["user-agent"].split(" ")[0]).toBe(`Covey/${manifest.version}`);
});
