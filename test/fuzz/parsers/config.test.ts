// Configs, the keys and schedules in them, and OpenClaw's folder.
import { join } from "node:path";
import * as fc from "fast-check";
import JSON5 from "json5";
import parseDuration from "parse-duration";
import { afterAll, expect, test } from "vitest";
import { loadConfig } from "../../../src/cli/config.ts";
import { readWithIncludes } from "../../../src/cli/migrate/includes.ts";
import { convertJobs, readJobs } from "../../../src/cli/migrate/jobs.ts";
import { planMigration } from "../../../src/cli/migrate/plan.ts";
import { extractCredentials } from "../../../src/config/credentials.ts";
import { formatPath, isTable, mapValues } from "../../../src/config/document.ts";
import { placeRemarks } from "../../../src/config/lines.ts";
import { referencedNames } from "../../../src/config/references.ts";
import { findRepeatedKeys } from "../../../src/config/repeats.ts";
import { fillSecrets } from "../../../src/config/secrets.ts";
import { heartbeatSchema, intervalMs } from "../../../src/extensions/cron/heartbeat/settings.ts";
import { assertSchedule, firstTime, readSchedule, scheduleSchema } from "../../../src/extensions/cron/schedule.ts";
import { limits } from "../../../src/limits/index.ts";
import { withoutEndSlashes } from "../../../src/net/base-url.ts";
import { whyRefused } from "../../../src/net/guard.ts";
import { agentIdIn, resolveKey, transcriptPath } from "../../../src/objects/session/keys.ts";
import { job, writeFiles } from "../../cli/openclaw-folder.ts";
import { makeFolder, removeFolder } from "../../support/folders.ts";
import { damaged, oddText } from "../cases.ts";
import { filled, holds, joined, mixOf, unlessExplained, unlessRefused } from "./properties.ts";

const folder = makeFolder();
afterAll(() => removeFolder(folder));
const { config } = loadConfig("{}");

const typedKey = joined(fc.oneof(fc.constantFrom("agent:", "MAIN", ":", "hook:", " "), oddText), 5);
holds("a session key keeps its agent, and survives the path of its transcript", 1000, [typedKey], (typed) => {
  const key = unlessRefused(() => resolveKey(config, typed));
  if (key === undefined) return;
  const inPath = decodeURIComponent(new URL(transcriptPath(key), "http://covey").pathname.split("/")[3]);
  expect(resolveKey(config, inPath, "other")).toBe(key);
  expect(agentIdIn(key) ?? key.slice(0, 5)).toMatch(/^[^A-Z]+$/);
});

const comment = mixOf('"', "'", "{", "]", ":", ",", "a:").map((it) => it.replace(/[\r\n\u2028\u2029*]/g, ""));
const member = fc.record({
  key: fc.constantFrom("a", "b", "c-d", "é", "it's", 'q"', "x/y"),
  quote: fc.constantFrom('"', "'"),
  value: fc.oneof(mixOf("//", "/*", "a:", "}", "\\"), fc.constant([{ a: 1 }, { a: 2 }])),
  comment,
});
holds(
  "a key's line and its repeats are found, whatever the strings and comments hold",
  300,
  [fc.array(member, { maxLength: 6 })],
  (members) => {
    const lines = members.map(
      ({ key, quote, value, comment }) =>
        `/*${comment}*/ ${JSON5.stringify(key, { quote })}: ${JSON5.stringify(value)}, //${comment}`,
    );
    const text = `{ top: {\n${lines.join("\r\n")}\n} }`;
    const keys = members.map(({ key }) => key);
    expect(Object.keys(JSON5.parse(text).top)).toEqual([...new Set(keys)]);
    expect(findRepeatedKeys(text).map(({ path }) => path[1])).toEqual(keys.filter((key, n) => keys.indexOf(key) < n));
    const placed = placeRemarks(
      text,
      keys.map((key) => `${formatPath(["top", key])} is wrong.`),
    );
    expect(placed.map(({ line }) => line)).toEqual(keys.map((key) => keys.lastIndexOf(key) + 2));
  },
);

