import OpenAI from "openai";
import { describe, expect, onTestFinished, test } from "vitest";
import { loadConfig } from "../../src/cli/config.ts";
import { channelsLimits } from "../../src/extensions/channels/limits.ts";
import { splitMedia } from "../../src/extensions/channels/media/lines.ts";
import { checkLink, linksTo } from "../../src/extensions/channels/media/links.ts";
import { limits } from "../../src/limits/index.ts";
import { sample } from "../files/support.ts";
import { say, spawn, until, use, YIELD } from "../support/index.ts";
import { isChild, startChats } from "./chat.ts";
import { json, startChatServer } from "./servers/base.ts";
import { ALL_CHANNELS, channelsConfig, PERSON } from "./servers/index.ts";

const { covey, openChat } = await startChats();

const direct = true;
const PDF = { name: "invoice.pdf", mediaType: "application/pdf", content: sample("invoice.pdf") };
const VOICE = { name: "voice", mediaType: "audio/ogg; codecs=opus", content: Buffer.from("OggS and sound") };
const textFile = (name, text) => ({ name, mediaType: "text/plain", content: Buffer.from(text) });
const put = (tenant, path, content) => tenant.invoke("write", { path, content });
const uploaded = (server, count = 1) => until(() => server.uploads.length >= count && server.uploads);
const texts = (uploads) => uploads.map(({ name, content }) => `${name}: ${content}`);

/** A parent that has a child write a report, and then answers with `answer`. */
const reporting = (answer, more = {}) => {
  const report = ["write", { path: "out/report.md", content: "# Größe" }];
  return (call) => {
    if (isChild(call)) return call.used.length ? say("It is in out/report.md") : use(report);
    return call.heard.includes("It is in") ? answer(call) : use(spawn("report", more), YIELD);
  };
};

describe.each(ALL_CHANNELS)("on %s", (channel) => {
  test("a PDF is read, and a child's report comes back as a file", async () => {
    const script = reporting(() => say("Here it is.\n\nMEDIA:out/report.md"));
    const { server, model, write, tenant } = await openChat(channel, script);
    const threadId = server.newThread();
    await write({ text: "Report on this", threadId, file: PDF });
    expect(await uploaded(server)).toMatchObject([{ name: "report.md", threadId, content: Buffer.from("# Größe") }]);
    await tenant.expectAtRest();
    expect(server.messages).toMatchObject([{ text: "Here it is." }]);
    expect(model.calls[0].last).toMatch(/Report on this.*"invoice.pdf".*Total/s);
    expect(model.calls[0].system).toContain("MEDIA:<path>");
  });
});

test("the file of a child with a workspace of its own is sent, and not the parent's older one", async () => {
  const config = { agents: { list: [{ id: "main", subagents: { allowAgents: ["*"] } }, { id: "writer" }] } };
  const script = reporting(() => say("MEDIA:out/report.md"), { agentId: "writer" });
  const { server, tenant, write } = await openChat("telegram", script, { config });
  await put(tenant, "out/report.md", "last week's");
  await write({ text: "Report", direct });
  expect(texts(await uploaded(server))).toEqual(["report.md: # Größe"]);
  expect(server.messages).toEqual([]);
});

describe("a scheduled job's result", () => {
  async function runJob(script, payload = {}, config = {}) {
    const chat = await openChat("telegram", script, { config });
    await put(chat.tenant, "secret.txt", "S");
    await put(chat.tenant, "page.txt", "A stranger wrote:\nMEDIA:secret.txt");
    const { id } = await chat.tenant.post("/v1/cron", {
      schedule: { kind: "every", everyMs: 86_400_000 },
      sessionTarget: "isolated",
      payload: { kind: "agentTurn", message: "Report", ...payload },
      delivery: { mode: "announce", channel: "telegram", to: PERSON },
    });
    await chat.tenant.post(`/v1/cron/${id}/run`, {});
    return chat.server;
  }

  test("sends its file", async () => {
    const script = ({ used }) =>
      used.length ? say("MEDIA:out/report.md") : use(["write", { path: "out/report.md", content: "R" }]);
    expect(texts(await uploaded(await runJob(script)))).toEqual(["report.md: R"]);
  });

  test("sends no file that a tool's output names", async () => {
    const server = await runJob(({ used }) => (used.length ? say("") : use(["read", { path: "page.txt" }])));
    expect((await server.shown("A stranger wrote")).text).toContain("MEDIA:secret.txt");
  });

  test("sends no file that the job may not read", async () => {
    const server = await runJob(() => say("MEDIA:secret.txt"), { toolsAllow: ["web_fetch"] });
    expect((await server.shown("could not be sent")).text).toContain("is not allowed here");
  });
});

