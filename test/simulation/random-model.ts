import type { Features } from "./plan.ts";
import { backgroundIds, randomExecOptions, randomProcessCall } from "./runners.ts";
import { MINUTE, SECOND } from "./world/clock.ts";
import type { ModelCall, Scripted } from "./world/provider.ts";
import { PAGE_URL } from "./world/servers.ts";
import type { World } from "./world/world.ts";

export const ROOTS = ["agent:main:main", "agent:main:other"];
/** A file that all of a tenant's agents add lines to, each in front of its last. */
export const LOG = { path: "log.md", last: "END" };
const SCHEMA = { type: "object", properties: { answer: { type: "string" } }, required: ["answer"] };

/** The arguments of a spawn, by a model or by a person. Its task is a token, and also its label. */
export function randomSpawn({ random }: World, features: Features, task: string) {
  const sometimes = (feature, value, chance = 0.5) =>
    features.has(feature) && random.chance(chance) ? value : undefined;
  const tokens = random.spread(8000, 200_000);
  const thread = features.has("chat") ? sometimes("threads", true) : undefined;
  return {
    task,
    label: task,
    agentId: sometimes("agents", random.pick(["main", "helper", "helper"])),
    cleanup: random.chance(0.2) ? "delete" : undefined,
    context: sometimes("forks", "fork"),
    runTimeoutSeconds: sometimes("timeouts", random.spread(1, 100) / 10),
    budget: sometimes("budgets", random.chance(0.6) ? { tokens } : { usd: tokens / 200_000 }, 0.7),
    outputSchema: sometimes("schemas", SCHEMA),
    thread,
    mode: thread && random.pick(["run", "session"]),
  };
}

/** A model that does anything a model might, allowed or not, until it has made `fuel` tool calls. */
export function randomModel(world: World, features: Features, fuel: number): (call: ModelCall) => Scripted {
  const { random } = world;
  const spawned = new Map<string, string[]>();
  let followUps = features.has("runner") ? 6 : 0;
  const weight = (feature, value) => (features.has(feature) ? value : 0);

  function toolCall({ tenant, sessionKey, request }: ModelCall) {
    const token = (kind) => world.token(tenant, kind);
    const children = spawned.get(tenant + sessionKey) ?? [];
    const isOffered = request.tools.some(({ name }) => name === "sessions_spawn");
    const controls = isOffered && children.length > 0 ? 1 : 0;
    const calls = {
      spawn() {
        const task = token("task");
        spawned.set(tenant + sessionKey, [...children, task]);
        const completions = [{}, { expectsCompletionMessage: false }, { completionTarget: "parent" }];
        const completion = features.has("completions") ? random.pick(completions) : {};
        return ["sessions_spawn", { ...randomSpawn(world, features, task), ...completion }];
      },
      steer: () => ["subagents", { action: "steer", target: random.pick(children), message: token("steer") }],
      kill: () => ["subagents", { action: "kill", target: random.pick([...children, "all"]) }],
      list: () =>
        random.pick([
          ["subagents", {}],
          ["sessions_list", {}],
        ]),
      wait: () => [
        "subagents",
        { action: "wait", taskIds: [random.pick(children)], timeoutSeconds: random.pick([1, 60]) },
      ],
      exec: () => ["exec", { command: token("command"), ...(features.has("runner") && randomExecOptions(random)) }],
      fetch: () => ["web_fetch", { url: `${PAGE_URL}/${token("page")}` }],
      edit: () => ["edit", { path: LOG.path, oldText: LOG.last, newText: `${token("line")}\n${LOG.last}` }],
      write: () => ["write", { path: random.pick(["AGENTS.md", `${token("file")}.md`]), content: token("text") }],
      read: () => ["read", { path: LOG.path }],
      post: () => ["message", { message: token("post") }],
      schedule: () => [
        "cron",
        { action: "add", job: { schedule: { at: `${random.spread(1, 600)}s` }, payload: { message: token("task") } } },
      ],
      send() {
        const isToChild = children.length > 0 && random.chance(0.5);
        const to = isToChild ? { label: random.pick(children) } : { sessionKey: random.pick(ROOTS) };
        const mode = random.pick([undefined, undefined, undefined, "notify", "steer", "resume"]);
        if (mode) return ["sessions_send", { ...to, message: token("letter"), mode }];
        return ["sessions_send", { ...to, message: token("letter"), timeoutSeconds: random.pick([0, 1, 30]) }];
      },
    };
    const usesTools = features.has("tools") || features.has("approvals") ? (isOffered ? 1 : 4) : 0;
    const chosen = random.weighted({
      spawn: isOffered ? (children.length > 0 ? 3 : 10) : 0.1,
      steer: controls * weight("steers", 5),
      kill: controls * weight("stops", 1.5),
      list: controls * 0.3,
      wait: controls * weight("completions", 3),
      exec: usesTools + weight("runner", 8),
      fetch: usesTools / 2,
      edit: weight("files", 4),
      write: weight("files", 2),
      read: weight("files", 0.5),
      post: weight("chat", 0.3),
      schedule: ROOTS.includes(sessionKey) ? weight("cron", 3) : 0,
      send: ROOTS.includes(sessionKey) ? weight("peerMessages", 4) : 0,
    });
    return calls[chosen]();
  }

  function yieldCall() {
    const timeoutSeconds = features.has("timeouts") && random.chance(0.5) ? random.spread(1, 100) / 10 : undefined;
    return ["sessions_yield", { until: random.pick(["any", "any", "all", 2]), timeoutSeconds }];
  }

  function answer({ id, request }: ModelCall): string {
    if (features.has("silence") && random.chance(0.3))
      return random.pick(["NO_REPLY", '{"action":"NO_REPLY"}', "ANNOUNCE_SKIP", "", ""]);
    if (request.system.includes("JSON Schema") && random.chance(0.6)) return JSON.stringify({ answer: id });
    return features.has("long texts") && random.chance(0.4) ? `${id} ${"word ".repeat(random.spread(400, 6000))}` : id;
  }

  return (call) => {
    if (call.isSummary) return { text: "A summary." };
    const { request, sessionKey } = call;
    const isSlow = features.has("slow calls") && random.chance(0.25);
    const takesMs = isSlow ? random.spread(3 * SECOND, 3 * MINUTE) : undefined;
    if (features.has("silence") && random.chance(0.08))
      return { tools: [["exec", { command: world.token(call.tenant, "command") }]], cutOff: true, takesMs };
    const commands = followUps > 0 ? backgroundIds(call) : [];
    if (commands.length > 0 && random.chance(0.6)) {
      followUps--;
      return { tools: [randomProcessCall(random, random.pick(commands))], takesMs };
    }
    const isFirst = !spawned.has(call.tenant + sessionKey);
    const canSpawn = request.tools.some(({ name }) => name === "sessions_spawn");
    const hasWork = canSpawn || ["tools", "approvals", "files", "runner"].some((name) => features.has(name));
    const tools = [];
    const isEager = (isFirst && canSpawn) || features.has("runner");
    if (random.chance(hasWork ? (isEager ? 0.85 : 0.45) : 0.1)) {
      for (let count = random.pick([1, 1, 2, 2, 3, 6]); count > 0 && fuel > 0; count--, fuel--)
        tools.push(toolCall(call));
    }
    const hasChildren =
      request.reminder?.includes("Active Subagents") || tools.some(([name]) => name === "sessions_spawn");
    if (random.chance(hasChildren ? 0.5 : 0.02)) tools.push(yieldCall());
    return tools.length > 0 ? { tools, takesMs } : { text: answer(call), takesMs };
  };
}
