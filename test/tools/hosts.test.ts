import { expect, test } from "vitest";
import { whyRefused } from "../../src/net/guard.ts";

test("a private host is refused unless the config opens it and is allowed to", () => {
  const url = "http://wiki.internal/";
  expect(whyRefused(url, {}, true)).toMatch(/private address/);
  for (const policy of [{ allowedHostnames: ["Wiki.Internal."] }, { dangerouslyAllowPrivateNetwork: true }]) {
    expect(whyRefused(url, policy, true)).toBeUndefined();
    expect(whyRefused(url, policy, false)).toMatch(/private address/);
  }
  expect(whyRefused("http://other.internal/", { allowedHostnames: ["wiki.internal"] }, true)).toMatch(/private/);
});

test("a blocked name wins over an allowed one, and a wildcard covers only the names below it", () => {
  const policy = { blockedHostnames: ["*.ads.example.com"], allowedHostnames: ["a.ads.example.com"] };
  expect(whyRefused("https://A.ads.example.com./", policy, true)).toMatch(/blockedHostnames/);
  expect(whyRefused("https://ads.example.com/", policy, true)).toBeUndefined();
  expect(whyRefused("https://badads.example.com/", policy, true)).toBeUndefined();
});