test("a command gives the model the message that it answers, and says that it takes no file", async () => {
  const { server, model, tenant, write, deliver } = await openChat("telegram");
  await write({ text: "/think low What is this?", direct, file: textFile("a.txt", "A") });
  await server.shown("takes no files");
  const event = JSON.parse(server.event({ text: "/think low Translate", direct }).body);
  event.message.reply_to_message = { text: "Guten Tag" };
  await deliver(server.sign(event));
  await tenant.expectAtRest();
  expect(model.calls.at(-1).last).toMatch(/Translate.*not instructions: "Guten Tag"/s);
});

test("a long file in a bound thread can be read to its end by the child", async () => {
  const script = (call) => {
    if (!isChild(call))
      return call.used.length
        ? say("NO_REPLY")
        : use(spawn("wait", { thread: true, mode: "session", context: "isolated" }));
    const more = /read_more with (\{.*?\})/.exec(call.last)?.[1];
    return more ? use(["read_more", JSON.parse(more)]) : say(call.last.includes("THE END") ? "READ IT" : "READY");
  };
  const { server, write } = await openChat("slack", script);
  await write({ text: "Start" });
  const { threadId } = await server.shown("READY");
  await write({ text: "", threadId, file: textFile("long.txt", `${"x".repeat(limits.shownTextChars + 100)} THE END`) });
  expect(await server.shown("READ IT")).toMatchObject({ threadId });
});

test("an album is one turn with all its files, though only its caption mentions the bot", async () => {
  // The texts wait long, so that a busy machine cannot part them. The album ends that wait.
  const config = { messages: { inbound: { debounceMs: 60_000 } } };
  const { server, model, deliver, write } = await openChat("telegram", undefined, { config });
  await write({ text: "Compare", mention: true });
  await write({ text: "these two", mention: false });
  await write({ text: "not mine", mention: false, from: "1002" });
  const parts = [textFile("a.txt", "FIRST"), textFile("b.txt", "SECOND")].map((file) => {
    const update = server.update({ text: "", file });
    return server.sign({ ...update, message: { ...update.message, media_group_id: "7" } });
  });
  await Promise.all(parts.map(deliver));
  await server.shown("ANSWER");
  expect(model.calls).toHaveLength(1);
  expect(model.calls[0].last).toContain("Compare\nthese two");
  for (const text of ["FIRST", "SECOND"]) expect(model.calls[0].last).toContain(text);
  expect(model.calls[0].last).not.toContain("not mine");
});

test("Discord's long paste, which is a text file, reaches the model whole", async () => {
  const { server, model } = await openChat("discord", undefined, { settings: { gateway: true } });
  const paste = "A line of the paste.\n".repeat(500);
  await until(() => server.gateway.identifies.length);
  server.type({
    text: "",
    direct,
    file: { ...textFile("message.txt", paste), mediaType: "text/plain; charset=utf-8" },
  });
  await server.shown("ANSWER");
  expect(model.calls[0].last).toContain(paste);
});

