import { sessionAddress } from "../../../../actor/address.ts";
import { defineCall, type Handlers } from "../../../../actor/handlers.ts";
import { limits } from "../../../../limits/index.ts";
import { publishNow } from "../../publish.ts";
import type { Session } from "../../session.ts";
import type { Child } from "../protocol.ts";
import { listedChildren } from "./records.ts";

const publishBelow = defineCall<void, void>("directory.publishTree");

/** Updates the directory for this session, and for the descendants whose latest changes may not have reached it. */
export async function publishTree(session: Session, children: Child[] = listedChildren(session)): Promise<void> {
  const sinceMs = session.host.now() - 2 * limits.directoryLagMs;
  const below = children
    .filter(({ progress }) => (progress.endedAt ?? Infinity) > sinceMs)
    .map(async ({ spawn }) => {
      const address = sessionAddress(spawn.sessionKey);
      await session.sender.drained(address);
      await session.ask(address, publishBelow, undefined);
    });
  // One that cannot be reached is listed a little later.
  await Promise.allSettled([publishNow(session), ...below]);
}

export const treePublishing: Handlers<Session> = [publishBelow.handle((session: Session) => publishTree(session))];
