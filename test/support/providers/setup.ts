import { afterAll, afterEach, expect } from "vitest";
import { refused } from "./refused.ts";

function expectNoneRefused(): void {
  expect([...new Set(refused.splice(0))], "A provider would refuse what was sent").toEqual([]);
}

afterEach(expectNoneRefused);
afterAll(expectNoneRefused);
