import { afterAll, beforeEach, expect, test } from "vitest";
import { loadConfig } from "../../src/cli/config.ts";
import { memoryLimits } from "../../src/extensions/memory/limits.ts";
import { passagesOf } from "../../src/extensions/memory/notes/passages.ts";
import { anyWord } from "../../src/extensions/memory/terms.ts";
import { tablesHolding } from "../erasure/stores.ts";
import { delegate, fail, modelConfig, say, spawn, startCovey, startModel, use } from "../support/index.ts";
import { startEmbeddings } from "./embeddings.ts";

const model = await startModel(() => say("OK"));
const embeddings = await startEmbeddings();
const covey = await startCovey({ config: modelConfig(model) });
afterAll(() => Promise.all([covey.close(), model.close(), embeddings.close()]));
beforeEach(() => {
  model.script = () => say("OK");
  embeddings.requests.length = 0;
  embeddings.answer = undefined;
});

async function put(tenant, files) {
  for (const [path, body] of Object.entries(files))
    expect((await tenant.fetch(`/v1/agents/main/files/${path}`, { method: "PUT", body })).ok).toBe(true);
}

async function tenantWith(files, config = {}) {
  const tenant = await covey.tenant(modelConfig(model, config));
  await put(tenant, files);
  return tenant;
}

const search = (tenant, query, more = {}) => tenant.invoke("memory_search", { query, ...more });
const pathsFor = async (tenant, query) => (await search(tenant, query)).results.map(({ path }) => path);
const remote = { baseUrl: `${embeddings.url}/v1/`, apiKey: "embedding-key" };
const withEmbeddings = (more = {}) => ({
  memory: { search: { provider: "openai-compatible", model: "e", remote, ...more } },
});
const asUser = (tenant, user, path, json) =>
  tenant.fetch(path, { json, headers: { "x-covey-user": user } }).then((response) => response.json());

test("notes are found in any script, with no set-up", async () => {
  const cases = [
    ["She was running late for the meetings.", "When does the meeting run?"],
    ["Le café préféré est à Besançon.", "besancon"],
    ["用户养了一只猫，住在北京朝阳区。", "我住在北京哪里？"],
    ["他的狗很老了。", "狗"],
    ["来週の火曜日にﾗｰﾒﾝを食べる。", "ラーメンはいつ"],
    ["회의는 서울에서 열립니다.", "서울"],
    ["열쇠는 집에 있다.", "집"],
    ["ฉันชอบกินข้าวผัดมาก", "ข้าวผัด"],
    ["मेरी किताब मेज़ पर है", "किताब"],
    ["Собака боится грозы.", "СОБАКИ"],
    ["أحب القَهْوَة كثيرا", "القهوة"],
    ["Ο Νίκος μένει στην Αθήνα.", "αθηνα"],
    ["部署用Kubernetes集群", "kubernetes"],
  ];
  const tenant = await tenantWith(Object.fromEntries(cases.map(([note], index) => [`memory/n${index}.md`, note])));
  for (const [index, [, query]] of cases.entries())
    expect((await pathsFor(tenant, query))[0], query).toBe(`memory/n${index}.md`);
  for (const query of ['"', "NEAR(x y) OR *", "words: -z^", "कातिब"]) expect(await pathsFor(tenant, query)).toEqual([]);
});

test("a long query has a bounded number of terms, and no passage is blank", () => {
  const query = String.fromCodePoint(...Array.from({ length: memoryLimits.memoryQueryChars }, (_, n) => 0x4e00 + n));
  expect(anyWord(query).split(" OR ")).toHaveLength(128);
  expect(passagesOf(`left${" ".repeat(3000)}right`).map(({ text }) => text.trim())).toEqual(["left", "right"]);
});

