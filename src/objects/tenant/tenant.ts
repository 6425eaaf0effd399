import { Actor } from "../../actor/actor.ts";
import type { HandlerTable } from "../../actor/handlers.ts";
import type { Host } from "../../actor/host.ts";
import type { ConfigPart } from "../../config/part.ts";
import { tenantRecord } from "./record.ts";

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

  /** An object that first writes during or after the deletion is on no list, so a refusal makes it erase itself. */
  protected override get takesMessages(): boolean {
    const record = this.db.get(tenantRecord);
    return record !== undefined && record.state !== "deleting";
  }
}
