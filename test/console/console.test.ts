import { createServer } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { lacksChromium } from "../support/chromium.ts";
import { delegate, fail, gate, hang, say, spawn, until, use } from "../support/index.ts";
import { openConsole } from "./browser.ts";
import { child, expectUsable, lacks, shows, startSuite } from "./suite.ts";

describe.skipIf(lacksChromium())("the console", async () => {
  const { model, config, covey, browser, visit, visitBeside } = await startSuite();
  const MAIN = "#/sessions/agent:main:main";

  test("a person starts a delegation, sees it grow, steers one child, approves another's tool and stops a third", async () => {
    const tenant = await covey.tenant(config);
    const [maySpawn, mayGoOn] = [gate(), gate()];
    const note = { path: "note.txt", content: 'two  spaces, "quotes"\u202e' };
    model.script = async (call) => {
      const { who, heard, used } = call;
      if (who === "boss")
        return delegate(
          call,
          ["scout", "writer", "idler"].map(child),
          ["TURNED", "WRITTEN", "stopped"],
          "All **done**.",
        );
      if (who === "scout") return heard.includes("go left") ? say("TURNED") : say("Going right", mayGoOn.opened);
      if (who === "writer") return used.length > 0 ? say("WRITTEN") : use(["write", note]);
      if (who !== "idler") return hang();
      await maySpawn.opened;
      return delegate(call, [child("helper")], ["never"]);
    };
    const { page, signIn, type, row, region, button, approval } = await visit();
    await signIn(tenant.key);
    await type("Message", "WHO_boss, split this up");
    await Promise.all(
      [row("scout", "Thinking"), row("writer", "Needs approval"), row("idler", "Thinking")].map((it) => it.waitFor()),
    );
    await shows(region("Lane"), "2 of 2 slots");
    expect(await page.getByRole("treeitem").count()).toBe(4);
    await Promise.all([row("main", "Working").waitFor(), shows(page.locator(".roots"), "working")]);
    // A press lasts long enough for what is under it to be redrawn: here an icon, and then a bar.
    await row("idler").locator(".mark").hover();
    await page.mouse.down();
    maySpawn.open();
    await row("helper", "Thinking").waitFor();
    await row("idler", "Thinking").waitFor({ state: "detached" });
    await page.mouse.up();
    await shows(region("Transcript"), "WHO_idler");
    expect(await row("helper").getAttribute("aria-level")).toBe("3");

    await row("scout").click({ delay: 150 });
    await shows(region("Transcript"), "WHO_scout");
    await type("Steer this run", "go left");
    await shows(region("Transcript").locator(".entry", { hasText: "Queued" }), "go left");
    mayGoOn.open();
    await shows(region("Transcript"), "TURNED");

    const shown = await approval("write").locator("pre").allTextContents();
    expect(shown).toEqual(["note.txt", 'two  spaces, "quotes"\\u202e']);
    await shows(approval("write"), "WHO_writer");
    await expectUsable(page, "session");
    expect((await tenant.fetch("/v1/agents/main/files/note.txt")).status).toBe(404);
    await button("Approve").click();
    await row("writer", "Done").locator(".bar .tool").waitFor();
    await row("writer").locator(".bar .approval:not(.open)").waitFor();
    expect(await (await tenant.fetch("/v1/agents/main/files/note.txt")).text()).toBe(note.content);
    await shows(row("writer"), "2.2k");
    await shows(row("writer"), "$0.040");

    await row("idler").click();
    await shows(region("Transcript"), "WHO_idler");
    await button("Stop").click();
    await Promise.all([row("idler", "Stopped").waitFor(), row("helper", "Stopped").waitFor()]);
    await shows(region("Chat"), "All done.");
    await row("main", "Done").waitFor();
    await tenant.expectAtRest();

    const calls = (await tenant.list("/v1/usage")).reduce((sum, { calls }) => sum + calls, 0);
    await page.getByRole("link", { name: "Usage" }).click();
    await shows(page.getByRole("table", { name: "By model" }), `$${(calls * 0.02).toFixed(3)}`);
    model.script = () => say("More");
    await tenant.ask("One more");
    await shows(page.getByRole("table", { name: "By model" }), `$${((calls + 1) * 0.02).toFixed(3)}`);
  });

  test("hostile HTML stays text in a title, a label, an approval, a result and an answer", async () => {
    const tenant = await covey.tenant(config);
    const HOSTILE = `<img src=x onerror=alert(1)><script>alert(2)</script><a href=/x>a</a>`;
    const MARKDOWN = "[link](javascript:alert(3)) ![image](/leak)";
    model.script = (call) => {
      if (call.who === "boss")
        return delegate(
          call,
          [spawn("WHO_child", { label: HOSTILE.slice(0, 28) })],
          ["RESULT"],
          `**${HOSTILE}**\n${MARKDOWN}`,
        );
      return call.used.length > 0 ? say(`RESULT ${HOSTILE}`) : use(["write", { path: "a", content: HOSTILE }]);
    };
    await tenant.say("main", `${HOSTILE} WHO_boss`);
    const { page, signIn, row, region, button, approval } = await visit(MAIN);
    await signIn(tenant.key);
    await shows(approval("write"), HOSTILE);
    await row(HOSTILE.slice(0, 28)).click();
    await button("Deny").click();
    await shows(region("Transcript"), "A person denied this call");
    await shows(region("Transcript"), `RESULT ${HOSTILE}`);
    await shows(region("Chat").locator(".reply"), HOSTILE);
    await shows(region("Chat"), MARKDOWN);
    await shows(page.locator(".sidebar"), HOSTILE);
    expect(await page.locator("body :is(script, img:not(.logo), a:not([href^='#']))").count()).toBe(0);
    await tenant.expectAtRest();

    const other = await openConsole(browser, covey);
    await expect(other.page.evaluate("document.body.innerHTML = '<b>'")).rejects.toThrow("TrustedHTML");
    await other.page.context().close();
  });

  test("the keyboard alone walks the tree in a narrow window, which goes on after a restart", async () => {
    const tenant = await covey.tenant(config);
    model.script = (call) => (call.who === "boss" ? delegate(call, ["first", "second"].map(child), ["never"]) : hang());
    await tenant.say("main", "WHO_boss");
    const { page, signIn, row, region, button, type } = await visit(MAIN, {
      viewport: { width: 360, height: 640 },
    });
    const hasFocus = (locator) => locator.and(page.locator(":focus")).waitFor();
    const fits = async () => expect(await page.locator(".content").evaluate((it) => it.scrollWidth)).toBe(360);
    await signIn(tenant.key);
    await fits();
    await button("Runs").press("Enter");
    await row("second", "Thinking").waitFor();
    await fits();
    await page.getByLabel("Filter runs by state").press("Tab");
    await hasFocus(row("main"));
    await page.keyboard.press("ArrowLeft");
    await row("second").waitFor({ state: "detached" });
    await page.keyboard.press("ArrowRight");
    await row("second").waitFor();
    for (const key of ["End", "ArrowUp", "Enter"]) await page.keyboard.press(key);
    await shows(region("Transcript"), "WHO_first");
    await hasFocus(region("Run"));
    await fits();
    await page.keyboard.press("Escape");
    await hasFocus(row("first"));

    await covey.restart();
    await button("Chat").press("Enter");
    await type("Message", "/stop");
    await shows(region("Chat"), "Stopped 2 sub-agents.");
    await button("Runs").press("Enter");
    await row("second", "Stopped").waitFor();
    await tenant.expectAtRest();
  });

  test("an undelivered result of an API task is sent again, and its steps show after a failed request", async () => {
    const statuses = [410, 200];
    const server = createServer((_, response) => response.writeHead(statuses.shift()).end()).listen(0, "127.0.0.1");
    onTestFinished(() => server.close());
    const callbackUrl = `http://127.0.0.1:${await until(() => server.address()?.port)}/`;
    const tenant = await covey.tenant(config, { secrets: { CALLBACK_SECRET: `whsec_${btoa("x".repeat(24))}` } });
    model.script = () => say("FOUND");
    const { runId } = await tenant.post("/v1/tasks", { task: "t", label: "nightly", callbackUrl });
    const { page, signIn, row, region, button } = await visit("#/attention");
    await page.route("**/steps?limit=200*", (route) => route.abort(), { times: 1 });
    await signIn(tenant.key);
    await shows(page, "HTTP 410");
    await page.locator("main").getByRole("link", { name: "nightly" }).click();
    await shows(region("Transcript"), "FOUND");
    await row("nightly", "Undelivered").waitFor();
    await button("Redeliver").click();
    await row("nightly", "Done").locator(".bar .model").waitFor();
    await shows(region("Run"), "redelivered at");
    expect([statuses, (await tenant.get(`/v1/tasks/${runId}`)).delivery]).toEqual([[], "answered"]);
    await tenant.expectAtRest();
  });

  test("a wrong key says so, a key that may only read is offered nothing more, and a revoked one is dropped", async () => {
    const tenant = await covey.tenant(config);
    const reader = await tenant.post("/v1/keys", { scope: "read" });
    model.script = (call) => (call.who === "boss" ? delegate(call, [child("slow")], ["never"]) : hang());
    await tenant.say("main", "WHO_boss");
    const { page, signIn, type, row, region } = await visit(MAIN);
    await type("Key", "cv_nobody_guess");
    await shows(page, "This key is not known");
    await signIn(` "Bearer ${reader.key}" `);
    // The session's own row comes with the first ones, so that none moves while it is clicked.
    await row("slow").waitFor();
    expect(await row("main").count()).toBe(1);
    await row("slow").click();
    await shows(region("Transcript"), "WHO_slow");
    const offered = await page
      .locator("main :is(button, textarea):visible")
      .evaluateAll((all) => all.map((it) => it.ariaLabel));
    expect(offered).toEqual(["Download the transcript", "Close"]);
    await page.goto(`${covey.url}/console#/sessions/nothing`);
    await shows(page, "This session cannot be shown");
    await tenant.delete(`/v1/keys/${reader.id}`);
    await shows(page, "That key is no longer accepted.");
    await tenant.say("main", "/stop");
    await tenant.expectAtRest();
  });

  test("nothing typed is lost: a draft stays, a waiting message shows, and a dropped one comes back", async () => {
    const tenant = await covey.tenant(config);
    model.script = (call) => (call.used.length === 0 && call.who === "boss" ? use(child("slow")) : hang());
    await tenant.say("main", "WHO_boss");
    const { page, signIn, type, field, row, region, button, link } = await visit(MAIN);
    const holds = (name, text) => expect.poll(() => field(name).inputValue(), { timeout: 60_000 }).toBe(text);
    await signIn(tenant.key);
    await type("Message", "Second thought");
    await shows(region("Chat").locator(".said", { hasText: "Queued" }), "Second thought");
    await field("Message").fill("Half a");
    await row("slow", "Thinking").click();
    await type("Steer this run", "go left");
    await shows(region("Transcript"), "Queued");
    await field("Steer this run").fill("and then");
    await page.keyboard.press("Escape");
    await link("Usage").click();
    await page.goBack();
    await page.reload();
    await holds("Message", "Half a");

    await button("Stop this turn and every sub-agent").click();
    await holds("Message", "Second thought\n\nHalf a");
    await shows(region("Chat"), "The turn was stopped.");
    await row("slow", "Stopped").click();
    await holds("Steer this run", "go left\n\nand then");
    await button("Sign out").click();
    expect(await page.evaluate(() => sessionStorage.length + localStorage.length)).toBe(0);
    await tenant.expectAtRest();
  });

  test("the chat says what became of each tool call and each turn, also after a reload or a failed read", async () => {
    const tenant = await covey.tenant(config);
    const script = '#!/bin/sh\necho "one"\necho two';
    const spawns = [child("a"), spawn("t", { agentId: "nobody" }), spawn("t", { agentId: "nobody" })];
    model.script = ({ who, used, heard }) => {
      if (who === "a") return say("FOUND");
      if (heard.includes("Break")) return heard.includes("Again") ? say("Mended") : fail(400, "The model is unwell");
      return used.length === 0 ? use(...spawns, ["write", { path: "run.sh", content: script }]) : say("Kept answer");
    };
    const { page, signIn, type, region, button, approval } = await visit(MAIN);
    const chat = region("Chat");
    await tenant.say("main", "WHO_boss");
    await signIn(tenant.key);
    await shows(chat, "Waiting to run write");
    expect(await approval("write").locator("pre").last().textContent()).toBe(script);
    await type("Message", "/steer be brief");
    await shows(chat, "Queued steer");
    await button("Deny").click();
    await shows(chat, "Kept answer");
    await tenant.expectAtRest();
    await type("Message", "Break");
    await shows(chat, /The turn failed.*The model is unwell/);

    await page.route("**/queue", (route) => route.abort());
    await type("Message", "Again");
    await shows(page.getByRole("alert"), "Covey cannot be reached.");
    await Promise.all([shows(chat, "Kept answer"), shows(chat, "Mended")]);
    await page.unroute("**/queue");
    await lacks(page, "Covey cannot be reached.");

    await page.reload();
    await shows(chat, /The turn failed.*The model is unwell/);
    await shows(chat.locator(".said", { hasText: "Steer" }), "be brief");
    expect((await chat.locator("p.note").allTextContents()).slice(0, 3)).toEqual([
      "Delegated a task",
      expect.stringMatching(/^Could not delegate 2 tasks\. .*nobody/),
      "A person denied write",
    ]);
    await tenant.expectAtRest();
  });

  test("after /new every window follows, a finished card stays as it was, and the old conversation opens", async () => {
    const tenant = await covey.tenant(config);
    model.script = (call) =>
      call.who === "boss" ? delegate(call, [child("a")], ["FOUND"], "Old answer") : say("FOUND");
    await tenant.ask("WHO_boss", "main");
    await tenant.expectAtRest();
    const first = await visit(MAIN);
    const second = await visitBeside(first, MAIN);
    const card = ({ page }) => page.locator(".delegation").evaluate((it) => it.outerHTML);
    const drawn = async ({ row }) =>
      Promise.all(["main", "a"].map((it) => row(it, "Done").locator(".bar .model").first().waitFor()));
    for (const ui of [first, second]) await ui.signIn(tenant.key).then(() => drawn(ui));
    const before = await card(second);

    await first.type("Message", "/new Fresh start");
    await shows(first.region("Chat"), "Started a new conversation.");
    await shows(second.region("Chat"), "FOUND");
    await lacks(second.region("Chat"), "Old answer");
    expect(await card(second)).toBe(before);
    await second.page.reload();
    await drawn(second);
    expect(await card(second)).toBe(before);
    await second.page.getByLabel("Conversation to show").selectOption({ index: 1 });
    await shows(second.region("Chat"), "Old answer");
    await tenant.expectAtRest();
  });

  test("an answer is shown as CommonMark says, and a link shows where it leads", async () => {
    const tenant = await covey.tenant(config);
    const ANSWERS = {
      "Call f(*args, **kwargs) now": "<p>Call f(*args, **kwargs) now</p>",
      "See docs/**/x and a_b_c": "<p>See docs/**/x and a_b_c</p>",
      "*one* **two** ~3~ `a &amp; b` &copy; &amp;lt; AT&T \\*":
        "<p><em>one</em> <strong>two</strong> ~3~ <code>a &amp;amp; b</code> © &amp;lt; AT&amp;T *</p>",
      "> quoted": "<blockquote><p>quoted</p></blockquote>",
      "3. c\n   - d": '<ol start="3"><li>c<ul><li>d</li></ul></li></ol>',
      "| a |\n|---|\n| --- |": "<table><thead><tr><th>a</th></tr></thead><tbody><tr><td>---</td></tr></tbody></table>",
      "[bank.example](https://evil.example/?a=1&amp;b)":
        '<p>bank.example (<a href="https://evil.example/?a=1&amp;b" target="_blank" rel="noopener noreferrer">https://evil.example/?a=1&amp;b</a>)</p>',
      "[x](java&#115;cript:alert(1))": "<p>[x](java&amp;#115;cript:alert(1))</p>",
    };
    model.script = () => say(`<think>Hidden</think>${Object.keys(ANSWERS).join("\n\n")}`);
    await tenant.ask("Go", "main");
    const { signIn, region } = await visit(MAIN);
    await signIn(tenant.key);
    await shows(region("Chat"), "quoted");
    const html = await region("Chat")
      .locator(".reply > :not(.wide), .reply table")
      .evaluateAll((all) => all.map((it) => it.outerHTML));
    expect(html).toEqual(Object.values(ANSWERS));

    for (const text of [`${"> ".repeat(60)}deep`, `${"> ".repeat(20_000)}deeper`, `${"*a* ".repeat(12_501)}long`]) {
      model.script = () => say(text);
      await tenant.ask("Go", "main");
      await shows(region("Chat"), text.slice(-12));
    }
  });

  test("two end users' sessions of one key are listed and opened apart", async () => {
    const tenant = await covey.tenant(config);
    model.script = (call) => (call.who === "boss" ? delegate(call, [child("scout")], ["FOUND"]) : say("FOUND"));
    await tenant.as("ann/a+b%").ask("WHO_boss, for Ann", "main");
    await tenant.as("bob").ask("For Bob", "main");
    const { page, signIn, region, row, type } = await visit();
    await signIn(tenant.key);
    await page.locator(".roots a", { hasText: "ann/a+b%" }).click();
    await Promise.all([shows(region("Chat"), "for Ann"), row("scout", "Done").waitFor()]);
    await page.locator(".roots a", { hasText: "bob ·" }).click();
    await Promise.all([shows(region("Chat"), "For Bob"), lacks(region("Runs"), "scout")]);
    await type("Message", "From the console");
    await until(async () => (await tenant.as("bob").messages("main")).length === 4);
  });
});
