import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runIsolated } from "../../bench/isolation.ts";
import { packageRoot } from "../../src/cli/paths.ts";
import { findPython } from "../support/python.ts";

const python = findPython("schemathesis");
const lacksNamespaces =
  spawnSync("unshare", ["--net", "--map-root-user", "ip", "link", "set", "lo", "up"]).status !== 0;
if (lacksNamespaces)
  console.warn("Skipping Schemathesis, which runs only in a network namespace, from unshare and ip.");

test.skipIf(!python || lacksNamespaces)("Schemathesis finds no 5xx, and no answer outside the document", () => {
  expect(runIsolated(join(packageRoot, "test/clients/schemathesis.ts"), [python])).toBe(0);
});