test("a result names its lines, which memory_get reads, however the file was saved", async () => {
  const note = `# Home\n\n${"- The garden needs work this spring.\n".repeat(3)}\n# Car\n- The Skoda needs brakes.\n`;
  const tenant = await tenantWith({
    "MEMORY.md": note,
    "memory/deep/windows.MD": `\ufeff${note.replaceAll("\n", "\r\n")}`,
    "memory/.dreams/own.md": note,
    "memory/data.json": note,
    "other.md": note,
  });
  const { results, mode } = await search(tenant, "skoda");
  const hit = { startLine: 7, endLine: 8, snippet: "# Car\n- The Skoda needs brakes." };
  expect([mode, ...results]).toMatchObject([
    "keyword",
    { path: "MEMORY.md", ...hit },
    { path: "memory/deep/windows.MD", ...hit },
  ]);

  const get = (path, more = {}) => tenant.invoke("memory_get", { path, ...more });
  expect(await get(results[1].path, { from: 7 })).toMatchObject({ status: "ok", text: hit.snippet, lines: 2 });
  expect(await get(results[1].path, { lines: 1 })).toMatchObject({ text: "# Home", truncated: true, nextFrom: 2 });
  expect(await get("memory/today.md")).toMatchObject({ status: "not_found" });
  expect((await get("memory/../other.md")).error).toContain("other.md is no note");
});

test("the index follows every way of changing a note", async () => {
  const tenant = await tenantWith({ "memory/a.md": "apple" }, { gateway: { tools: { allow: ["exec"] } } });
  const after = async (command, query) => {
    await tenant.invoke("exec", { command });
    return pathsFor(tenant, query);
  };
  expect(await pathsFor(tenant, "apple")).toEqual(["memory/a.md"]);
  expect(await after("sed -i s/apple/pear/ memory/a.md", "apple")).toEqual([]);
  expect(await after("mkdir memory/old; mv memory/a.md memory/old/", "pear")).toEqual(["memory/old/a.md"]);
  expect(await after("mv memory/old memory/new", "pear")).toEqual(["memory/new/a.md"]);
  expect(await after("mv memory away", "pear")).toEqual([]);
  expect(await after("mv away memory", "pear")).toEqual(["memory/new/a.md"]);
  expect(await after("rm -r memory", "pear")).toEqual([]);
});

test("the words of a note or a message that is gone are in no table", async () => {
  const [removed, replaced, sent] = ["zqremoved", "zxreplaced", "zysent"].map((word) => `${word}4711`);
  const config = { tools: { sessions: { visibility: "agent" } }, session: { agentToAgent: { maxPingPongTurns: 0 } } };
  const tenant = await tenantWith(
    { "memory/a.md": removed, "memory/b.md": `- ${replaced}\n${"- One of many lines in a long list.\n".repeat(200)}` },
    config,
  );
  await tenant.ask("Hello", "main");
  await tenant.invoke("sessions_send", { sessionKey: "main", message: sent }, "peer");
  await tenant.expectAtRest();
  expect(await pathsFor(tenant, `${removed} ${replaced}`)).toHaveLength(2);
  expect((await tenant.invoke("sessions_search", { query: sent })).results).toHaveLength(1);
  // The index stores a word without the start that it shares with the one before it.
  const holding = (word) => tablesHolding(covey.stateFolder, word.slice(1));
  expect([...holding(removed), ...holding(sent)].join()).toMatch(/passage_words_data.*transcript_words_data/);

  await tenant.delete("/v1/agents/main/files/memory/a.md");
  await put(tenant, { "memory/b.md": "Other." });
  await tenant.delete("/v1/sessions/peer");
  await tenant.expectAtRest();
  expect([removed, replaced, sent].flatMap(holding)).toEqual([]);
  expect((await tenant.invoke("sessions_search", { query: "hello" })).results).toHaveLength(1);
});

test("a model is told of the memory tools once there is a note, and a sub-agent only if the config allows it", async () => {
  const tenant = await tenantWith({ "USER.md": "Sam" });
  const offered = async (who) => {
    model.script = (call) => (call.who === who ? delegate(call, [spawn(`WHO_${who}_child`)], ["FOUND"]) : say("FOUND"));
    await tenant.ask(`WHO_${who}`);
    return [who, `${who}_child`].map((it) => JSON.stringify(model.of(it)[0].body.tools).includes("memory_search"));
  };
  expect(await offered("none")).toEqual([false, false]);
  await put(tenant, { "memory/a.md": "apple" });
  expect(await offered("some")).toEqual([true, false]);
  expect(model.of("some")[0].offered).toContain("memory_search");
  await tenant.configure(modelConfig(model, { tools: { subagents: { tools: { alsoAllow: ["group:memory"] } } } }));
  expect(await offered("allowed")).toEqual([true, true]);
  await tenant.configure(
    modelConfig(model, { agents: { entries: { main: { memory: { search: { enabled: false } } } } } }),
  );
  expect(await offered("off")).toEqual([false, false]);
});

