// Loading it takes real time, in which virtual time would run away from the first simulation that needs it.
import "../../src/extensions/channels/webhook/index.ts";
import { playAppTools } from "./app-tools.ts";
import { audit } from "./checks/index.ts";
import { checkRetention } from "./checks/retention.ts";
import { checkImport, exportSoon } from "./checks/transfer.ts";
import { playErasure } from "./erasure.ts";
import { type Deed, People } from "./people.ts";
import { chooseFaults, chooseFeatures, chooseSettings, playOf } from "./plan.ts";
import { LOG, randomModel } from "./random-model.ts";
import { addRunner } from "./runners.ts";
import { playWorkflow } from "./workflows.ts";
import { Violation, World } from "./world/world.ts";

export interface Report {
  counts: Record<string, number>;
  violation?: string;
}

async function play(world: World, hasRunner = false): Promise<void> {
  const { random } = world;
  const features = chooseFeatures(random);
  if (hasRunner) features.add("runner");
  const size = random.chance(0.03) ? random.int(15, 50) : random.int(2, 8);
  const deeds: Deed[] = [];
  const people = new Map<string, People>();
  for (const name of random.chance(hasRunner ? 0.2 : 0.1) ? ["acme", "zenith"] : ["acme"]) {
    const settings = chooseSettings(random, features);
    world.trace("tenant", name, [...features], settings);
    const client = await world.addTenant(name, settings);
    if (features.has("files")) await world.finish(client.writeFile(LOG.path, LOG.last));
    people.set(name, new People(world, client, features, deeds));
  }
  world.provider.script = randomModel(world, features, hasRunner ? size + 3 : size);
  world.onLog = ({ event, tenant, approvalId }) => {
    if (event === "approval.pending" && !(features.has("chat") && random.chance(0.5)))
      people.get(tenant).noticeApproval(approvalId);
  };
  world.servers.onChat = ({ tenant, type, id, conversationId, threadId, buttons }) => {
    if (type === "thread.create") people.get(tenant).noticeThread({ conversationId, threadId: id });
    if (buttons) people.get(tenant).noticeApproval(buttons[0].command.split(" ")[1], { conversationId, threadId });
  };
  Object.assign(world.faults, chooseFaults(random));
  if (hasRunner) for (const client of world.tenants.values()) client.runner = addRunner(world, client);
  for (const users of people.values()) users.start(random.int(0, Math.ceil(size / 2)));
  const hasUndeleted = (feature) => features.has(feature) && !features.has("deletion");
  // A copy would run the jobs that an early export holds.
  const isExportedEarly = hasUndeleted("exports") && !features.has("cron");
  const early = isExportedEarly && random.chance(0.6) ? exportSoon(world, world.tenants.get("acme")) : undefined;

  const all = await audit(world, deeds);
  world.onLog = world.servers.onChat = undefined;
  if (hasUndeleted("exports")) await checkImport(all[0], await early);
  if (hasUndeleted("retention")) await checkRetention(all[0]);

  for (const { tasks, toolCalls, sessions } of all) {
    for (const { archivedAt } of sessions) if (archivedAt) world.count("sessions archived");
    for (const { outcome, delivery, depth, args, lastError } of tasks) {
      for (const what of [outcome, `result ${delivery}`, `depth ${depth}`]) world.count(`task: ${what}`);
      for (const name of ["agentId", "budget", "context", "outputSchema", "thread"])
        if (args[name]) world.count(`task: with ${name}`);
      if (lastError?.includes("is spent")) world.count("task: budget spent");
      if (lastError?.includes("quota")) world.count("task: over a quota");
    }
    for (const { name, args } of toolCalls) world.count(`tool: ${name} ${args.action ?? ""}`.trim());
  }
}

const PLAYS = {
  workflow: playWorkflow,
  "app tools": playAppTools,
  erasure: playErasure,
  runner: (world) => play(world, true),
  people: play,
};

/** One whole simulation. The same seed does the same things in the same order. */
export async function simulate(seed: number, print?: (line: string) => void): Promise<Report> {
  using world = new World(seed, print);
  const violation = await PLAYS[playOf(seed)](world).catch((error) =>
    error instanceof Violation ? error.message : error.stack,
  );
  return { counts: { ...world.counts, events: world.clock.events }, violation };
}
