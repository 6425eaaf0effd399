import { randomBytes } from "node:crypto";
import { afterAll, describe, expect, test } from "vitest";
import { limits } from "../../src/limits/index.ts";
import { httpHelpers } from "../support/api.ts";
import { delegate, modelConfig, say, spawn, startCovey, startModel, until, use } from "../support/index.ts";
import { callTool } from "../tools/site.ts";

const model = await startModel(() => say("OK"));
const config = (more = {}) =>
  modelConfig(model, { gateway: { tools: { allow: ["exec", "apply_patch", "write", "edit"] } }, ...more });
const covey = await startCovey({ config: config() });
afterAll(() => Promise.all([covey.close(), model.close()]));

const FILES = "/v1/agents/main/files";
const put = (path, body, tenant = covey) => tenant.fetch(`${FILES}/${path}`, { method: "PUT", body });
const content = async (path, tenant = covey) => (await tenant.fetch(`${FILES}/${path}`)).text();
const tool = async (name, args, key?) => (await callTool(covey, name, args, key)).text;
const exec = (command, more = {}) => tool("exec", { command, ...more });

describe("the API", () => {
  test("gives back the bytes of the largest file, and refuses a larger one", async () => {
    const bytes = randomBytes(limits.fileBytes);
    expect(await (await put("big/a%20b.bin", bytes)).json()).toMatchObject({ path: "big/a b.bin" });
    const back = await (await covey.fetch(`${FILES}/big/a%20b.bin`)).arrayBuffer();
    expect(bytes.equals(Buffer.from(back))).toBe(true);
    expect(await exec("echo x >> 'big/a b.bin'")).toMatch(/over a file's 16777216 bytes/);
    await covey.delete(`${FILES}/big/a%20b.bin`);
    expect((await covey.fetch(`${FILES}/big/a%20b.bin`)).status).toBe(404);
  });

  test("lists a folder page by page, and serves HTML as plain text", async () => {
    for (const path of ["list/b.html", "list/a/1", "list/c", "list0"]) await put(path, "<b>");
    const paths = (await covey.list(FILES, { under: "list", limit: 2 })).map((file) => file.path);
    expect(paths).toEqual(["list/a/1", "list/b.html", "list/c"]);
    expect((await covey.fetch(`${FILES}/list/b.html`)).headers.get("content-type")).toMatch(/^text\/plain/);
    expect((await put("list/c/d", "x")).status).toBe(409);
  });

  test("takes a write only with the scope admin, for an agent that exists, inside its workspace", async () => {
    const writer = httpHelpers(covey.url, (await covey.post("/v1/keys", { scope: "write" })).key);
    expect((await put("a", "x", writer)).status).toBe(403);
    expect((await covey.fetch("/v1/agents/nobody/files/a", { method: "PUT", body: "x" })).status).toBe(404);
    expect((await put("..%2Fa", "x")).status).toBe(400);
  });

  test("puts a prompt file into the very next prompt, however it was changed", async () => {
    const tenant = await covey.tenant(config());
    const prompt = () => tenant.ask("hi").then(() => model.calls.at(-1).system);
    await put("AGENTS.md", "RULE_ONE", tenant);
    expect(await prompt()).toContain("RULE_ONE");
    await callTool(tenant, "exec", { command: "echo RULE_TWO > draft && mv draft SOUL.md" });
    await tenant.delete(`${FILES}/AGENTS.md`);
    expect(await prompt()).toContain("RULE_TWO");
    expect(model.calls.at(-1).system).not.toContain("RULE_ONE");
    expect((await covey.fetch(`${FILES}/SOUL.md`)).status).toBe(404);
  });

  test("gives a session that starts at once the USER.md that an agent has just written", async () => {
    const tenant = await covey.tenant(config());
    for (const text of ["USER_OLD", "USER_NEW"]) {
      await callTool(tenant, "write", { path: "USER.md", content: text });
      await tenant.ask("hi", text.toLowerCase());
      expect(model.calls.at(-1).system).toContain(text);
    }
  });

  test("counts files against the tenant's stored bytes", async () => {
    const tenant = await covey.tenant(config());
    const route = `/admin/tenants/${tenant.id}`;
    await put("large", randomBytes(3_000_000), tenant);
    await until(async () => (await covey.admin.get(route)).storedBytes > 3_000_000);
    await covey.admin.put(route, { quotas: { storedBytes: 2_000_000 } });
    expect((await put("more", "x", tenant)).status).toBe(429);
    await tenant.delete(`${FILES}/large`);
    await until(async () => (await covey.admin.get(route)).storedBytes < 2_000_000);
  });
});

describe("the file tools", () => {
  test("write, edit and read a file, also under other harnesses' parameter names", async () => {
    await tool("write", { file_path: "t/a.txt", content: "one\ntwo\nthree\n" });
    await tool("edit", { path: "/workspace/t/a.txt", old_string: "two\n", new_string: "" });
    await tool("edit", { path: "t/a.txt", oldText: "", newText: "", edits: [{ oldText: "one", newText: "1" }] });
    expect(await tool("read", { path: "t/a.txt", offset: null })).toBe("1\nthree\n");
    await tool("write", { path: "t/empty", content: "" });
    expect(await tool("read", { path: "t" })).toBe("t/a.txt (8 bytes)\nt/empty (0 bytes)");
  });

  test("read a long file in pages that say where to go on", async () => {
    await put("long", Array.from({ length: 2500 }, (_, index) => `${index + 1}\n`).join(""));
    expect(await tool("read", { path: "long" })).toMatch(
      /\n2000\n\n\[Lines 1-2000 of 2500. Go on with offset=2001.\]$/,
    );
    expect(await tool("read", { path: "long", offset: 2499 })).toBe("2499\n2500\n");
    expect(await tool("read", { path: "long", offset: 2501 })).toMatch(/past the end/);
  });

  test("show an image as an image, unless it is too large", async () => {
    const png = Buffer.from("89504e470d0a1a0a00", "hex");
    await put("a.png", png);
    expect(JSON.stringify((await callTool(covey, "read", { path: "a.png" })).content)).toContain(
      png.toString("base64"),
    );
    await put("a.png", Buffer.concat([png, Buffer.alloc(limits.imageBytes)]));
    expect(await tool("read", { path: "a.png" })).toMatch(/too large to show/);
  });

  test("leave out the images of one step that a prompt cannot hold, and say so", async () => {
    await put("photo.gif", Buffer.alloc(3_000_000, "GIF89a\0"));
    const reads = Array.from({ length: 12 }, () => ["read", { path: "photo.gif" }]);
    model.script = (call) => (call.used.length > 0 ? say("OK") : use(...reads));
    await covey.ask("look");
    const sent = JSON.stringify(model.calls.at(-1).body);
    model.script = () => say("OK");
    expect(sent.length).toBeLessThan(limits.contextChars + 100_000);
    expect(sent.match(/An image is left out/g)).toHaveLength(8);
  });

  test("apply all of a patch or none of it", async () => {
    await put("p/old", "a\nb\n");
    const patch = (line) =>
      `*** Begin Patch\n*** Add File: p/new\n+x\n*** Update File: p/old\n*** Move to: p/moved\n-${line}\n+c\n*** End Patch`;
    expect(await tool("apply_patch", { input: patch("z") })).toMatch(/not in p\/old/);
    expect(await tool("read", { path: "p" })).toBe("p/old (4 bytes)");
    await tool("apply_patch", { input: patch("b") });
    expect(await exec("cd p; ls; cat moved new")).toBe("moved\nnew\na\nc\nx\n");
  });

  test("refuse more files and folders than a workspace holds", async () => {
    const tenant = await covey.tenant(config());
    const deep = "d/".repeat(limits.pathDepth - 2);
    const files = Array.from({ length: limits.workspaceEntries / 60 }, (_, index) => `*** Add File: ${index}/${deep}f`);
    const input = ["*** Begin Patch", ...files, "*** End Patch"].join("\n");
    expect((await callTool(tenant, "apply_patch", { input })).text).toMatch(/at most 20000 files and folders/);
    expect(await tenant.list(FILES)).toEqual([]);
  });

  test("refuse a path that leaves the workspace", async () => {
    for (const path of ["../x", "/x", "/workspace/../x"]) {
      const input = `*** Begin Patch\n*** Add File: ${path}\n+x\n*** End Patch`;
      for (const name of ["read", "write", "edit", "apply_patch", "exec"]) {
        const args = { path, content: "x", oldText: "a", newText: "b", input, command: "ls", workdir: path };
        expect(await tool(name, args)).toMatch(/outside the workspace/);
      }
    }
  });
});

describe("exec", () => {
  test("runs pipes on the workspace's files, and keeps text and bytes exact", async () => {
    const bytes = randomBytes(5000);
    await put("sh/in.bin", bytes);
    await put("sh/in.json", '{"names": ["zoë", "ada", "😀"]}');
    const script = `jq -r '.names[]' in.json | sort > names; echo "$WHO" >> names; sed -i 's/ada/åda/' names
      mkdir -p d/e; cat in.bin > d/e/copy; cp -r d f; rm -r d; mv f g; gzip g/e/copy; gunzip g/e/copy.gz
      cat > note <<END\n  indented\nEND
      find . -type f | sort; grep -c . names; rg -l zo *s; ls g/*; awk '{ n++ } END { print n }' names 2>/dev/null`;
    const output = await exec(script, { workdir: "sh", env: { WHO: "é" } });
    expect(output).toBe("./g/e/copy\n./in.bin\n./in.json\n./names\n./note\n4\nnames\ncopy\n4\n");
    expect((await content("sh/names")).split("\n").sort()).toEqual(["", "zoë", "åda", "é", "😀"]);
    expect(await content("sh/note")).toBe("  indented\n");
    expect(bytes.equals(Buffer.from(await (await covey.fetch(`${FILES}/sh/g/e/copy`)).arrayBuffer()))).toBe(true);
  });

  test("reports a failure with its code, and keeps nothing outside the workspace", async () => {
    expect(await exec("echo out; cat missing")).toMatch(/^Exit code 1\nout\ncat: missing: No such file/);
    expect(await exec("echo x > ../gone; echo y > /tmp/gone; cat /gone /tmp/gone")).toBe("x\ny\n");
    expect(await exec("cat /gone || cat /tmp/gone || ln -s /tmp link")).toMatch(/ln: .*not supported/);
  });

  test.each([
    ["while true; do :; done", /too many commands/],
    ["f() { f; }; f", /depth/i],
    ["x=a; while true; do x=$x$x; done", /limit/i],
  ])("ends %s with an error", async (script, reason) => {
    expect(await exec(script)).toMatch(new RegExp(`^Exit code.*${reason.source}`, "is"));
  });

  test("refuses more commands at once than a workspace runs", async () => {
    const wait = () => exec("until test -e go; do sleep 0.2; done");
    const all = Array.from({ length: limits.execsAtOnce + 1 }, wait);
    expect(await Promise.race(all)).toMatch(/64 commands already/);
    await put("go", "");
    await Promise.all(all);
  });

  test("stops at its timeout", async () => {
    expect(await exec("sleep 100; touch late", { timeout: 0.2 })).toMatch(/^Exit code 124\n.*stopped after 0.2 s/s);
    expect(await tool("read", { path: "late" })).toMatch(/no file/);
  });

  test("stops with its run", async () => {
    model.script = () => use(["exec", { command: "while true; do echo . >> ticks; sleep 0.05; done" }]);
    const { runId } = await covey.post("/v1/tasks", { task: "go" });
    await until(async () => (await content("ticks")).startsWith("."));
    await covey.post(`/v1/tasks/${runId}/cancel`, {});
    await until(async () => (await exec("rm -f ticks; sleep 0.3; test -e ticks || echo quiet")) === "quiet\n", 10_000);
  });
});

describe("a requester", () => {
  const childKey = (call) => JSON.parse(call.results[0]).childSessionKey;
  const play = (spawnArgs) => (call) => {
    if (call.who === "child")
      return call.used.length
        ? say("WROTE")
        : use(["write", { path: "out.md", content: "FOUND" }], ["exec", { command: "ls" }]);
    if (!call.heard.includes("WROTE")) return delegate(call, [spawn("WHO_child", spawnArgs)], ["WROTE"]);
    const read = (path) => ["read", { path, sessionKey: childKey(call) }];
    return call.used.includes("read")
      ? say(call.results.slice(-3).join("|"))
      : use(read("."), read("out.md"), read("private.md"));
  };

  test("reads what its sandboxed child wrote, which is in no other workspace", async () => {
    const tenant = await covey.tenant(config({ agents: { defaults: { sandbox: { mode: "non-main" } } } }));
    await put("private.md", "SECRET", tenant);
    model.script = play({});
    expect(await tenant.ask("WHO_parent", "main")).toMatch(/^out.md \(5 bytes\)\|FOUND\|.*no file/);
    expect(model.of("child").at(-1).results[1]).toBe("out.md\n");
    const sessionKey = childKey(model.of("parent").at(-1));
    expect(await (await tenant.fetch(`/v1/sessions/${sessionKey}/files/out.md`)).text()).toBe("FOUND");
    expect(await tenant.list(`/v1/sessions/${sessionKey}/files`)).toMatchObject([{ path: "out.md" }]);
    expect(await tenant.list(FILES)).toMatchObject([{ path: "private.md" }]);
    expect((await callTool(tenant, "read", { path: "out.md", sessionKey }, "stranger")).text).toMatch(
      /that you spawned/,
    );
    await tenant.expectAtRest();
  });

  test("sees only what its child wrote in another agent's workspace", async () => {
    const list = [{ id: "main", subagents: { allowAgents: ["other"] } }, { id: "other" }];
    const tenant = await covey.tenant(config({ agents: { list } }));
    await tenant.fetch("/v1/agents/other/files/private.md", { method: "PUT", body: "SECRET" });
    model.script = play({ agentId: "other" });
    expect(await tenant.ask("WHO_parent", "main")).toMatch(/^out.md \(5 bytes\)\|FOUND\|.*no file/);
  });
});