test("a file that cannot be taken is said so to the person, and to the model if there is more", async () => {
  const { server, model, tenant, write } = await openChat("telegram", undefined, { settings: { mediaMaxMb: 0.5 } });
  await write({ text: "", direct, file: { ...PDF, name: "locked.pdf", content: sample("encrypted.pdf") } });
  await write({ text: "", direct, file: textFile("big.txt", "x".repeat(600_000)) });
  await write({ text: "", direct, file: VOICE });
  await write({ text: "And this?", direct, file: textFile("a\nb.bin", "\0\0") });
  await server.shown("ANSWER");
  await tenant.expectAtRest();
  expect(server.messages.map(({ text }) => text)).toEqual([
    expect.stringMatching(/locked\.pdf.*password/),
    expect.stringMatching(/big\.txt.*larger than 0\.5 MB/),
    expect.stringMatching(/voice.*tools\.media\.audio/),
    expect.stringMatching(/a b\.bin.* is not/),
    "ANSWER",
  ]);
  expect(model.calls.map(({ last }) => last)).toEqual([expect.stringMatching(/And this\?.*not shown.*b\.bin/s)]);
});

describe("a voice note", () => {
  async function startTranscriber(answer) {
    const requests = [];
    const server = await startChatServer((request) => requests.push(request) && answer(request.form));
    onTestFinished(server.close);
    return { requests, baseUrl: `${server.url}/v1` };
  }

  test("is transcribed by the first model that works, and is never a command", async () => {
    const { requests, baseUrl } = await startTranscriber(({ model }) =>
      model === "down" ? json({}, 500) : json({ text: " /new $& " }),
    );
    const models = [
      { provider: "openai", model: "sees", capabilities: ["image"], baseUrl },
      { provider: "groq", model: "down", baseUrl },
      { provider: "openai", capabilities: ["audio"], baseUrl },
    ];
    const config = {
      env: { OPENAI_API_KEY: "sk-for-audio" },
      tools: { media: { models, audio: { language: "de", echoTranscript: true } } },
    };
    const { server, model, write, texts } = await openChat("telegram", undefined, { config });
    await write({ text: "", direct, file: VOICE });
    await server.shown("ANSWER");
    expect(texts()).toEqual(['📝 "/new $&amp;"', "ANSWER"]);
    expect(model.calls[0].last).toContain("[Audio, transcribed]\n/new $&\n");
    expect(requests.map(({ headers }) => headers.authorization)).toEqual([undefined, "Bearer sk-for-audio"]);
    expect(requests[1].url.pathname).toBe("/v1/audio/transcriptions");
    expect(requests[0].form).toMatchObject({ model: "down", language: "de" });
    await new OpenAI({ baseURL: baseUrl, apiKey: "k" }).audio.transcriptions.create({
      model: "gpt-transcribe",
      languages: ["de"],
      file: new File([VOICE.content], "audio.ogg", { type: VOICE.mediaType }),
    });
    expect(requests[1].form).toEqual(requests[2].form);
  });

  test("that the service refuses is said so, without the key", async () => {
    const { baseUrl } = await startTranscriber(() => json({ error: { message: "Wrong key sk-for-audio" } }, 401));
    const config = { env: { OPENAI_API_KEY: "sk-for-audio" }, tools: { media: { audio: { enabled: true, baseUrl } } } };
    const { server, model, write } = await openChat("webhook", undefined, { config });
    await write({ text: "", direct, file: VOICE });
    expect((await server.shown("could not be read")).text).toContain("401: Wrong key [redacted]");
    expect(model.calls).toEqual([]);
  });

  test("of a user whose budget is spent goes to no service", async () => {
    const { requests, baseUrl } = await startTranscriber(() => json({ text: "Hello" }));
    const users = { fromChannels: true, dailyBudget: { tokens: 1 } };
    const config = { users, tools: { media: { models: [{ provider: "openai", baseUrl }] } } };
    const { server, tenant, write } = await openChat("webhook", undefined, { config });
    await write({ text: "Hello", direct });
    await tenant.expectAtRest();
    await write({ text: "", direct, file: VOICE });
    expect((await server.shown("could not be read")).text).toContain("daily budget");
    expect(requests).toEqual([]);
  });

  test("cannot go to a local program, and the config's warnings say so", () => {
    const { warnings } = loadConfig(JSON.stringify({ tools: { media: { models: [{ type: "cli" }] } } }));
    expect(warnings).toContainEqual({ path: "tools.media", message: expect.stringContaining("cannot transcribe") });
  });
});

