import { getMimeType, mimes } from "hono/utils/mime";
import type { Route } from "../../../api/route.ts";
import { requireFiles } from "../../../objects/session/attachments.ts";
import type { Session } from "../../../objects/session/session.ts";
import { findAnnounce, listedChildren } from "../../../objects/session/subagents/parent/records.ts";
import type { Child } from "../../../objects/session/subagents/protocol.ts";
import { fetchFile } from "../../../objects/session/tools/files/workspace.ts";
import { policyOf } from "../../../objects/session/tools/toolbox.ts";
import { nameOf } from "../../../objects/workspace/paths.ts";
import { needsApproval } from "../../../policy/decide.ts";
import { isGone, Refusal } from "../../../refusal.ts";
import { channelsLimits } from "../limits.ts";
import { largestFileBytes, tooLarge } from "./download.ts";

/** A copy in the file store, so that a later change in the workspace does not change what is sent. */
export interface KeptFile {
  id: string;
  name: string;
  mediaType: string;
  size: number;
}

const OFFICE = "application/vnd.openxmlformats-officedocument";
const TYPES = {
  ...mimes,
  md: "text/markdown",
  ts: "text/plain",
  ogg: "audio/ogg",
  m4a: "audio/mp4",
  wav: "audio/wav",
  docx: `${OFFICE}.wordprocessingml.document`,
  xlsx: `${OFFICE}.spreadsheetml.sheet`,
  pptx: `${OFFICE}.presentationml.presentation`,
};
/** The children that are asked for a file whose owner was not named. */
const SEARCHED_CHILDREN = 10;

/** To send a file is to read it, so a chat that may not use `read` cannot get at the workspace this way. */
export function whyNoFiles(session: Session, from?: Route): string | undefined {
  const read = session.parts.tools.find(({ name }) => name === "read");
  if (!read || !policyOf(session, undefined, from)(read).allowed) return "The tool `read` is not allowed here.";
  if (needsApproval(session.config, session.state.agentId, "read")) return "The tool `read` needs approval here.";
  return undefined;
}

export function notSent(path: string, reason: string): string {
  return `The file ${JSON.stringify(nameOf(path) || path)} could not be sent. ${reason}`;
}

type Found = Awaited<ReturnType<typeof fetchFile>>;

function isRefusal(error: unknown): error is Refusal {
  return error instanceof Refusal && !isGone(error);
}

async function fetchFromFirst(session: Session, path: string, children: Child[]): Promise<Found | undefined> {
  for (const { spawn } of children) {
    try {
      return await fetchFile(session, path, spawn.sessionKey);
    } catch (error) {
      if (!isRefusal(error)) throw error;
    }
  }
  return undefined;
}

/** A child may have a workspace of its own. If its result named the file and the session has one too, the newer wins. */
async function findFile(session: Session, path: string): Promise<Found> {
  const children = listedChildren(session).slice(0, SEARCHED_CHILDREN);
  const naming = children.filter(({ spawn }) => findAnnounce(session, spawn.runId)?.result.includes(nameOf(path)));
  const named = await fetchFromFirst(session, path, naming);
  try {
    const own = await fetchFile(session, path);
    return named && named.modifiedAtMs > own.modifiedAtMs ? named : own;
  } catch (error) {
    const found = isRefusal(error) && (named ?? (await fetchFromFirst(session, path, children)));
    if (!found) throw error;
    return found;
  }
}

/** Finds the files, in the workspace or in a child's, and keeps a copy of each. The others get a sentence each. */
export async function keepFiles(
  session: Session,
  route: Route,
  paths: string[],
  owner?: string,
): Promise<{ files: KeptFile[]; problems: string[] }> {
  const [files, problems]: [KeptFile[], string[]] = [[], []];
  const maxBytes = largestFileBytes(session.config, route);
  for (const path of paths.slice(0, channelsLimits.chatAttachments)) {
    try {
      const { path: found, bytes } = await (owner ? fetchFile(session, path, owner) : findFile(session, path));
      if (bytes.length > maxBytes) throw tooLarge(maxBytes);
      const name = nameOf(found);
      const id = await requireFiles(session).store(session, { name, bytes });
      const mediaType = getMimeType(name, TYPES)?.split(";")[0] ?? "application/octet-stream";
      files.push({ id, name, mediaType, size: bytes.length });
    } catch (error) {
      if (!isRefusal(error)) throw error;
      problems.push(notSent(path, error.message));
    }
  }
  const further = paths.length - channelsLimits.chatAttachments;
  if (further > 0)
    problems.push(`A message has up to ${channelsLimits.chatAttachments} files. ${further} more were not sent.`);
  return { files, problems };
}
