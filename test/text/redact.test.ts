import * as fc from "fast-check";
import { expect, test } from "vitest";
import { redactCredentials } from "../../src/text/redact.ts";

// Put together here, so that no scanner takes this file for a leak.
const body = "a1B2c3D4".repeat(5);
const KEYS = [
  ...["sk-", "sk-ant-api03-", "ghp_", "github_pat_", "xoxb-", "AIza", "cv_acme_", "whsec_", "123456789:"].map(
    (start) => start + body,
  ),
  `AKIA${"A1".repeat(8)}`,
  `eyJ${body}.${body}.${body}`,
  `cvu_acme_eyJ${body}.${body}`,
  ["BEGIN RSA PRIVATE KEY", `\n${body}\n`, "END RSA PRIVATE KEY"]
    .map((it, at) => (at === 1 ? it : `-----${it}-----`))
    .join(""),
];

test.each([
  ["Authorization: Bearer %", "abc123"],
  ["postgres://app:%@db.example.com/x", "p4ss"],
  ["https://example.com/?a=1&access_token=%&b=2", "hunter22"],
  ["export DB_PASSWORD=%\nls", "hunter22"],
  ['{"apiKey": "%", "b": 1}', "two words"],
  ['{\\"token\\":\\"%\\"}', "hunter22"],
  ["client_secret: %", "hunter22"],
  ["tool --api-key % run", "hunter22"],
])("in %j only the value is redacted", (frame, value) => {
  expect(redactCredentials(frame.replace("%", value))).toEqual({
    text: frame.replace("%", "[redacted]"),
    redacted: true,
  });
});

test.each([
  "The task-scheduler-for-the-whole-team uses sk-learn.",
  "maxTokens: 4096, token: string, password = readPassword()",
  'apiKey: "${OPENAI_API_KEY}", token=process.env.TOKEN',
  "agent:main:subagent:6f1e2a34-9b7c-4d21-8e55-0a1b2c3d4e5f at http://localhost:8080/a@b",
  "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
])("%j is no credential", (text) => expect(redactCredentials(text)).toEqual({ text, redacted: false }));

test("a known kind of key is redacted whatever stands around it, and redacting again changes nothing", async () => {
  const property = fc.property(fc.string(), fc.constantFrom(...KEYS), fc.string(), (before, key, after) => {
    const { text } = redactCredentials(`${before} ${key} ${after}`);
    expect(text).toContain("[redacted]");
    expect(text).not.toMatch(/a1B2c3D4|A1A1/);
    expect(redactCredentials(text).redacted).toBe(false);
  });
  await fc.assert(property, { seed: 3, numRuns: 500 });
});

// A pattern that read to the end from each repeat would take about 10^11 steps on these.
test.each([
  "a",
  "1",
  "sk-",
  "eyJ",
  "eyJaaaaaaaa.",
  "npm_",
  "://a:",
  "token=",
  'token="',
  "token: ",
  "--token ",
  "Bearer ",
  "-----BEGIN ",
])("two megabytes of %j are read to their end", (unit) => {
  const { text } = redactCredentials(`${unit.repeat(2_000_000 / unit.length)}\n\n${KEYS[0]}`);
  expect(text.endsWith("\n[redacted]")).toBe(true);
});
