import { afterAll, expect, test } from "vitest";
import { delegate, modelConfig, say, spawn, startCovey, startModel } from "../support/index.ts";

const model = await startModel((call) =>
  call.who === "parent" ? delegate(call, [spawn("WHO_child")], ["FOUND"]) : say("FOUND"),
);
const covey = await startCovey({ config: modelConfig(model) });
afterAll(() => Promise.all([covey.close(), model.close()]));

test("the same key under two users is two sessions, and children belong to the same user", async () => {
  const [ann, bob] = [covey.as("ann/1%"), covey.as("bob")];
  expect(await ann.ask("WHO_parent", "main")).toBe("DONE");
  await bob.ask("hello", "main");
  await covey.expectAtRest();
  const users = async (of, path) => (await of.list(path)).map(({ user }) => user).sort();
  expect(await users(covey, "/v1/sessions")).toEqual(["ann/1%", "ann/1%", "bob"]);
  expect(await users(bob, "/v1/sessions")).toEqual(["bob"]);
  expect(await users(bob, "/v1/tasks")).toEqual([]);
  const [task] = await ann.list("/v1/tasks", { requesterSessionKey: "agent:main:main" });
  expect(await covey.get(`/v1/tasks/${task.runId}`)).toMatchObject({ user: "ann/1%", outcome: "success" });
  await expect(bob.get(`/v1/tasks/${task.runId}`)).rejects.toMatchObject({ status: 404 });
  await expect(covey.get("/v1/sessions/main")).rejects.toMatchObject({ status: 404 });
  expect(await bob.list("/v1/usage")).toMatchObject([{ calls: 1 }]);
});