const withReferences = mixOf("${A}", "$${A}", "${", "$", "}", "Bearer ", " ", `sk-${"aB3".repeat(8)}`);
const place = fc.constantFrom("apiKey", "url", "note");
holds(
  "a value reads the same once its credentials have been moved into secrets",
  300,
  [withReferences, place],
  (text, key) => {
    const written = { service: { [key]: `:${text}` } };
    const { document, secrets } = extractCredentials(written);
    const given = Object.fromEntries(referencedNames(written).map((name) => [name, `<${name}>`]));
    expect(fillSecrets(document.service[key], { secrets: { ...given, ...secrets } })).toBe(
      fillSecrets(`:${text}`, { secrets: given }),
    );
  },
);

const OPENCLAW = {
  meta: { lastTouchedVersion: "2026.9.1" },
  env: { vars: { TOKEN: "abc" } },
  secrets: { providers: { vault: { source: "file", path: "vault.json" } } },
  models: { providers: { own: { apiKey: { source: "file", provider: "vault", id: "/a/b" } } } },
  agents: {
    list: [{ id: "main", default: true, workspace: "work", agentDir: "agent", tools: { profile: "messaging" } }],
  },
  skills: { load: { extraDirs: ["more"] } },
  commands: { ownerAllowFrom: ["webhook:ann"] },
};
holds("a damaged config is loaded or refused", 150, [damaged(OPENCLAW)], (document) => {
  const loaded = unlessRefused(() => loadConfig(JSON.stringify(document)));
  if (loaded) expect(loadConfig(JSON.stringify(loaded.document)).config).toEqual(loaded.config);
});

const FOLDER = {
  "openclaw.json": { ...OPENCLAW, agents: undefined, skills: undefined },
  "vault.json": { a: { b: "hidden" } },
  "cron/jobs.json": { jobs: [job("a"), job("b", { payload: { kind: "heartbeat" }, scratch: "- Look" })] },
  "credentials/whatsapp-allowFrom.json": { allowFrom: ["+49 1", 2] },
  "agents/main/agent/auth-profiles.json": { profiles: { "own:a": { type: "api_key", provider: "own", key: "k" } } },
};
const damagedFile = fc
  .constantFrom(...Object.keys(FOLDER))
  .chain((path) => damaged(FOLDER[path]).map((it) => ({ [path]: it })));
holds(
  "a folder of OpenClaw's with a damaged file is migrated, or the fault is explained",
  40,
  [damagedFile],
  (file) => {
    const plan = unlessExplained(() =>
      planMigration(writeFiles(join(folder, "openclaw"), { ...FOLDER, ...file }), { environment: {} }),
    );
    if (plan)
      expect(JSON.stringify([plan.lost, plan.added, plan.changed])).not.toMatch(
        /hidden|Cannot (read prop|destructure|convert)/,
      );
  },
);

holds(
  "each stored job carries over or is listed as lost",
  300,
  [damaged(job("a", { delivery: { mode: "announce" } }))],
  (stored) => {
    const read = unlessExplained(() =>
      readJobs(folder, { jobs: [{ job_json: JSON.stringify(stored) }], scratch: [{ job_id: "z" }] }),
    );
    const { jobs, lost } = convertJobs(read ?? [], config);
    expect(jobs.length + lost.length).toBe(read?.length ?? 0);
  },
);

const { table } = fc.letrec((tie) => ({
  table: fc.dictionary(
    fc.constantFrom("a", "b", "toString"),
    fc.oneof({ maxDepth: 3 }, fc.nat(), fc.array(fc.nat(), { maxLength: 3 }), tie("table")),
    { noNullPrototype: true },
  ),
}));
holds(
  "a config reads the same however it is spread over included files",
  60,
  [table, fc.boolean(), fc.boolean()],
  (document, splitsLists, overrides) => {
    const files = { "replaced.json5": "{ a: 'replaced' }" };
    const fileOf = (value) => {
      const name = `${Object.keys(files).length}.json5`;
      files[name] = "";
      files[name] = JSON5.stringify(spread(value));
      return name;
    };
    const spread = (value) => {
      if (Array.isArray(value) && value.length > 1 && splitsLists)
        return { $include: [fileOf(value.slice(0, 1)), fileOf(value.slice(1))] };
      if (!isTable(value)) return value;
      const { a, ...rest } = value;
      if (a === undefined) return mapValues(value, spread);
      return { $include: [...(overrides ? ["replaced.json5"] : []), fileOf(rest)], a: spread(a) };
    };
    const top = fileOf(document);
    expect(readWithIncludes(join(writeFiles(folder, files), top))).toEqual(document);
  },
);

