import { createServer } from "node:http";
import { unzipSync, zipSync } from "fflate";
import OpenAI, { toFile } from "openai";
import { afterAll, describe, expect, test } from "vitest";
import { filesLimits } from "../../src/extensions/files/limits.ts";
import { limits } from "../../src/limits/index.ts";
import { delegate, gate, modelConfig, say, spawn, startCovey, startModel, until, use } from "../support/index.ts";
import { inline, sample, upload } from "./support.ts";

const scripts = {};
const model = await startModel((call) => scripts[call.who]?.(call) ?? say("OK"));
const covey = await startCovey({
  config: modelConfig(model, { tools: { web: { fetch: { ssrfPolicy: { allowedHostnames: ["127.0.0.1"] } } } } }),
});
afterAll(() => Promise.all([covey.close(), model.close()]));

let sessions = 0;

/** Sends files in a new session, and gives the model's first call. */
async function send(attachments, who = `s${++sessions}`) {
  await covey.post(`/v1/sessions/${who}/messages`, { text: `WHO_${who}`, attachments });
  return until(() => model.of(who)[0]);
}

const textOf = async (attachment) =>
  /\[Attachment .*?\]\n(.*)\n\[End of attachment/s.exec((await send([attachment])).heard)[1];

function ended({ runId }, tenant = covey) {
  return until(async () => {
    const task = await tenant.get(`/v1/tasks/${runId}`);
    return task.state === "ended" && task;
  });
}

function paddedPdf(bytes) {
  const pdf = sample("invoice.pdf");
  return Buffer.concat([pdf, Buffer.alloc(bytes, "\n"), pdf.subarray(pdf.lastIndexOf("startxref"))]);
}

const download = async (url) => Buffer.from(await (await covey.fetch(url)).arrayBuffer());

describe("what the model is shown", () => {
  test("an uploaded PDF is read page by page, whatever it is called", async () => {
    const fileId = await upload(covey, "invoice.txt", sample("invoice.pdf"));
    expect(await textOf({ fileId })).toBe("[Page 1]\nInvoice 4711 for Zoë Müller\n\n[Page 2]\nTotal: 1.234,50 €");
  });

  test.each(["form.pdf", "no-printing.pdf"])("%s has what was typed into its form", async (name) => {
    expect(await textOf(inline(name))).toContain("Claimant: Ada Okafor");
  });

  test("text in a font that cannot be read is said to be missing", async () => {
    expect(await textOf(inline("font-not-embedded.pdf"))).toMatch(/^\(Some text of this PDF is missing.*Invoice 12$/s);
  });

  test("a Word file keeps its headings, lists and tables, and says where a picture is", async () => {
    const text = await textOf(inline("terms.docx"));
    for (const part of ["# Terms", "支払い", "No refunds", "| Tea | 4.50 |", "picture-not-shown"])
      expect(text).toContain(part);
  });

  test("a spreadsheet is CSV for each sheet, with dates, times and the values of formulas", async () => {
    expect(await textOf(inline("orders.xlsx"))).toBe(
      '[Sheet "Orders"]\nId,Customer,Day,At,Sum,Paid,Took\n007,"Lee, ""Sam""",2024-02-01,09:30:00,0.3,true,30:00:00\n\n' +
        '[Sheet "Notes"]\n,\n,Second sheet',
    );
  });

  test("text is the same with a byte order mark, in UTF-16 and with any line ends", async () => {
    const text = "name;city\nZoë;Köln\n";
    const windows = `\ufeff${text.replaceAll("\n", "\r\n")}`;
    const forms = [Buffer.from(windows), Buffer.from(windows, "utf16le"), Buffer.from(windows, "utf16le").swap16()];
    for (const bytes of forms) expect(await textOf(inline("a.csv", bytes))).toBe(text);
    expect(await textOf({ name: "a.csv", content: text.replaceAll("\n", "\r") })).toBe(text);
  });

  test("a CSV file that Excel saved in Windows-1252 is the same as in UTF-8", async () => {
    expect(await textOf(inline("a.csv", Buffer.from("K\xf6ln;5 \x80\r\n", "latin1")))).toBe("Köln;5 €\n");
  });

  test("a formula that failed gives its error", async () => {
    const parts = unzipSync(sample("orders.xlsx"));
    const path = "xl/worksheets/sheet1.xml";
    const failed = '<c r="E2" t="e"><f>1/0</f><v>#DIV/0!</v></c>';
    parts[path] = Buffer.from(String(Buffer.from(parts[path])).replace(/<c r="E2".*?<\/c>/, failed));
    expect(await textOf(inline("a.xlsx", zipSync(parts)))).toContain("09:30:00,#DIV/0!,true");
  });

  test("an image reaches the model as an image", async () => {
    const { body } = await send([inline("picture.png")]);
    expect(JSON.stringify(body)).toContain(`data:image/png;base64,${inline("picture.png").content}`);
  });

  test("a long text is cut, and read_more gives the rest", async () => {
    scripts.long = ({ results }) =>
      results.length ? say("OK") : use(["read_more", { id: 1, offset: limits.shownTextChars }]);
    const { heard } = await send([{ name: "log.txt", content: `${"x".repeat(limits.shownTextChars)}THE END` }], "long");
    expect(heard).toMatch(/\[Cut at \d+ of 200007 characters\. For the rest, call read_more with \{"id":1,/);
    expect(await until(() => model.of("long")[1]?.results[0])).toBe("THE END");
  });

  test("a message needs no text, and a person sees its files by name", async () => {
    const fileId = await upload(covey, "form.pdf");
    await covey.post("/v1/sessions/quiet/messages", { attachments: [{ fileId }] });
    const [first] = await covey.messages("quiet");
    expect(first).toMatchObject({ role: "user", text: "", attachments: [{ fileId, name: "form.pdf" }] });
  });
});

describe("what is refused", () => {
  const withPart = (path, bytes) => zipSync({ ...unzipSync(sample("terms.docx")), [path]: bytes }, { level: 1 });
  const bomb = () => withPart("word/document.xml", new Uint8Array(filesLimits.unpackedBytes + 1));
  const bigImage = () => Buffer.concat([sample("picture.png"), Buffer.alloc(limits.imageBytes)]);

  test.each([
    ["scan.pdf", 415, /"scan.pdf" is a PDF without text that can be read, most likely a scan/],
    ["encrypted.pdf", 415, /is encrypted/],
    ["encrypted.xlsx", 415, /has a password/],
    ["cut.pdf", 415, /is damaged/, () => sample("invoice.pdf").subarray(0, 300)],
    ["cut.docx", 415, /is damaged/, () => sample("terms.docx").subarray(0, 3000)],
    ["bad.docx", 415, /is damaged/, () => withPart("word/document.xml", Buffer.from("<a><b>"))],
    ["plain.zip", 415, /is a zip archive/, () => zipSync({ "a.txt": Buffer.from("a") })],
    ["bomb.docx", 413, /unpacks to more than 67108864 bytes/, bomb],
    ["binary.bin", 415, /is not text/, () => Buffer.from([0xf6, 1, 2, 3])],
    ["large.png", 413, /an image of more than 3750000 bytes/, bigImage],
    ["long.txt", 413, /more than 8000000 characters/, () => Buffer.alloc(filesLimits.documentChars + 1, "a")],
  ])("%s gets an error that names the cause, and starts nothing", async (name, status, message, make?) => {
    const fileId = await upload(covey, name, make?.());
    const refusal = { status, message: expect.stringMatching(message) };
    await expect(send([{ fileId }], "refused")).rejects.toMatchObject(refusal);
    await expect(covey.get("/v1/sessions/refused")).rejects.toMatchObject({ status: 404 });
  });

  test("attachments that are too many, too large together or ill-formed", async () => {
    const file = { name: "a.txt", content: "a" };
    const fileId = await upload(covey, "a.png", bigImage().subarray(0, limits.imageBytes));
    await expect(send(Array(4).fill({ fileId }))).rejects.toThrow(/more than 16000000 characters/);
    await expect(send(Array(limits.attachments + 1).fill(file))).rejects.toThrow(/attachments/);
    await expect(send([{ ...file, name: "a".repeat(limits.fileNameChars + 1) }])).rejects.toThrow(/name/);
    await expect(send([{ ...file, content: "no base64!", encoding: "base64" }])).rejects.toThrow(/is not base64/);
    await expect(send([{ name: "a.txt" }])).rejects.toThrow(/either fileId, or name and content/);
    await expect(covey.post("/v1/sessions/c/messages", { text: "/status", attachments: [file] })).rejects.toThrow(
      /takes no attachments/,
    );
  });

  test("a form's second file is refused, and a field that has no effect is named", async () => {
    const body = new FormData();
    const post = async () => (await covey.fetch("/v1/files", { method: "POST", body })).json();
    body.append("file", new File(["a"], "a.txt"));
    body.append("expires_after[seconds]", "3600");
    expect((await post()).warnings).toMatchObject([{ path: "expires_after[seconds]" }]);
    body.append("file", new File(["b"], "b.txt"));
    expect((await post()).error.message).toContain("several files");
  });

  test("a file that is unknown, deleted or another tenant's", async () => {
    const deleted = await upload(covey, "a.txt", "a");
    await covey.delete(`/v1/files/${deleted}`);
    const foreign = await upload(await covey.tenant({}), "a.txt", "a");
    for (const fileId of ["file_none", deleted, foreign]) {
      await expect(covey.post("/v1/tasks", { task: "x", attachments: [{ fileId }] })).rejects.toMatchObject({
        status: 404,
        type: "unknown_file",
      });
    }
  });
});

describe("work that carries files", () => {
  test("a task reads its files, and they are in no workspace", async () => {
    const task = await ended(await covey.post("/v1/tasks", { task: "WHO_task", attachments: [inline("invoice.pdf")] }));
    expect(task).toMatchObject({ outcome: "success", files: [] });
    expect(model.of("task")[0].heard).toContain("Invoice 4711");
    expect(JSON.stringify(await covey.list("/v1/agents/main/files"))).not.toContain("invoice");
  });

  test("a parent that has a file is offered attachments, and passes it to one child alone", async () => {
    scripts.parent = (call) => {
      const fileId = /fileId (\w+)/.exec(call.heard)[1];
      return delegate(call, [spawn("WHO_reader", { attachments: [{ fileId }] }), spawn("WHO_sibling")], ["OK"]);
    };
    const offersFiles = ({ body }) => JSON.stringify(body.tools).includes('"attachments"');
    expect(offersFiles(await send([inline("invoice.pdf")], "parent"))).toBe(true);
    expect(offersFiles(await send([]))).toBe(false);
    expect((await until(() => model.of("reader")[0])).heard).toContain("Invoice 4711");
    expect((await until(() => model.of("sibling")[0])).heard).not.toContain("4711");
  });

  test.each([
    [{ enabled: false }, "enabled is false"],
    [{ maxFiles: 1 }, "maxFiles is 1, and this spawn needs 2"],
    [{ maxFileBytes: 2 }, "maxFileBytes is 2, and this spawn needs 3"],
    [{ maxTotalBytes: 4 }, "maxTotalBytes is 4, and this spawn needs 5"],
    [{ enabled: true, maxFiles: 2, maxFileBytes: 3, maxTotalBytes: 5 }, "accepted"],
  ])("a spawn keeps to tools.sessions_spawn.attachments: %j", async (attachments, words) => {
    const tenant = await covey.tenant(modelConfig(model, { tools: { sessions_spawn: { attachments } } }));
    const args = { task: "Go.", attachments: [{ name: "a.txt", content: "ë" }, inline("b.txt", "abc")] };
    expect(JSON.stringify(await tenant.invoke("sessions_spawn", args).catch(String))).toContain(words);
  });

  test("each item of a batch has its own files, and one that cannot be read fails alone", async () => {
    const items = [
      { id: "a", task: "WHO_itemA", attachments: [{ fileId: await upload(covey, "orders.xlsx") }] },
      { id: "b", task: "WHO_itemB", attachments: [{ name: "b.txt", content: "Only for B" }] },
      { id: "c", task: "WHO_itemC", attachments: [inline("encrypted.pdf")] },
    ];
    const { progress } = await ended(await covey.post("/v1/batches", { items }));
    expect(progress).toMatchObject({
      succeeded: 2,
      failures: [{ label: "c", error: expect.stringContaining("is encrypted") }],
    });
    expect(model.of("itemA")[0].heard).toMatch(/Second sheet/);
    expect(model.of("itemB")[0].heard).toMatch(/^WHO_itemB\s+\[Attachment "b.txt".*\nOnly for B\n.*$/);
    expect(model.of("itemC")).toEqual([]);
  });

  test("a workflow gives files to its agents, and lists what they wrote", async () => {
    scripts.agent = ({ heard, used }) =>
      used.length ? say("OK") : use(["write", { path: "sum.txt", content: /Total.*/.exec(heard)[0] }]);
    const script = 'return agents.run("WHO_agent", { attachments: [{ fileId: args }] })';
    const { files } = await ended(
      await covey.post("/v1/workflows", { script, args: await upload(covey, "invoice.pdf") }),
    );
    expect(String(await download(files[0].url))).toBe("Total: 1.234,50 €");
  });

  test("a repeated request is answered even after its file has been deleted", async () => {
    const fileId = await upload(covey, "a.txt", "a");
    const init = { json: { task: "x", text: "x", attachments: [{ fileId }] }, headers: { "idempotency-key": "k" } };
    const post = () =>
      Promise.all(
        ["/v1/tasks", "/v1/sessions/again/messages"].map(
          async (path) => (await (await covey.fetch(path, init)).json()).runId,
        ),
      );
    const first = await post();
    await covey.delete(`/v1/files/${fileId}`);
    expect(await post()).toEqual([first[0] ?? "a run", first[1] ?? "a run"]);
  });
});

describe("the files that a task produced", () => {
  async function run(who, ...calls) {
    scripts[who] = ({ used }) => (used.length ? say("OK") : use(...calls));
    return ended(await covey.post("/v1/tasks", { task: `WHO_${who}` }));
  }

  test("each task keeps its own, though the next writes to the same path", async () => {
    const write = (content) => ["write", { path: 'out/"Zoë".html', content }];
    const [first, second] = [await run("one", write("<script>1</script>")), await run("two", write("2"))];
    expect(first.files).toMatchObject([{ name: '"Zoë".html', path: 'out/"Zoë".html', sizeBytes: 18 }]);
    expect(String(await download(second.files[0].url))).toBe("2");
    const response = await covey.fetch(first.files[0].url);
    expect(await response.text()).toBe("<script>1</script>");
    expect(Object.fromEntries(response.headers)).toMatchObject({
      "content-type": "application/octet-stream",
      "content-disposition": `attachment; filename="_Zo__.html"; filename*=UTF-8''%22Zo%C3%AB%22.html`,
      "x-content-type-options": "nosniff",
    });
  });

  test.each(["ended", "running"])("an erased child's files leave the list of a parent that has %s", async (state) => {
    const erased = gate();
    const tenant = await covey.tenant(
      modelConfig(model, { agents: { defaults: { subagents: { maxSpawnDepth: 2 } } } }),
    );
    const names = ["gone", "stays"].map((name) => name + state);
    for (const who of names)
      scripts[who] = ({ used }) => (used.length ? say(`WROTE_${who}`) : use(["write", { path: who, content: "x" }]));
    const awaited = names.map((who) => `WROTE_${who}`);
    const hasHeard = ({ heard }) => awaited.every((it) => heard.includes(it));
    scripts[state] = async (call) => {
      if (state === "running" && hasHeard(call)) await erased.opened;
      return delegate(
        call,
        names.map((who) => spawn(`WHO_${who}`)),
        awaited,
      );
    };
    const started = await tenant.post("/v1/tasks", { task: `WHO_${state}` });
    await (state === "ended" ? ended(started, tenant) : until(() => model.of(state).some(hasHeard)));
    const child = await until(async () => (await tenant.list("/v1/tasks")).find(({ task }) => task.includes("gone")));
    await tenant.delete(`/v1/sessions/${child.sessionKey}`);
    erased.open();
    const { files, omittedFiles } = await ended(started, tenant);
    expect([files.map(({ name }) => name), omittedFiles]).toEqual([[names[1]], undefined]);
  });

  test("a task still lists its files after an export and an import", async () => {
    const [old, moved] = [await covey.tenant(modelConfig(model)), await covey.tenant({})];
    scripts.moving = ({ used }) => (used.length ? say("OK") : use(["write", { path: "a.txt", content: "Moved" }]));
    const task = await ended(await old.post("/v1/tasks", { task: "WHO_moving" }), old);
    await moved.fetch("/v1/import", { method: "POST", body: await (await old.fetch("/v1/export")).text() });
    expect((await ended(task, moved)).files).toEqual(task.files);
    expect(await (await moved.fetch(task.files[0].url)).text()).toBe("Moved");
  });

  test("those beyond the limit are counted, also if the script that wrote them failed", async () => {
    const task = await run("many", [
      "exec",
      { command: "mkdir many; for i in $(seq 103); do echo $i > many/$i; done; exit 1" },
    ]);
    expect([task.files.length, task.omittedFiles]).toEqual([filesLimits.producedFiles, 3]);
  });
});

describe("a model that takes PDFs", () => {
  const ready = (async () => {
    const config = modelConfig(model);
    Object.assign(config.models.providers.mock.models[0], { input: ["text", "pdf"], contextWindow: 1_000_000 });
    return covey.tenant(config);
  })();
  async function pdfsSent(who, attachments) {
    await (await ready).post(`/v1/sessions/${who}/messages`, { text: `WHO_${who}`, attachments });
    const call = await until(() => model.of(who)[0]);
    return { count: JSON.stringify(call.body).split("data:application/pdf").length - 1, heard: call.heard };
  }

  test("it is sent a scan as it is", async () => {
    expect(await pdfsSent("scan", [inline("scan.pdf")])).toMatchObject({
      count: 1,
      heard: expect.stringContaining("scan.pdf"),
    });
  });

  test("it is sent the text of a PDF that is too large, or beyond the pages of one message", async () => {
    const large = await pdfsSent("large", [inline("a.pdf", paddedPdf(filesLimits.nativePdfBytes))]);
    expect(large).toMatchObject({ count: 0, heard: expect.stringContaining("Invoice 4711") });
    const many = await pdfsSent("pages", [inline("100-pages.pdf"), inline("form.pdf")]);
    expect(many).toMatchObject({ count: 1, heard: expect.stringContaining("Ada Okafor") });
  });
});

describe("documents in tools", () => {
  test("read gives a document's lines, and says why it cannot read a scan", async () => {
    for (const name of ["orders.xlsx", "scan.pdf"])
      await covey.fetch(`/v1/agents/main/files/${name}`, { method: "PUT", body: sample(name) });
    expect(await covey.invoke("read", { path: "orders.xlsx", offset: 2, limit: 1 })).toMatchObject({
      content: "Id,Customer,Day,At,Sum,Paid,Took\n",
    });
    expect(JSON.stringify(await covey.invoke("read", { path: "scan.pdf" }).catch(String))).toContain(
      "most likely a scan",
    );
  });

  test("web_fetch reads a PDF, also one that is larger than a page may be", async () => {
    const site = createServer(({ url }, response) =>
      response.writeHead(200, { "content-type": "application/pdf" }).end(paddedPdf(Number(url.slice(1)))),
    );
    await new Promise((resolve) => site.listen(0, "127.0.0.1", resolve));
    const fetched = (bytes) => covey.invoke("web_fetch", { url: `http://127.0.0.1:${site.address().port}/${bytes}` });
    try {
      expect((await fetched(2_100_000)).text).toContain("Invoice 4711");
      expect(JSON.stringify(await fetched(limits.fileBytes).catch(String))).toContain("cannot be read in part");
    } finally {
      site.close();
    }
  });
});

test("an end user's files are theirs alone, whoever knows the id", async () => {
  const as = (user) => ({ "x-covey-user": user });
  const fileId = await upload(covey, "a.txt", "Ann's", as("ann"));
  const statuses = (headers) =>
    Promise.all(
      [
        covey.fetch(`/v1/files/${fileId}/content`, { headers }),
        covey.fetch("/v1/sessions/own/messages", { headers, json: { attachments: [{ fileId }] } }),
        covey.fetch("/v1/tasks", { headers, json: { task: "x", attachments: [{ fileId }] } }),
      ].map(async (response) => (await response).status),
    );
  expect(await statuses(as("bob"))).toEqual([404, 404, 404]);
  expect(await statuses({})).toEqual([404, 404, 404]);
  expect(await statuses(as("ann"))).toEqual([200, 202, 202]);
});

test("OpenAI's SDK uploads a file, downloads the same bytes and deletes it", async () => {
  const { files } = new OpenAI({ baseURL: `${covey.url}/v1`, apiKey: covey.key });
  const { id } = await files.create({ file: await toFile(sample("form.pdf"), "form.pdf"), purpose: "user_data" });
  expect(await files.retrieve(id)).toMatchObject({ name: "form.pdf", expiresAt: expect.any(Number) });
  expect(Buffer.from(await (await files.content(id)).arrayBuffer())).toEqual(sample("form.pdf"));
  expect(await files.delete(id)).toEqual({ id, deleted: true });
  await expect(files.list()).rejects.toThrow("405 This route takes POST.");
  await covey.expectAtRest();
});
