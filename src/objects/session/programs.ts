import { defineCall } from "../../actor/handlers.ts";
import type { Session } from "./session.ts";

/** A program that a runner offers from a list on its own machine. */
export interface ProgramAddress {
  runner: string;
  /** The list, as the runner's config names it: `mcpServers` or `harnesses`. */
  kind: string;
  name: string;
  parameters?: Record<string, string>;
}

/** Starts the program. It answers as a server does to a WebSocket upgrade, and each frame is one JSON-RPC message. */
export type DialProgram = (session: Session, program: ProgramAddress) => Promise<Response>;

export async function dialProgram(session: Session, program: ProgramAddress): Promise<Response> {
  if (!session.parts.dialProgram) throw new Error("A runner needs the extension covey/extensions/runners.");
  return session.parts.dialProgram(session, program);
}

/** Asks at `runnerAddress` which of these programs its commands find. Nothing, if that runner has never said. */
export const findPrograms = defineCall<string[], { platform: string; found: string[] } | undefined>("runner.programs");
