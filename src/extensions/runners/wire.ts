// What a runner and the service say to each other. Each side numbers what it sends, and keeps it until the other has
// acknowledged it, so an exchange may be lost or repeated. The WebSocket only says that it is time for one.
import { z } from "zod";
import { runnerLimits } from "./limits.ts";

/** The orders, and the reports, of one exchange. Each may be large. */
export const EXCHANGE_ITEMS = 4;

export interface Command {
  script: string;
  /** Relative to the workspace. */
  workdir: string;
  env: Record<string, string>;
  /** Variables from the config, with `${NAME}` for each secret, so that none is stored. The hub adds them to `env`. */
  configuredEnv?: Record<string, string>;
  timeoutMs: number;
  /** Whether `process` may write to it. Otherwise its input is empty. */
  takesInput: boolean;
  pty: boolean;
  allowedHosts: string[];
  allowPrivate: boolean;
}

/** Asks for a report after `waitMs`, or at the command's end if that comes first. */
export interface Question {
  number: number;
  waitMs: number;
  input?: string;
  eof?: boolean;
}

/** `id` is the command's. `workspace` names the runner's copy of the files. */
export type Order = { id: string } & (
  | { type: "start"; command: Command; workspace: string }
  | { type: "ask"; question: Question }
  /** With `removes`, it is for no command, and names a copy. A runner of an earlier release ignores that. */
  | { type: "stop"; removes?: string }
);

const endingSchema = z.object({
  /** `lost` is the service's verdict: the command may have run, and may still be running. */
  reason: z.enum(["exited", "stopped", "timeout", "failed", "lost"]),
  exitCode: z.int().optional(),
  message: z.string().max(4000).optional(),
});
export type Ending = z.infer<typeof endingSchema>;

/** What a command has printed since its last report. */
const reportSchema = z.object({
  id: z.string().max(100),
  stdout: z.string().max(runnerLimits.runnerOutputChars),
  stderr: z.string().max(runnerLimits.runnerOutputChars),
  /** The runner's own words, on files that stayed behind or hosts that it refused. */
  notes: z.array(z.string().max(4000)).max(20),
  /** The number of the question that it answers. */
  answers: z.int().optional(),
  ending: endingSchema.optional(),
});
export type Report = z.infer<typeof reportSchema>;

/** New with each start of a runner's process, since a command does not outlive that. */
export const instanceSchema = z.string().min(1).max(100);

export const PROGRAM_NAME = /^[\w.+-]{1,64}$/;

/** What a command finds on a runner. */
const machineSchema = z.object({
  platform: z.string().max(20),
  programs: z.array(z.string().regex(PROGRAM_NAME)).max(runnerLimits.runnerPrograms),
});
export type Machine = z.infer<typeof machineSchema>;

export const exchangeSchema = z.object({
  instance: instanceSchema,
  /** Sent after each connection, and when it has changed. */
  machine: machineSchema.optional(),
  lastOrder: z.int().min(0),
  running: z.array(z.string().max(100)).max(2 * runnerLimits.runnerCommands),
  reports: z.array(reportSchema.extend({ seq: z.int() })).max(EXCHANGE_ITEMS),
});
export type ExchangeRequest = z.infer<typeof exchangeSchema>;

export interface ExchangeAnswer {
  orders: (Order & { seq: number })[];
  /** Those of `running` that the service has given up. */
  abandoned: string[];
}

/** What the service sends over the WebSocket. */
export type Signal =
  { type: "exchange" } | { type: "dial"; id: string; kind: string; name: string; parameters: Record<string, string> };

/** The runner's first frame on a program's own WebSocket. 101 says that the program has been started. */
export const dialAnswerSchema = z.object({
  status: z.literal(101).or(z.int().min(400).max(599)),
  message: z.string().max(4000).default(""),
});

/** Close codes after which a runner must not connect again. */
export const CLOSED = { revoked: 4401, replaced: 4409, deleted: 4410 } as const;