test("embeddings find a note by its meaning, are made once for each passage, and count as usage", async () => {
  const section = (line) => `# Note\n${line} ${"More follows. ".repeat(6)}\n`;
  const notes = { "memory/a.md": section("The beagle is called Biscuit."), "memory/b.md": "The Skoda is red." };
  const tenant = await tenantWith(notes, withEmbeddings({ queryInputType: "query" }));
  expect(await search(tenant, "my dog")).toMatchObject({ mode: "hybrid", results: [{ path: "memory/a.md" }] });
  expect(embeddings.requests[0]).toEqual({
    path: "/v1/embeddings",
    key: "Bearer embedding-key",
    model: "e",
    input: ["my dog"],
    input_type: "query",
  });
  expect(await pathsFor(tenant, "Biscuit")).toEqual(["memory/a.md"]);

  embeddings.requests.length = 0;
  await put(tenant, { "memory/a.md": `${notes["memory/a.md"]}# Later\nRain.` });
  expect(await pathsFor(tenant, "the car")).toEqual(["memory/b.md"]);
  expect(embeddings.requests.map(({ input }) => input)).toEqual([["the car"], ["# Later\nRain."]]);
  expect(JSON.stringify(await tenant.get("/v1/usage"))).toMatch(/openai-compatible\/e.*"input":60/);

  await tenant.configure(modelConfig(model, withEmbeddings({ model: "other" })));
  await search(tenant, "dog");
  expect(embeddings.requests.at(-1).input).toHaveLength(3);
});

test.each([
  ["own", { api: "openai-completions" }, "/embeddings"],
  ["ollama", {}, "/v1/embeddings"],
  ["google", {}, "/v1beta/openai/embeddings"],
])("the provider %s is reached as models.providers has it, and its key goes nowhere else", async (name, more, path) => {
  const models = { providers: { [name]: { baseUrl: embeddings.url, apiKey: "provider-key", ...more } } };
  const settings = { provider: name === "google" ? "gemini" : name, model: "e" };
  const tenant = await tenantWith({}, { models, memory: { search: settings } });
  await search(tenant, "dog");
  const elsewhere = { ...settings, remote: { baseUrl: `${embeddings.url}/else` } };
  await tenant.configure(modelConfig(model, { models, memory: { search: elsewhere } }));
  await search(tenant, "dog");
  expect(embeddings.requests).toMatchObject([
    { path, key: "Bearer provider-key" },
    { path: "/else/embeddings", key: undefined },
  ]);
});

test.each([
  ["openai", "dimensions", 40],
  ["voyage", "output_dimension", 40],
  ["mistral", "output_dimension", 16],
])("%s is asked for a vector's size by %s, with %i passages in a request", async (provider, field, passages) => {
  const note = Array.from({ length: 40 }, (_, index) => `# ${index}\n${"狗".repeat(500)}\n`).join("");
  const tenant = await tenantWith({ "MEMORY.md": note }, withEmbeddings({ provider, outputDimensionality: 256 }));
  await search(tenant, "dog");
  const [, { path, key, model, input, ...others }] = embeddings.requests;
  expect([input.length, others]).toEqual([passages, { [field]: 256 }]);
  expect(embeddings.requests.flatMap((it) => it.input)).toHaveLength(41);
});

test("an agent's own key for the provider is used, unless remote has another key or address", async () => {
  const models = { providers: { own: { api: "openai-completions", baseUrl: embeddings.url } } };
  const agents = { list: [{ id: "main", auth: { profiles: { a: { provider: "own", apiKey: "agent-key" } } } }] };
  const tenant = await tenantWith({});
  for (const remote of [{ headers: { "x-team": "a" } }, { apiKey: "other-key" }, { baseUrl: embeddings.url }]) {
    await tenant.configure(
      modelConfig(model, { models, agents, memory: { search: { provider: "own", model: "e", remote } } }),
    );
    await search(tenant, "dog");
  }
  expect(embeddings.requests.map(({ key }) => key)).toEqual(["Bearer agent-key", "Bearer other-key", undefined]);
});

