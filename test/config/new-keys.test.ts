import { expect, test } from "vitest";
import { pathsOf, without } from "../../src/config/new-keys.ts";

test("a new key is found under any agent, and taken out alone", () => {
  const document = { agents: { list: [{ id: "a" }, { id: "b", heartbeat: {} }, "text"] }, heartbeat: 1 };
  const paths = pathsOf(document, "agents.list.*.heartbeat");
  expect(paths).toEqual([["agents", "list", 1, "heartbeat"]]);
  expect(paths.reduce(without, document)).toEqual({
    agents: { list: [{ id: "a" }, { id: "b" }, "text"] },
    heartbeat: 1,
  });
});
