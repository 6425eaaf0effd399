import { forUser, sessionAddress, TENANT, type User, userOf } from "../../src/actor/address.ts";
import { deleteSession, deleteUser } from "../../src/extensions/erasure/protocol.ts";
import { say } from "../../src/objects/session/requests/say.ts";
import { erasedCell } from "../../src/objects/session/session.ts";
import { createTask } from "../../src/objects/session/subagents/parent/tasks.ts";
import { readUserStatus } from "../../src/objects/tenant/users.ts";
import { Refusal } from "../../src/refusal.ts";
import { checkErasure, TOKENS } from "./checks/erasure.ts";
import { chooseFaults, chooseFeatures, chooseSettings } from "./plan.ts";
import { ROOTS, randomModel, randomSpawn } from "./random-model.ts";
import { MAIN } from "./world/client.ts";
import { MINUTE, SECOND } from "./world/clock.ts";
import { CALLBACK_URL } from "./world/servers.ts";
import type { World } from "./world/world.ts";

// Two users and the tenant itself work under the same session keys, and one user, session or sub-agent is erased in the
// middle of it. Every token that a person or a model makes up is noted with its author.

export interface Author {
  user?: User;
  /** The keys from the root down to the session. */
  line: string[];
  /** Its root had been erased when the work began. Unknown for a message that crossed the erasure. */
  isAfter?: boolean;
}

export interface Story {
  what: "user" | "session" | "child";
  user?: User;
  /** Of the session or the child. */
  key?: string;
  /** When the answer said that nothing is left. */
  doneAtMs?: number;
  /** The message that was sent under the same key or id once the request had been answered. */
  again?: { token: string; address: string };
  authors: Map<string, Author>;
  /** The author of each model call, by its id. */
  callers: Map<string, Author>;
  /** The tokens of the messages that were accepted, and where. */
  said: Map<string, string>;
  /** By the address of a tree's root, when the first of its sessions to call a model was made. */
  openedAtMs: Map<string, number>;
  /** When the last message or task of the people had been taken or refused. */
  askedUntilMs: number;
}

const USERS = [undefined, { id: "ann", generation: 0 }, { id: "bob", generation: 0 }];

function writeScript(world: World, client, story: Story, features): void {
  // A model remembers what it has spawned under a key, so each owner of that key has its own.
  const models = new Map();
  world.provider.script = (call) => {
    const { state, db } = client.objectAt(call.address).actor;
    const isRoot = state.ancestors.length === 0;
    const root = forUser(sessionAddress(state.ancestors[0] ?? state.key), userOf(call.address));
    if (!story.openedAtMs.has(root)) story.openedAtMs.set(root, state.createdAtMs);
    const isAfter = isRoot ? db.get(erasedCell) !== undefined : story.authors.get(state.title)?.isAfter;
    const author = { user: userOf(call.address), line: [...state.ancestors, state.key], isAfter };
    const owner = JSON.stringify([author.user, isAfter]);
    if (!models.has(owner)) models.set(owner, randomModel(world, features, world.random.int(2, 9)));
    const reply = models.get(owner)(call);
    // What a session reads in the list of sessions is its own from then on.
    reply.tools &&= reply.tools.map((tool) => (tool[0] === "sessions_list" ? ["subagents", {}] : tool));
    for (const token of JSON.stringify(reply).match(TOKENS) ?? [])
      if (!story.authors.has(token)) story.authors.set(token, author);
    story.callers.set(call.id, author);
    return reply;
  };
}

export async function playErasure(world: World): Promise<void> {
  const { random, clock } = world;
  const features = chooseFeatures(random);
  for (const feature of ["chat", "threads", "quotas"]) features.delete(feature);
  if (random.chance(0.3)) features.add("files");
  const what = random.pick(["user", "session", "session", "child"] as const);
  const user = what === "user" ? USERS[1] : random.pick(USERS);
  // A file in a workspace that outlasts the session is not the session's.
  const sandboxMode = features.has("files") && (what !== "user" || random.chance(0.5)) ? "all" : undefined;
  const settings = { ...chooseSettings(random, features), sandboxMode };
  const client = await world.addTenant("acme", settings);
  const story: Story = {
    what,
    user,
    authors: new Map(),
    callers: new Map(),
    said: new Map(),
    openedAtMs: new Map(),
    askedUntilMs: 0,
  };
  world.trace("erasure", what, user ?? "no user", [...features], settings);
  writeScript(world, client, story, features);

  let hasBegun = false;
  async function write(who: User | undefined, key: string, isAfter?: boolean) {
    const [token, address] = [world.token("acme", "message"), forUser(sessionAddress(key), who)];
    const author: Author = { user: who, line: [key], isAfter };
    story.authors.set(token, author);
    await client.ask(address, say, { text: token, scope: "admin", idempotencyKey: random.uuid() });
    if (!hasBegun) author.isAfter = false;
    story.said.set(token, address);
    return { token, address };
  }
  function startTask(who: User | undefined) {
    const task = world.token("acme", "task");
    const key = `agent:main:task:${random.uuid()}`;
    story.authors.set(task, { user: who, line: [key], isAfter: false });
    const extras = { callbackUrl: `${CALLBACK_URL}/acme` };
    const request = { args: randomSpawn(world, features, task), extras, isKeyed: true };
    return client.ask(forUser(sessionAddress(key), who), createTask, request);
  }
  async function pickChild(attempts = 5): Promise<string | undefined> {
    const child = random.pick((await client.tasks()).filter((task) => task.user === user?.id));
    return child || attempts === 0 ? child?.sessionKey : clock.sleep(SECOND).then(() => pickChild(attempts - 1));
  }
  async function erase() {
    story.key = what === "child" ? await pickChild() : MAIN;
    hasBegun = true;
    const address = forUser(sessionAddress(story.key ?? ""), user);
    const request = () =>
      what === "user"
        ? client.ask(TENANT, deleteUser, { id: user.id })
        : client.ask(TENANT, deleteSession, { address });
    let state = story.key && (await request());
    // The route answers 503 then, and its caller tries again.
    while (state === "closing") state = await clock.sleep(MINUTE).then(request);
    world.count(`erasure of a ${what}: ${state ?? "nothing there"}`);
    if (state === "deleted") story.doneAtMs = clock.nowMs;
    if (!state) story.key = "none";
    else if (what !== "child") story.again = await write(what === "user" ? await currentUser() : user, MAIN, true);
  }
  const currentUser = async () => (await client.ask(TENANT, readUserStatus, { id: user.id, counts: false })).user;
  /** Other requests may cross the erasure, and be refused for it. */
  const later = (delayMs, act) =>
    clock.after(delayMs, () =>
      act()
        .finally(() => {
          if (act !== erase) story.askedUntilMs = clock.nowMs;
        })
        .catch((error) => {
          if (
            hasBegun &&
            act !== erase &&
            error instanceof Refusal &&
            ["erased", "gone", "unknown_task"].includes(error.type)
          )
            return;
          world.violate("errors", `A request failed: ${error.stack}`);
        }),
    );

  Object.assign(world.faults, chooseFaults(random));
  for (const who of USERS.filter((it) => it === user || random.chance(0.5))) {
    later(0, () => write(who, MAIN));
    if (random.chance(0.4)) later(random.spread(1, 5 * SECOND), () => write(who, random.pick(ROOTS)));
    if (features.has("tasks")) later(random.spread(1, 5 * SECOND), () => startTask(who));
  }
  later(random.spread(200, random.pick([3 * SECOND, 10 * SECOND, 20 * MINUTE])), erase);
  await checkErasure(world, client, story);
}