test("when the provider fails, the search goes by keywords and says why", async () => {
  const tenant = await tenantWith({ "MEMORY.md": "The beagle." }, withEmbeddings());
  const padded = `{"data":[{"embedding":[1]}]${" ".repeat(memoryLimits.embeddingResponseBytes)}}`;
  for (const [answer, why] of [
    [[401, "Wrong key embedding-key"], "HTTP 401: Wrong key"],
    [[200, '{"data":[]}'], "one embedding for each text"],
    [[200, padded], `at most ${memoryLimits.embeddingResponseBytes} bytes`],
  ]) {
    embeddings.answer = () => answer;
    const found = await search(tenant, "beagle");
    expect(found).toMatchObject({
      mode: "keyword",
      results: [{ path: "MEMORY.md" }],
      warning: expect.stringContaining(why),
    });
    expect(found.warning).not.toContain("embedding-key");
  }
});

test("OpenClaw's earlier keys are read, and one that is wrong or cannot work is only a warning", () => {
  const agents = {
    defaults: { memorySearch: { provider: "local" } },
    list: [{ id: "a", memorySearch: { model: "m" } }],
  };
  const { config, warnings } = loadConfig(JSON.stringify({ agents }));
  expect([config.memory, config.agents.list[0].memory]).toEqual([
    { search: { provider: "local" } },
    { search: { model: "m" } },
  ]);
  expect(warnings).toMatchObject([{ message: expect.stringContaining("keywords alone") }]);
  expect(loadConfig("{ memory: { search: { provider: 5 } } }").warnings[0].message).toContain("So memory is ignored");
});

test("searches keep to their limits, and say what they left out", async () => {
  const { noteBytes, indexedBytes, embeddedPassages, memoryResults, memoryQueryChars } = memoryLimits;
  const padded = `early${" ".repeat(noteBytes)}late`;
  const names = Array.from({ length: indexedBytes / noteBytes + 1 }, (_, index) => `memory/${index}.md`);
  const large = await tenantWith(Object.fromEntries(names.map((name) => [name, padded])));
  expect((await search(large, "early")).warning).toContain("Search again");
  expect((await search(large, "early", { maxResults: 99 })).results).toHaveLength(names.length);
  expect(await search(large, "late")).toMatchObject({ results: [], warning: expect.stringMatching(/^Only the first/) });
  expect((await search(large, "x".repeat(memoryQueryChars + 1))).error).toContain("query");

  const sections = `# ${"dog ".repeat(25)}\n`.repeat(embeddedPassages + 1);
  const many = await tenantWith({ "memory/many.md": sections }, withEmbeddings());
  const first = await search(many, "dog", { maxResults: memoryResults + 1 });
  expect([first.results.length, first.warning]).toEqual([memoryResults, expect.stringContaining("Search again")]);
  expect((await search(many, "dog")).warning).toBeUndefined();
});

/** Makes a session compact once, with a summary that has notes whether or not they were asked for. */
async function compact(send) {
  let summaryPrompt = "";
  model.script = (call) => {
    if (!call.system.startsWith("Summarise"))
      return call.heard.includes("OLD") && call.last === "new"
        ? fail(400, "This model's maximum context length is 8192 tokens.")
        : say("OK");
    summaryPrompt = call.system;
    return say("<notes>\n- Sam keeps bees.\n</notes>\nThey talked.");
  };
  await send(`OLD ${"word ".repeat(2000)}`);
  await send("new");
  expect(summaryPrompt).toBeTruthy();
  return summaryPrompt.includes("<notes>");
}

const flush = (enabled) => ({ agents: { defaults: { compaction: { memoryFlush: { enabled } } } } });
test.each([
  ["main", {}, true],
  ["other", {}, false],
  ["other", flush(true), true],
  ["main", flush(false), false],
  ["main", { tools: { deny: ["write"] } }, false],
])("a compaction of %s under %j saves notes: %s", async (key, config, saves) => {
  const tenant = await tenantWith({}, config);
  expect(await compact((text) => tenant.ask(text, key))).toBe(saves);
  const note = { path: expect.stringMatching(/^memory\/\d{4}-\d\d-\d\d-\w+\.md$/), snippet: "- Sam keeps bees." };
  expect((await tenant.invoke("memory_search", { query: "bees" }, key)).results).toMatchObject(saves ? [note] : []);
});

test("the notes that a session's compactions saved are erased with it", async () => {
  const tenant = await tenantWith({ "memory/own.md": "Bees sting." });
  await compact((text) => tenant.ask(text, "main"));
  expect(await pathsFor(tenant, "bees")).toHaveLength(2);
  await tenant.delete("/v1/sessions/main");
  expect(await pathsFor(tenant, "bees")).toEqual(["memory/own.md"]);
});

