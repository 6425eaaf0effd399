import { ERASABLE, isScripted, type Plan, PRIVATE } from "./plan.ts";

/** What the model's server sees of a call. */
export interface Seen {
  who: string;
  /** Whose key came with it. */
  tenant: string;
  /** All that was said in the user's role. */
  heard: string;
  /** The text of the whole request. */
  whole: string;
  /** The model's own replies in the conversation so far. */
  replies: number;
  /** What the first tool in the conversation answered. */
  toolResult?: string;
}

/** A call of a tool, as the app, the client or a command has seen it. */
export interface Effect {
  who: string;
  /** Tells the calls of a script apart. An agent makes only one. */
  step?: number;
  /** Its idempotency key. */
  key: string;
  isRepeatable: boolean;
}

/** A child's status, and the mark that the model wrote into its result. */
export interface Result {
  child: string;
  outcome: string;
}

interface Agent {
  spawn?: string;
  replies: number;
  results: Map<string, string>;
  toolResult?: string;
  /** A kill came before it had heard its tool's result. */
  mayBeCutOff?: boolean;
  /** Covey has acknowledged that result to the app. */
  isPosted?: boolean;
}

export const SUCCEEDED = "completed successfully: ";
const ROOTS_NAMED = new RegExp(`(?<=WHO_|RESULT-|EFFECT-|${ERASABLE}|${PRIVATE})t\\d+`, "g");
const UNCERTAIN = "may or may not have taken effect";

const matches = (text: string, pattern: RegExp): string[] => text.match(pattern) ?? [];

/** What every tool answers. */
export const effectOf = (who: string): string => `EFFECT-${who}.`;

/** Each result of a child that a prompt holds. */
export function resultsIn(heard: string): Result[] {
  return heard
    .split('Type: completion of "')
    .slice(1)
    .map((event) => ({
      child: event.slice(0, event.indexOf('"')),
      outcome: [/^Status: (.*)/m.exec(event)?.[1], ...matches(event, /RESULT-\w+-\d+/g)].join(": "),
    }));
}

/** The ledger's page for one unit of work. The model signs each spawn and each result with a number of its own. */
export class Account {
  readonly root: string;
  readonly agents = new Map<string, Agent>();
  readonly counts = { calls: 0, results: 0, effects: 0, repeatedEffects: 0, cutOff: 0, repeatedDeliveries: 0 };
  erasure: "asked" | "confirmed" | undefined;
  readonly #plan: Plan;
  readonly #object: (fault: string) => void;
  readonly #written = new Set<string>();
  readonly #attempts = new Map<string, number>();
  /** The key of each tool call. */
  readonly #effects = new Map<string, string>();
  /** The text under each delivery key. */
  readonly #answers = new Map<string, string>();
  /** The results that a script or a batch has shown, in their order. */
  #shown: Result[] = [];
  #progress: { id: string; text: string } | undefined;
  #runId: string | undefined;

  constructor(root: string, plan: Plan, object: (fault: string) => void) {
    this.root = root;
    this.#plan = plan;
    this.#object = object;
  }

  get isAnswered(): boolean {
    return this.#answers.size > 0;
  }

  /** How often a server has been asked for this step before. */
  attempt(step: string): number {
    const before = this.#attempts.get(step) ?? 0;
    this.#attempts.set(step, before + 1);
    return before;
  }