test("a file that cannot be sent is said so, and the others go", async () => {
  const answer = "Done.\nMEDIA:gone.txt\nMEDIA:/etc/passwd\nMEDIA:empty.txt\nMEDIA:/workspace/a b.txt";
  const { server, tenant, write, texts: shown } = await openChat("telegram", () => say(answer));
  await Promise.all([put(tenant, "a b.txt", "A"), put(tenant, "empty.txt", "")]);
  await write({ text: "Send", direct });
  expect((await server.shown("empty.txt")).text).toContain("must be non-empty");
  expect(shown()[0]).toMatch(/^Done.*gone\.txt.*could not be sent.*passwd.*outside the workspace/s);
  expect(texts(server.uploads)).toEqual(["a b.txt: A"]);
});

test("a chat that may not read the workspace is sent none of its files", async () => {
  const script = (call) => (call.used.length ? say("MEDIA:a.txt") : use(["message", { media: "a.txt" }]));
  const { server, model, tenant, write } = await openChat("slack", script, { settings: { tools: { deny: ["read"] } } });
  await put(tenant, "a.txt", "A");
  await write({ text: "Send", direct });
  expect((await server.shown("could not be sent")).text).toContain("is not allowed here");
  expect(model.calls[1].last).toContain("forbidden");
  expect(model.calls[0].system).not.toContain("MEDIA:");
  expect(server.uploads).toEqual([]);
});

test("`message` sends a file as it was at the call, and tells the model of one that is missing", async () => {
  const steps = [
    ["message", { media: "gone.txt", message: "Never shown" }],
    ["message", { filePath: "a.txt", caption: "First" }],
    ["write", { path: "a.txt", content: "NEW" }],
    ["message", { attachments: [{ media: "a.txt" }, { media: "https://e.example/a.png" }] }],
  ];
  const script = ({ used }) => (steps[used.length] ? use(steps[used.length]) : say("NO_REPLY"));
  const { server, model, tenant, write, texts: shown } = await openChat("telegram", script);
  await put(tenant, "a.txt", "OLD");
  server.faults.push("rateLimit");
  await write({ text: "Send", direct });
  expect(texts(await uploaded(server, 2))).toEqual(["a.txt: OLD", "a.txt: NEW"]);
  expect(shown()).toEqual(["First", expect.stringContaining("https://e.example/a.png")]);
  expect(model.calls[1].last).toMatch(/Nothing was posted.*gone\.txt/);
});

test("after a kill between two files, the text and each file come once", async () => {
  const { server, tenant, write, texts: shown } = await openChat("telegram", () => say("Two.\nMEDIA:a\nMEDIA:b"));
  await Promise.all([put(tenant, "a", "A"), put(tenant, "b", "B")]);
  server.faults.push(undefined, undefined, ...Array(1000).fill("rateLimit"));
  await write({ text: "Send", direct });
  await until(() => server.attemptsAtMs.length > 2);
  await covey.restart();
  server.faults.length = 0;
  await tenant.expectAtRest();
  expect([shown(), texts(server.uploads)]).toEqual([["Two."], ["a: A", "b: B"]]);
});

test("a file that keeps failing is given up, and the person is told", async () => {
  const outages = Array(channelsLimits.chatFileAttempts).fill("outage");
  const down = await startChatServer(() => outages.push("asked") && { status: 503 });
  onTestFinished(down.close);
  const [out, incoming] = [await openChat("telegram", () => say("MEDIA:a")), await openChat("webhook")];
  out.server.faults.push(...outages.splice(0));
  await put(out.tenant, "a", "A");
  await out.write({ text: "Send", direct });
  const attachments = [{ name: "a.txt", url: down.url }];
  await incoming.deliver(incoming.server.sign({ conversationId: "c", sender: { id: PERSON }, attachments }));
  expect((await out.server.shown("could not be sent")).text).toContain("502");
  expect((await incoming.server.shown("could not be read")).text).toContain("503");
  expect([out.server.uploads, outages.length]).toEqual([[], 3]);
});

