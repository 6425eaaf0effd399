import { Account, type Seen } from "./account.ts";
import { KINDS, type Plan, rootOf } from "./plan.ts";

const MOST_FAULTS = 200;

/**
 * The account of a run under load. It knows only what the outside servers saw and what the clients were told. Each
 * unit of work has a page, which is checked and dropped when the unit is settled, so a long run needs no more memory.
 */
export class Ledger {
  /** Of the units that have been settled. */
  readonly totals = {
    units: 0,
    agents: 0,
    calls: 0,
    results: 0,
    effects: 0,
    repeatedEffects: 0,
    cutOff: 0,
    repeatedDeliveries: 0,
  };
  readonly unitsOfKind = Object.fromEntries(KINDS.map((kind) => [kind, 0]));
  /** All model calls so far. */
  calls = 0;
  /** The most runs that one tenant had at work at once. */
  mostAtOnce = 0;
  readonly #plan: Plan;
  readonly #laneLimit: number;
  readonly #faults = new Set<string>();
  readonly #accounts = new Map<string, Account>();
  readonly #working = new Set<{ tenant: string; isOpen: () => boolean }>();

  constructor(plan: Plan, laneLimit: number) {
    this.#plan = plan;
    this.#laneLimit = laneLimit;
  }

  /** Opens the page of a unit. Its sender asks until Covey has accepted it, so it must be answered. */
  begin(root: string): Account {
    const account = new Account(root, this.#plan, (fault) => this.objected(fault));
    this.#accounts.set(root, account);
    return account;
  }

  /** The page for an agent's unit. */
  of(name: string): Account {
    const account = this.#accounts.get(rootOf(name));
    if (account) return account;
    this.objected(`astray: ${name} is at work, and its unit is not`);
    return new Account(rootOf(name), this.#plan, () => {});
  }

  /** A model call has come. It counts against its tenant's lane for as long as `isOpen` says so. */
  called(seen: Seen, isOpen: () => boolean): void {
    const { who, tenant } = seen;
    const account = this.of(who);
    this.calls++;
    account.called(seen);
    // Of the roots, only a task is a sub-agent.
    if (who === account.root && this.#plan.kindOf(who) !== "task") return;
    // An erasure frees a slot as it drops the call, and the server may see the slot's next call first.
    this.#working.add({ tenant, isOpen: () => isOpen() && !account.erasure });
    for (const call of this.#working) if (!call.isOpen()) this.#working.delete(call);
    this.mostAtOnce = Math.max(this.mostAtOnce, [...this.#working].filter((it) => it.tenant === tenant).length);
  }

  killed(): void {
    for (const account of this.#accounts.values()) account.killed();
  }

  /** What a search of the disks has found, when all was at rest. `kept` shows that the search can find a user's text. */
  searched({ erased, kept }: { erased: string[]; kept: string[] }): void {
    if (erased.length > 0) this.objected(`kept: erased text is in ${erased.slice(0, 10).join(", ")}`);
    if (kept.length === 0) this.objected("lost: no user's text is in the state folder");
  }

  /** Something that no correct run does. */
  objected(fault: string): void {
    if (this.#faults.size < MOST_FAULTS) this.#faults.add(fault);
  }

  /** Checks a unit whose work is long over, and forgets it. */
  settle(root: string): void {
    const account = this.#accounts.get(root);
    this.#accounts.delete(root);
    account.audit();
    this.unitsOfKind[this.#plan.kindOf(root)]++;
    this.totals.units++;
    this.totals.agents += account.agents.size;
    for (const [name, count] of Object.entries(account.counts)) this.totals[name] += count;
  }

  /** The broken promises that are known so far. */
  faults(): string[] {
    const lane = `lane: ${this.mostAtOnce} runs worked at once, of ${this.#laneLimit}`;
    return [...this.#faults, ...(this.mostAtOnce > this.#laneLimit ? [lane] : [])];
  }

  /** Settles every unit, and gives every broken promise. Call it when the work is over. */
  audit(): string[] {
    for (const root of this.#accounts.keys()) this.settle(root);
    return this.faults();
  }

  /** The totals, for a person. */
  summary(): string {
    const { units, agents, results, effects, repeatedEffects, cutOff, repeatedDeliveries } = this.totals;
    const kinds = Object.entries(this.unitsOfKind).map(([kind, count]) => `${count} ${kind}`);
    return `${units} units of work: ${kinds.join(", ")}.
${agents} agents made ${this.calls} model calls, and ${results} results were heard.
${effects} tool calls and commands; ${repeatedEffects} repeated under their first key, and ${cutOff} cut off by a kill.
${repeatedDeliveries} answers were repeated under their first key.
At most ${this.mostAtOnce} sub-agent runs of a tenant worked at once; the lane's limit is ${this.#laneLimit}.`;
  }
}