  /** Covey has acknowledged the request, or a repeat of it under the same key. */
  accepted(runId: string): void {
    this.#runId ??= runId;
    if (this.#runId !== runId) this.#object(`twice: ${this.root} was started under two run ids`);
  }

  called(seen: Seen): void {
    const { who, heard, whole, replies } = seen;
    const spawn = matches(heard, /SPAWN-\d+/g)[0];
    const agent = this.agents.get(who) ?? { spawn, replies, results: new Map() };
    this.agents.set(who, agent);
    this.counts.calls++;
    if (agent.spawn !== spawn) this.#object(`twice: ${who} was spawned twice`);
    if (matches(heard, /WHO_/g).length > 1) this.#object(`twice: ${who} got its request twice`);
    if (replies < agent.replies) this.#object(`lost: ${who} forgot a step that was stored`);
    if (this.#resultsOf(who.slice(0, -1)).has(who)) this.#object(`twice: ${who} worked after its result was heard`);
    if (seen.tenant !== this.#plan.tenantOf(who)) this.#object(`astray: ${who} worked in the tenant ${seen.tenant}`);
    const stranger = matches(whole, ROOTS_NAMED).find((root) => root !== this.root);
    if (stranger) this.#object(`astray: ${who} was shown text of ${stranger}`);
    agent.replies = replies;
    this.#hear(who, agent.results, resultsIn(heard));
    if (this.#plan.toolOf(who)) this.#hearTool(agent, seen);
  }

  /** Gives the text of a result, which the model is about to send. */
  signResult(who: string): string {
    const mark = `RESULT-${who}-${this.#written.size}`;
    this.#written.add(mark);
    return mark;
  }

  /** A tool was called. Only a repeatable one may come again, and only under the same key. */
  tookEffect({ who, step = 0, key, isRepeatable }: Effect): void {
    const first = this.#effects.get(`${who}/${step}`);
    this.#effects.set(`${who}/${step}`, first ?? key);
    this.counts[first === undefined ? "effects" : "repeatedEffects"]++;
    if (first === undefined) return;
    if (!isRepeatable) this.#object(`twice: ${who}'s ${this.#plan.toolOf(who)} ran twice`);
    else if (first !== key) this.#object(`twice: ${who}'s tool call came under two keys`);
  }

  /** An HTTP tool was told for which end user it works. */
  actedFor(who: string, user: string | undefined): void {
    if (user !== this.#plan.userOf(who)) this.#object(`astray: ${who}'s tool was called for ${user}`);
  }

  /** Covey has acknowledged the result that the app posted after a 202. */
  resultPosted(who: string): void {
    this.agents.get(who).isPosted = true;
  }

  killed(): void {
    for (const agent of this.agents.values()) agent.mayBeCutOff ||= agent.toolResult === undefined;
  }

  /** A script or a batch has shown the results that it had by then. Each such list must go on from the shorter ones. */
  showedResults(results: Result[]): void {
    const [shorter, longer] = [this.#shown, results].sort((a, b) => a.length - b.length);
    if (JSON.stringify(longer.slice(0, shorter.length)) !== JSON.stringify(shorter))
      this.#object(`changed: ${this.root}'s script saw other results, or another order`);
    this.#hear(this.root, new Map(), results);
    this.#shown = longer;
  }

  /** The chat, a callback or a client has got a text. A delivery may be repeated, but only under the same key. */
  delivered(key: string, text: string): void {
    if (this.#answers.has(key)) this.counts.repeatedDeliveries++;
    if ((this.#answers.get(key) ?? text) !== text) this.#object(`changed: ${this.root}'s delivery came with two texts`);
    this.#answers.set(key, text);
  }

  /** The chat has got a progress message, or an edit of one. A tree has at most one, and it must end as finished. */
  showedProgress(id: string, text: string): void {
    if ((this.#progress?.id ?? id) !== id) this.#object(`twice: ${this.root} has more than one progress message`);
    this.#progress = { id, text };
  }

  /** Covey has confirmed the erasure. Then the user's token got `tokenStatus`, and their id showed `text`. */
  erased({ tokenStatus, text }: { tokenStatus: number; text: string }): void {
    this.erasure = "confirmed";
    if (tokenStatus !== 401) this.#object(`kept: the token of ${this.root}'s erased user got ${tokenStatus}`);
    if (text.includes(ERASABLE)) this.#object(`kept: the text of ${this.root}'s erased user can be read`);
  }

  /** Objects to all that is missing. Call it when the unit's work is over. */
  audit(): void {
    const { root } = this;
    if (this.#plan.kindOf(root) === "erasure") {
      if (this.erasure !== "confirmed") this.#object(`lost: ${root}'s erasure was never confirmed`);
      return;
    }
    this.#auditAnswer();
    this.#auditAgent(root);
    if (this.#progress && !this.#progress.text.startsWith("**Finished"))
      this.#object(`lost: ${root}'s progress message ends as ${JSON.stringify(this.#progress.text)}`);
  }

  #hear(who: string, before: Map<string, string>, results: Result[]): void {
    for (const child of new Set([...before.keys(), ...results.map((it) => it.child)])) {
      const outcomes = results.filter((it) => it.child === child).map((it) => it.outcome);
      if (!this.#plan.childrenOf(who).includes(child)) this.#object(`astray: ${who} heard the result of ${child}`);
      if (outcomes.length > 1) this.#object(`twice: ${who} heard the result of ${child} twice`);
      if (before.has(child) && before.get(child) !== outcomes[0])
        this.#object(`changed: ${who} heard ${child} otherwise`);
      before.set(child, outcomes[0]);
    }
  }

  #hearTool(agent: Agent, { who, whole, toolResult }: Seen): void {
    if (whole.split(effectOf(who)).length > 2) this.#object(`twice: ${who} heard its tool's result twice`);
    agent.toolResult ??= toolResult;
    if (agent.toolResult !== toolResult) this.#object(`changed: ${who} heard its tool otherwise`);
  }

  #resultsOf(name: string): Map<string, string> {
    const shown = name === this.root ? this.#shown : [];
    return this.agents.get(name)?.results ?? new Map(shown.map(({ child, outcome }) => [child, outcome]));
  }

  #isResultOf(name: string, text: string): boolean {
    return this.#written.has(text) && text.startsWith(`RESULT-${name}-`);
  }

  #auditAnswer(): void {
    const { root } = this;
    const texts = [...this.#answers.values()];
    const isRight = isScripted(this.#plan.kindOf(root)) ? texts[0] === "success" : this.#isResultOf(root, texts[0]);
    if (texts.length > 1) this.#object(`twice: ${root} was answered ${texts.length} times: ${JSON.stringify(texts)}`);
    else if (!isRight) this.#object(`lost: ${root}'s answer is ${texts[0] ?? "missing"}`);
  }

  #auditAgent(name: string): void {
    if (this.#plan.toolOf(name)) this.#auditTool(name);
    for (const child of this.#plan.childrenOf(name)) {
      const outcome = this.#resultsOf(name).get(child) ?? "nothing";
      const isRight = this.#plan.isDoomed(child)
        ? outcome === "failed"
        : this.#isResultOf(child, outcome.replace(SUCCEEDED, ""));
      if (isRight) this.counts.results++;
      else this.#object(`lost: ${name} heard of ${child}: ${outcome}`);
      this.#auditAgent(child);
    }
  }

  /** Only a kill excuses a missing result, and only that of an HTTP tool which may not be sent again. */
  #auditTool(name: string): void {
    const tool = this.#plan.toolOf(name);
    const { toolResult = "nothing", mayBeCutOff, isPosted } = this.agents.get(name) ?? {};
    if (toolResult.includes(effectOf(name))) return;
    if (["refund", "ship"].includes(tool) && toolResult.includes(UNCERTAIN) && mayBeCutOff && !isPosted)
      this.counts.cutOff++;
    else this.#object(`lost: ${name} heard of its ${tool}: ${toolResult}`);
  }
}
