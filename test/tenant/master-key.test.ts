import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { runCli, startCovey } from "../support/index.ts";

const keys = (COVEY_MASTER_KEY, COVEY_PREVIOUS_MASTER_KEY = "") => ({ COVEY_MASTER_KEY, COVEY_PREVIOUS_MASTER_KEY });

test("a reseal succeeds only once the tenant's object runs the new master key", async () => {
  const covey = await startCovey({
    env: keys("old"),
    secrets: { TOKEN: "x" },
    entry: join(import.meta.dirname, "lagging.js"),
  });
  onTestFinished(() => covey.close());
  const reseal = () => covey.admin.post("/admin/tenants/default/reseal");
  const command = () =>
    runCli(["tenants", "reseal"], {
      env: { COVEY_URL: covey.url, COVEY_ADMIN_KEY: covey.adminKey, COVEY_MASTER_KEY: "new" },
    });
  const refused = (words) => ({ status: 409, type: "old_master_key", message: expect.stringContaining(words) });

  await covey.restart({ env: keys("old", "old") });
  await expect(reseal()).rejects.toMatchObject(refused("shows no change"));
  await covey.restart({ env: { ...keys("new", "old"), LAGGING: JSON.stringify(keys("old")) } });
  await expect(reseal()).rejects.toMatchObject(refused("does not run the new master key"));
  // What an earlier change left behind looks like a change to the Worker, and only the fingerprint tells them apart.
  await covey.restart({ env: keys("old", "older") });
  expect(await command()).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("does not run the new master key"),
  });

  await covey.restart({ env: keys("new", "old") });
  expect(await reseal()).toEqual({ secrets: 1, unreadable: [] });
  expect(await covey.list("/v1/audit", { action: "secret.resealed" })).toHaveLength(1);
  await covey.restart({ env: keys("new") });
  expect(await command()).toMatchObject({ code: 0, stdout: expect.stringMatching(/default +1\s*$/) });
});