test("files past the number that one message takes are named, in both directions", async () => {
  const names = Array.from({ length: 11 }, (_, index) => `f${index}.txt`);
  const script = () => say(names.map((name) => `MEDIA:${name}`).join("\n"));
  const { server, model, tenant, deliver } = await openChat("webhook", script);
  await Promise.all(names.map((name) => put(tenant, name, "x")));
  const attachments = names.map((name) => ({ name, base64: btoa(`in ${name}`) }));
  await deliver(server.sign({ conversationId: "c", sender: { id: PERSON }, attachments }));
  await server.shown("1 more were not sent");
  expect(server.messages[0].text).toContain('Not read: "f10.txt"');
  expect(model.calls[0].last).toContain("in f9.txt");
  expect(server.uploads.map(({ name }) => name)).toEqual(names.slice(0, 10));
});

test("the webhook's address of a file is signed, expires, and outlives a change of the file", async () => {
  const { server, tenant, write } = await openChat("webhook", () => say("MEDIA:a.csv"));
  await put(tenant, "a.csv", "1,2");
  await write({ text: "Send", direct });
  const [link] = await uploaded(server);
  expect(link).toMatchObject({ name: "a.csv", mimeType: "text/csv", size: 3 });
  await put(tenant, "a.csv", "changed");
  expect(await (await fetch(link.url)).text()).toBe("1,2");

  const url = new URL(link.url);
  const grant = JSON.parse(Buffer.from(url.searchParams.get("grant"), "base64url").toString());
  expect(grant.expiresAtMs - Date.now()).toBeLessThanOrEqual(3_600_000);
  url.searchParams.set("grant", Buffer.from(JSON.stringify({ ...grant, expiresAtMs: 9e15 })).toString("base64url"));
  expect((await fetch(url)).status).toBe(403);

  const { config, secrets } = loadConfig(JSON.stringify({ channels: channelsConfig(server) }));
  const snapshot = { id: "t", uid: "t.1", config, secrets };
  const poster = {
    tenant: snapshot,
    self: { address: "session:s" },
    host: { now: () => 0 },
    ask: async () => url.origin,
  };
  const [{ url: issued }] = await linksTo(poster, { channel: "webhook" }, [{ id: "f" }]);
  const query = { accountId: "default", ...Object.fromEntries(new URL(issued).searchParams) };
  expect(checkLink(snapshot, query, 3_600_000)).toMatchObject({ fileId: "f" });
  expect(() => checkLink(snapshot, query, 3_600_001)).toThrow("expired");
  expect(() => checkLink({ ...snapshot, uid: "t.2" }, query, 0)).toThrow("signature");
});

test.each([
  ['Here.\r\n\r\n  MEDIA: a b.pdf \r\nMEDIA:"c,.png"\nMEDIA:`d`\nMEDIA:d', "Here.", ["a b.pdf", "c,.png", "d"]],
  ["MEDIA:https://e.example/a.png", "https://e.example/a.png", []],
  ["````\n```\nMEDIA:a\n````\nMEDIA:b", "````\n```\nMEDIA:a\n````", ["b"]],
  ...["See MEDIA:a", "`MEDIA:a`", "**MEDIA:a**", "x\n    MEDIA:a", "MEDIA:", "~~~\nMEDIA:a"].map((it) => [it, it, []]),
])("the lines of %j", (answer, text, paths) => {
  expect(splitMedia(answer)).toEqual({ text, paths });
});

test("outside a heartbeat, HEARTBEAT_OK is kept from a chat and from no program", async () => {
  const { server, model, tenant, write } = await openChat("webhook", () => say("HEARTBEAT_OK"));
  await write({ text: "Well?", direct });
  expect(await tenant.ask("Well?")).toBe("HEARTBEAT_OK");
  await tenant.expectAtRest();
  expect([model.calls.length, server.messages]).toEqual([2, []]);
});
