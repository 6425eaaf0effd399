import { expect, test } from "vitest";
import "../../src/extensions/channels/whatsapp/index.ts";
import { sessionAddress, TENANT } from "../../src/actor/address.ts";
import { checkWindow, reportNews } from "../../src/extensions/channels/whatsapp/protocol.ts";
import { MAIN } from "./world/client.ts";
import { DAY, HOUR, MINUTE, SECOND } from "./world/clock.ts";
import { World } from "./world/world.ts";

const whatsapp = { phoneNumberId: "1", accessToken: "${SECRET}", template: { name: "waits" } };

async function start(world) {
  const settings = { channels: { whatsapp }, session: { dmScope: "main" } };
  const client = await world.addTenant("acme", settings);
  const sent = [];
  const service = { isDown: false };
  world.servers.fetch = async (_, { body }) => {
    const { type, text } = JSON.parse(body);
    if (service.isDown) return new Response(null, { status: 503 });
    if (type) sent.push(text?.body ?? type);
    return Response.json({});
  };
  const written = () => ({ accountId: "default", written: [{ to: "7", atMs: world.clock.nowMs }], failures: [] });
  const writes = () => world.finish(client.ask(TENANT, reportNews, written()));
  const post = (message) => world.finish(client.invoke(MAIN, "message", { channel: "whatsapp", to: "+7", message }));
  return { client, sent, service, writes, post };
}

test("the window closes after a day, and each silence gets one template", async () => {
  using world = new World(1);
  const { sent, service, writes, post } = await start(world);
  await writes();
  await world.pass(23 * HOUR);
  await post("in time");
  await world.pass(HOUR);
  await post("late");
  await world.pass(3 * DAY);
  await post("later");
  await world.pass(HOUR);
  expect(sent.splice(0)).toEqual(["in time", "template"]);

  // The days that it was held do not count as days of an outage.
  service.isDown = true;
  await writes();
  await world.pass(10 * MINUTE);
  service.isDown = false;
  await world.pass(DAY);
  await post("again");
  await world.pass(HOUR);
  expect(sent).toEqual(["late", "later", "template"]);
});

test("a held message goes out promptly when the person writes, wherever a crash falls", async () => {
  let commit = 0;
  for (let left = -1; left < 0; commit++) {
    using world = new World(1);
    const { sent, writes, post } = await start(world);
    left = commit;
    world.faults.strikes = (kind) => kind === "crash at a commit" && left-- === 0;
    await post("late");
    await world.pass(HOUR);
    await writes();
    await world.pass(5 * MINUTE);
    // WhatsApp cannot drop a repeated send, so a crash just after one repeats it.
    expect([...new Set(sent)]).toEqual(["template", "late"]);
    expect(sent.length).toBeLessThanOrEqual(3);
  }
  expect(commit).toBeGreaterThan(5);
});

test("a person who writes just as a message is being held gets it at once", async () => {
  using world = new World(1);
  const { client, sent, writes, post } = await start(world);
  await world.finish(client.say(MAIN, "/status"));
  // The answer that the window is closed is overtaken by the news that it has opened.
  const { actor } = client.objectAt(sessionAddress(MAIN));
  const ask = actor.ask.bind(actor);
  actor.ask = (...args) => ask(...args).finally(() => args[1] === checkWindow && world.clock.sleep(2 * SECOND));
  await post("late");
  await world.pass(SECOND);
  await writes();
  await world.pass(MINUTE);
  expect(sent).toEqual(["template", "late"]);
});

test("a message for which nobody comes is given up after a month", async () => {
  using world = new World(1);
  const { sent, writes, post } = await start(world);
  await post("late");
  await world.pass(30 * DAY + HOUR);
  expect(world.logs.filter(({ event }) => event === "chat.undelivered")).toMatchObject([
    { error: expect.stringContaining("window is closed") },
  ]);
  await writes();
  await world.rest();
  expect(sent).toEqual(["template"]);
});
