import { type Address, sessionAddress, sessionWorkspace } from "../../../../actor/address.ts";
import { defineCall, type Handlers } from "../../../../actor/handlers.ts";
import type { FileInfo } from "../../../../api/files.ts";
import { Refusal } from "../../../../refusal.ts";
import { readFile } from "../../../workspace/protocol.ts";
import { resolveKey } from "../../keys.ts";
import type { Session } from "../../session.ts";

/** The workspace that a session uses. With `reader`, it is told only to a session above it. */
export const findWorkspace = defineCall<{ reader?: string }, Address>("session.workspace");

export function ownWorkspace(session: Session): Address {
  const { state } = session;
  return session.resolve(sessionWorkspace({ ...state, key: state.actsFor ?? state.key }));
}

/** Where to read a descendant's files. In a workspace that is not the reader's own, it sees only what that one wrote. */
export async function readableBy(
  session: Session,
  typed: string | undefined,
): Promise<{ workspace: Address; writtenBy?: string }> {
  const own = ownWorkspace(session);
  const { key, agentId } = session.state;
  const sessionKey = typed === undefined || typed === "current" ? key : resolveKey(session.config, typed, agentId);
  if (sessionKey === key) return { workspace: own };
  const workspace = await session.ask(sessionAddress(sessionKey), findWorkspace, { reader: key });
  return workspace === own ? { workspace } : { workspace, writtenBy: sessionKey };
}

/** A file of the session's workspace, or with `sessionKey` one that a descendant wrote. */
export async function fetchFile(
  session: Session,
  path: string,
  sessionKey?: string,
): Promise<FileInfo & { bytes: Uint8Array }> {
  const { workspace, writtenBy } = await readableBy(session, sessionKey);
  return session.ask(workspace, readFile, { path, writtenBy });
}

export const workspaceLookup: Handlers<Session> = [
  findWorkspace.handle((session: Session, { reader }) => {
    if (reader !== undefined && !session.state.ancestors.includes(reader))
      throw new Refusal(
        403,
        "forbidden",
        "sessionKey must be the key of a sub-agent that you spawned, or one below it.",
      );
    return ownWorkspace(session);
  }),
];
