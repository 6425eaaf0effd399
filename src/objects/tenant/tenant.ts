import { Actor } from "../../actor/actor.ts";
import type { Target } from "../../actor/address.ts";
import type { HandlerTable } from "../../actor/handlers.ts";
import type { Host } from "../../actor/host.ts";
import type { ConfigPart } from "../../config/part.ts";
import { ERASED } from "../../refusal.ts";
import { tenantRecord } from "./record.ts";
import { isCurrent } from "./users.ts";

export class Tenant extends Actor {
  /** The config keys of the extensions. */
  readonly configParts: readonly ConfigPart[];

  constructor(host: Host, handlers: HandlerTable, configParts: readonly ConfigPart[]) {
    super(host, handlers);
    this.configParts = configParts;
  }

  /**
   * The revision travels with each message, so a session that is told to resume first sees that the suspension is over.
   */
  override get revision(): number {
    return this.db.get(tenantRecord)?.revision ?? 0;
  }

  /** A call that an erased user's work had under way must not read or change what the id names now. */
  override async enter(to: Target, revision: number): Promise<void> {
    await super.enter(to, revision);
    if (to.user && !isCurrent(this, to.user)) throw ERASED;
  }

  /** An object that first writes during or after the deletion is on no list, so a refusal makes it erase itself. */
  protected override get takesMessages(): boolean {
    const record = this.db.get(tenantRecord);
    return record !== undefined && record.state !== "deleting";
  }
}
