import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { buildClient } from "../../scripts/build/code.ts";
import { packageRoot } from "../../src/cli/paths.ts";
import { launchBrowser } from "../console/browser.ts";
import { lacksChromium } from "../support/chromium.ts";
import { makeFolder, removeFolder } from "../support/folders.ts";
import { gate, say, startCovey, startModel, until, use } from "../support/index.ts";
import { exampleConfig, startProgram } from "./example.ts";

const CALLBACK_SECRET = `whsec_${"A".repeat(44)}`;
const streaming = gate();

function script(call) {
  if (call.turns.at(-1).role !== "tool") {
    const [total] = call.last.match(/(?<=Total: ).*/) ?? [];
    if (total) return say(`Your invoice is for ${total}.`);
    const [number] = call.last.match(/(?<=refund order )\d+/) ?? [];
    return use(number ? ["refund_order", { number }] : ["list_orders", {}]);
  }
  if (!/^[[{]/.test(call.last) || call.last.includes('"error"')) return say(`Sorry: ${call.last}`);
  const orders = [JSON.parse(call.last)].flat().map(({ number, item, state }) => `${item} (${number}) is ${state}.`);
  return say("I have looked. ", streaming.opened, orders.join(" "));
}

/** A copy of the example, beside the package as it is installed: its manifest, and the built client. */
async function installExample() {
  const folder = makeFolder();
  onTestFinished(() => removeFolder(folder));
  cpSync(join(packageRoot, "examples/support-app"), folder, { recursive: true });
  cpSync(join(packageRoot, "package.json"), join(folder, "package.json"));
  await buildClient(join(folder, "dist"));
  return join(folder, "server.js");
}

test.skipIf(lacksChromium())(
  "two customers see only their own, a refund waits for staff, and one is erased",
  async () => {
    const [model, covey, browser, server] = await Promise.all([
      startModel(script),
      startCovey(),
      launchBrowser(),
      installExample(),
    ]);
    onTestFinished(() => Promise.all([browser, model, covey].map((it) => it.close())));
    const shop = startProgram(server, { COVEY_URL: covey.url, COVEY_KEY: covey.key, CALLBACK_SECRET });
    const url = await shop.url();
    const config = JSON.stringify(exampleConfig("support-app/covey.json5", model)).replaceAll(
      "http://127.0.0.1:8791",
      url,
    );
    await covey.configure(JSON.parse(config), { CALLBACK_SECRET });

    const faults = [];
    async function signIn(name: string) {
      const page = await browser.newPage({ viewport: { width: 820, height: 720 } });
      page.setDefaultTimeout(Number(process.env.COVEY_TEST_PATIENCE_MS ?? 60_000));
      page.on("pageerror", (error) => faults.push(error.stack));
      page.on("request", (request) => JSON.stringify(request.headers()).includes(covey.key) && faults.push("the key"));
      page.on("dialog", (dialog) => dialog.accept());
      const press = (label) => page.getByRole("button", { name: label }).click();
      await page.goto(url);
      await press(name);
      await page.getByRole("button", { name: "Sign out" }).waitFor();
      async function write(text) {
        await page.getByRole("textbox", { name: "Message" }).fill(text);
        await press("Send");
      }
      const sees = (text) => page.getByText(text).first().waitFor();
      return { page, press, write, sees, conversation: () => page.locator("#messages p").allTextContents() };
    }
    const [ann, bob, sam] = await Promise.all(["Ann", "Bob", "Sam"].map(signIn));

    await ann.write("Where are my <b>orders</b>?");
    await ann.sees("I have looked.");
    streaming.open();
    await bob.write("And mine?");
    await Promise.all([ann.sees("is shipped"), bob.sees("held at customs")]);
    expect(await ann.conversation()).toEqual([
      "Where are my <b>orders</b>?",
      "I have looked. Espresso machine (1042) is delivered. Milk jug (1057) is shipped.",
    ]);
    expect(await bob.conversation()).toEqual(["And mine?", "I have looked. Hand grinder (1043) is held at customs."]);

    await ann.page.getByLabel("Attach a PDF").setInputFiles(join(packageRoot, "test/files/samples/invoice.pdf"));
    await ann.write("What did I pay?");
    await ann.sees("Your invoice is for 1.234,50 €");

    await ann.write("It arrived damaged. Please refund order 1042.");
    await Promise.all([ann.sees("Waiting for our staff"), sam.sees("Order 1042, for ann")]);
    expect((await ann.page.request.get(`${url}/refunds`)).status()).toBe(403);
    expect(shop.stdout).not.toContain("Refunded");
    await sam.press("Approve");
    await ann.sees("(1042) is refunded");

    // Not even an approval lets one customer reach another's order.
    await bob.write("Please refund order 1057.");
    await sam.sees("Order 1057, for bob");
    await sam.press("Approve");
    await bob.sees("This customer has no order 1057");
    expect(shop.stdout.match(/Refunded.*/g)).toEqual(["Refunded 219.00 for order 1042."]);

    await ann.press("Delete my data");
    await ann.press("Ann");
    await ann.write("Hello again");
    await ann.sees("is shipped");
    expect(await ann.conversation()).toEqual(["Hello again", expect.stringContaining("(1042) is refunded")]);
    expect(model.calls.at(-1).heard).toBe("Hello again");
    await bob.page.reload();
    await until(async () => (await bob.conversation()).length === 4);

    for (const { page } of [ann, bob, sam]) expect(await page.locator("#error").textContent()).toBe("");
    expect(faults).toEqual([]);
  },
);
