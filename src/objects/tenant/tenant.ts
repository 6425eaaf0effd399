import { Actor } from "../../actor/actor.ts";
import type { Target } from "../../actor/address.ts";
import type { HandlerTable } from "../../actor/handlers.ts";
import type { Ack, Batch, Host } from "../../actor/host.ts";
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

  /** An object that first writes during or after the deletion is on no list, so this answer makes it erase itself. */
  override async receive(to: Target, batch: Batch): Promise<Ack> {
    const record = this.db.get(tenantRecord);
    return !record || record.state === "deleting" ? { gone: true } : super.receive(to, batch);
  }
}