const NOW_MS = Date.UTC(2030, 0, 1);
const span = fc.tuple(
  fc.constantFrom("1", "15", "0.5", "90", "007"),
  fc.constantFrom("", " "),
  fc.constantFrom("s", "m", "h", "d", "H"),
);
const duration = fc.array(span, { minLength: 1, maxLength: 4 }).map((spans) => spans.flat().join(""));
holds("a heartbeat's interval and a job's delay are what parse-duration makes of them", 200, [duration], (every) => {
  const ms = parseDuration(every);
  expect(intervalMs(heartbeatSchema.parse({ every }))).toBe(ms);
  expect(readSchedule({ at: `in ${every}` }, NOW_MS).at).toBe(new Date(NOW_MS + ms).toISOString());
});

const moment = fc.integer({ min: 0, max: 2e9 }).map((seconds) => NOW_MS + seconds * 1000);
const zone = fc.constantFrom("UTC", "Europe/Berlin", "Asia/Kathmandu", "Australia/Lord_Howe", "America/St_Johns");
const clocks = new Map();
function clockIn(timeZone: string, atMs: number) {
  if (!clocks.has(timeZone))
    clocks.set(timeZone, new Intl.DateTimeFormat("sv", { timeZone, dateStyle: "short", timeStyle: "medium" }));
  return clocks.get(timeZone).format(atMs);
}
holds("a local time is the moment at which the zone's clock shows it", 100, [moment, zone], (atMs, tz) => {
  const at = clockIn(tz, atMs);
  expect(clockIn(tz, Date.parse(readSchedule({ at, tz }, NOW_MS).at))).toBe(at);
});

const cronField = fc.constantFrom(
  ...Array(12).fill("*"),
  ..."0 1 2 7 31 60 */0 */7 5-1 1-5/2 1,, L LW 15W 5L 1#5 1#9 ? MON FEB +1 -1 1.5".split(" "),
);
const typedTime = joined(
  fc.constantFrom(
    "2031-02-28",
    "2031-02-30",
    "9999-12-31",
    "0000-01-01",
    "T23:59",
    " 24:00",
    ":60",
    ":01.5",
    "Z",
    "+99:99",
    "-0530",
    "9".repeat(20),
    "w",
  ),
  4,
);
const schedule = fc.oneof(
  fc.record({ expr: fc.array(cronField, { minLength: 5, maxLength: 7 }).map((it) => it.join(" ")) }),
  fc.record({ expr: mixOf("@daily", "@reboot", "*", "2031-01-01T00:00:00").map((it) => it.trim().slice(0, 200)) }),
  fc.record({ at: typedTime, tz: fc.oneof(zone, oddText) }),
);
holds("any schedule is refused, or can be stored and has a time to come", 300, [schedule], (typed) => {
  unlessRefused(() => {
    const read = readSchedule(typed, NOW_MS);
    assertSchedule(read, 60_000);
    expect(firstTime(read, NOW_MS)).toBeGreaterThanOrEqual(NOW_MS);
    scheduleSchema.parse(read);
  });
});

test.each(['\\"', "\\'", "/* "])("a config that opens %s again and again still gets its line", (piece) => {
  const text = `{\na: ${filled(piece, limits.configBytes)}`;
  expect(placeRemarks(text, ["a is wrong."])).toMatchObject([{ line: 2 }]);
});

test("an address in a config may be all slashes or dots", () => {
  const [slashes, dots] = [filled("/", limits.configBytes), filled(".", limits.configBytes)];
  expect(withoutEndSlashes(`${slashes}a//`)).toHaveLength(slashes.length + 1);
  const policy = { blockedHostnames: [`${dots}a`, "blocked.example.."] };
  expect(whyRefused("https://blocked.example", policy, false)).toContain("blockedHostnames");
});