test("they are erased with it after an export and an import too", async () => {
  const [old, moved] = [await tenantWith({ "memory/own.md": "Bees sting." }), await tenantWith({})];
  await compact((text) => old.ask(text, "main"));
  await old.expectAtRest();
  const body = await (await old.fetch("/v1/export")).text();
  expect((await moved.fetch("/v1/import", { method: "POST", body })).ok).toBe(true);
  expect(await pathsFor(moved, "bees")).toHaveLength(2);
  await moved.delete("/v1/sessions/main");
  expect(await pathsFor(moved, "bees")).toEqual(["memory/own.md"]);
});

test("an end user finds their own notes and conversations, and nobody else's", async () => {
  const tenant = await tenantWith({ "MEMORY.md": "The owner's bees." }, { tools: { sessions: { visibility: "all" } } });
  const chat = (user, content) =>
    asUser(tenant, user, "/v1/chat/completions", { user: "chat", messages: [{ role: "user", content }] });
  const found = async (user, tool) =>
    (await asUser(tenant, user, "/tools/invoke", { tool, args: { query: "bees" } })).result.details.results.map(
      ({ snippet }) => snippet,
    );
  await compact((text) => chat("ann", text));
  await Promise.all([chat("ann", "WHO_ann bees"), chat("bob", "WHO_bob bees"), tenant.ask("The owner on bees")]);
  await tenant.expectAtRest();

  expect([await found("ann", "memory_search"), await found("bob", "memory_search")]).toEqual([
    ["- Sam keeps bees."],
    [],
  ]);
  expect(["ann", "bob"].map((who) => model.of(who)[0].offered.includes("memory_search"))).toEqual([true, false]);
  expect(await found("bob", "sessions_search")).toEqual(["WHO_bob bees"]);
  expect((await tenant.invoke("sessions_search", { query: "bees" })).results).toMatchObject([
    { snippet: "The owner on bees" },
  ]);
  expect(await pathsFor(tenant, "bees")).toEqual(["MEMORY.md"]);
});

test("sessions_search finds what was said before a reset, and sessions_history opens it", async () => {
  const tenant = await tenantWith({});
  const key = `sk-ant-api03-${"a1B2".repeat(12)}`;
  await tenant.ask(`${"Before. ".repeat(80)}The blue door is in 東京都. ${key}`, "main");
  await tenant.ask("A door, painted blue", "main");
  const find = async (query) => (await tenant.invoke("sessions_search", { query })).results;
  expect((await find("blue door")).map(({ score }) => score)).toEqual([1, 0.5]);
  await tenant.say("main", "/new");
  model.script = (call) => (call.used.length ? say(call.results[0]) : use(["sessions_search", { query: "東京" }]));

  const { results } = JSON.parse(await tenant.ask("What did I say of 東京?", "main"));
  expect(results).toMatchObject([{ role: "user", snippet: expect.stringMatching(/^….*The blue door is in 東京都/) }]);
  const isTold = (call) => JSON.stringify(call.body.tools).includes("sessions_search");
  expect([model.calls.at(-3), model.calls.at(-1)].map(isTold)).toEqual([false, true]);
  expect(results[0].snippet).not.toContain(key);
  expect([await find(key), await find("blue window"), await find("京東")]).toEqual([[], [], []]);
  const { messages } = await tenant.invoke("sessions_history", { sessionKey: "main", messageId: results[0].messageId });
  expect(messages.map(({ text }) => text.slice(0, 6))).toEqual(["Before", "OK", "A door", "OK"]);

  await tenant.configure(modelConfig(model, { tools: { deny: ["sessions_history"] } }));
  await expect(find("door")).rejects.toThrow("not available");
});

test("sessions_search looks into the latest sessions, and says when there are more", async () => {
  const tenant = await tenantWith({}, { tools: { sessions: { visibility: "agent" } } });
  await tenant.ask("a needle", "oldest");
  await tenant.expectAtRest();
  await Promise.all(
    Array.from({ length: memoryLimits.searchedSessions }, (_, index) => tenant.say(`s${index}`, "/new")),
  );
  await tenant.expectAtRest();
  const find = (more) => tenant.invoke("sessions_search", { query: "needle", ...more });
  expect(await find()).toEqual({ results: [], warning: expect.stringContaining("latest sessions") });
  expect((await find({ sessionKey: "oldest" })).results).toHaveLength(1);
});
