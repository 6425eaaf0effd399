import { forUser, keyOf, sessionAddress, TENANT, userOf } from "../../../src/actor/address.ts";
import { listUsage } from "../../../src/objects/tenant/usage.ts";
import type { Author, Story } from "../erasure.ts";
import type { Client } from "../world/client.ts";
import type { World } from "../world/world.ts";
import { checkRest } from "./rest.ts";

export const TOKENS = /acme-[a-z]+-\d+x/g;

const RULE = "promise 11";

function isErased({ what, user, key }: Story, author: Author): boolean {
  if (author.user?.id !== user?.id) return false;
  if (what === "user") return author.user.generation === 0;
  return author.line.includes(key) && (what === "child" || author.isAfter === false);
}

function checkStores(world: World, story: Story): void {
  for (const { name, kind, target, store } of world.network.objects.values()) {
    const text = JSON.stringify(store.rows(), (column, value) => (column === "base64" ? atob(value) : value));
    const user = userOf(target.address);
    for (const token of new Set(text.match(TOKENS))) {
      const author = story.authors.get(token);
      if (!author) continue;
      const around = text.slice(Math.max(0, text.indexOf(token) - 150), text.indexOf(token) + 50);
      if (isErased(story, author)) world.violate(RULE, `${name} still holds the erased ${token}: ${around}`);
      if (kind !== "tenant" && author.user && author.user.id !== user?.id)
        world.violate(RULE, `${name} holds ${token} of ${author.user.id}: ${around}`);
    }
  }
}

/** A message that was accepted is still there, unless it was for what has been erased. */
function checkKept(world: World, client: Client, story: Story): void {
  for (const [token, address] of story.said) {
    const author = story.authors.get(token);
    if (isErased(story, { ...author, isAfter: author.isAfter ?? false })) continue;
    if (!JSON.stringify(client.objectAt(address).store.rows()).includes(token))
      world.violate(RULE, `${address} has lost ${token}.`);
  }
}

/** A user's session is erased when its first report arrives, also one that a request opened across the erasure. */
function stoppedByMs(world: World, story: Story, { user, line }: Author): number {
  if (story.what !== "user") return story.doneAtMs;
  const openedAtMs = story.openedAtMs.get(forUser(sessionAddress(line[0]), user)) ?? 0;
  return world.faults.arrivalMs(Math.max(story.doneAtMs, Math.min(openedAtMs, story.askedUntilMs)));
}

function checkCalls(world: World, story: Story): void {
  const { calls } = world.provider;
  for (const { id, address, startedAtMs } of calls) {
    const author = story.callers.get(id);
    if (author && isErased(story, author) && startedAtMs > stoppedByMs(world, story, author))
      world.violate(RULE, `${address} made the call ${id} after it was erased.`);
  }
  const { token, address } = story.again ?? {};
  if (token && !calls.some((call) => call.address === address && JSON.stringify(call.request.messages).includes(token)))
    world.violate(RULE, `${address} did not work again: no model was given ${token}.`);
}

/** A crash may come between a reply and its count, so the totals are exact only without one. */
async function checkUsage(world: World, client: Client): Promise<void> {
  if (Object.keys(world.counts).some((what) => /^fault: (crash|deploy|outage)/.test(what))) return;
  const { data } = await client.ask(TENANT, listUsage, { limit: 500 });
  const counted = data.reduce((sum, { calls }) => sum + calls, 0);
  const answered = world.provider.calls.filter(({ reply }) => reply).length;
  if (counted < answered) world.violate(RULE, `Only ${counted} of ${answered} model calls are in the usage totals.`);
}

async function checkLists(world: World, client: Client, story: Story): Promise<void> {
  for (const { user, sessionKey, state, runId } of await client.tasks()) {
    if (state !== "ended") world.violate(RULE, `The task ${runId} is ${state} for ever.`);
    if (story.what === "child" && user === story.user?.id && sessionKey === story.key)
      world.violate(RULE, `The task of ${sessionKey} is still listed.`);
  }
  const { token, address } = story.again ?? {};
  const isAgain = ({ key, user }) => key === keyOf(address) && user === userOf(address)?.id;
  if (token && !(await client.sessions()).some(isAgain)) world.violate(RULE, `The new ${address} is not listed.`);
  const action = story.what === "user" ? "user.erased" : "session.erased";
  if (story.key !== "none" && !(await client.auditLog()).some((entry) => entry.action === action))
    world.violate(RULE, "The erasure is not in the audit log.");
}

/** Promise 11. Users' texts stay apart. What was erased is in no store, and all else is as it was. */
export async function checkErasure(world: World, client: Client, story: Story): Promise<void> {
  await world.calm();
  checkStores(world, story);
  checkKept(world, client, story);
  checkCalls(world, story);
  await checkRest(world);
  await world.finish(Promise.all([checkUsage(world, client), checkLists(world, client, story)]));
  world.assertSound();
}
