import type { Client } from "./client.ts";

export interface Option {
  type: "string" | "boolean";
  /** Its line in `--help`. */
  description?: string;
  short?: string;
  multiple?: boolean;
  default?: string | boolean;
}

export type Options = Record<string, Option>;

type Value<O extends Option> = O["type"] extends "boolean" ? boolean : O["multiple"] extends true ? string[] : string;

type Flags<Os extends Options> = {
  [Name in keyof Os]: Os[Name] extends { default: unknown } ? Value<Os[Name]> : Value<Os[Name]> | undefined;
};

export const COMMON_OPTIONS = {
  url: { type: "string", description: "The service (or COVEY_URL); by default the running `covey dev`" },
  key: { type: "string", description: "The key (or COVEY_KEY; the operator's is COVEY_ADMIN_KEY)" },
  tenant: { type: "string", description: "Act for this tenant, with the operator's key" },
  state: {
    type: "string",
    description: "The state folder of `covey dev` or `covey serve` (or COVEY_STATE; default .covey)",
  },
  json: { type: "boolean", description: "Print data as JSON" },
  help: { type: "boolean", short: "h", description: "Show this help" },
} as const satisfies Options;

export type CommonFlags = Flags<typeof COMMON_OPTIONS>;

export interface Context<Os extends Options = Record<never, Option>> {
  /** What follows the command's name, without the options. */
  args: string[];
  flags: Flags<Os> & CommonFlags;
  /** The tenant's API. */
  client(): Client;
  /** The operator's API. */
  admin(): Client;
  /** Prints `data` as JSON under `--json`, and `text` otherwise. */
  print(data: unknown, text: string): void;
}

/** The default export of a file in `commands/`. The file's name is the command's. */
export interface Command<Os extends Options = Options> {
  summary: string;
  /** One line for each form, such as `covey keys revoke <id>`. */
  usage: string;
  options?: Os;
  /** How many words may follow the command's name. Absent where `run` checks them itself. */
  mostArgs?: number;
  /** Gives the exit code, or nothing for 0. A thrown error is printed, and exits with 1. */
  run(context: Context<Os>): Promise<number | undefined> | Promise<void>;
}

/** Types the command's `flags` from its `options`. */
export function defineCommand<const Os extends Options = Record<never, Option>>(command: Command<Os>): Command<Os> {
  return command;
}

/** The command line itself is wrong: the usage is shown, and the exit code is 2. */
export class UsageError extends Error {}

export function required(value: string | undefined, what: string): string {
  if (!value) throw new UsageError(`Missing ${what}.`);
  return value;
}

export function wholeNumber(text: string, option: string, least: number, most: number): number {
  const value = /^\d+$/.test(text) ? Number(text) : Number.NaN;
  if (value >= least && value <= most) return value;
  throw new UsageError(`${option} takes a whole number from ${least} to ${most}, not "${text}".`);
}

/** One form of a command, such as `covey keys revoke`. It gets the words that follow its name. */
export type Action<Os extends Options = Record<never, never>> = (
  context: Context<Os>,
  ...words: (string | undefined)[]
) => Promise<number | undefined> | Promise<void>;

/** Gives a command's `run`, which picks the action by the first word and refuses words that it has no parameter for. */
export function runAction<Os extends Options>(actions: Record<string, Action<Os>>) {
  return async (context: Context<Os>): Promise<number | undefined> => {
    const [name, ...words] = context.args;
    const action = name !== undefined && Object.hasOwn(actions, name) ? actions[name] : undefined;
    if (!action) throw new UsageError(`Say what to do: ${Object.keys(actions).join(", ")}.`);
    // The words are not repeated, since one of them may be a secret.
    if (words.length >= action.length) throw new UsageError(`Too many arguments for "${name}".`);
    return (await action(context, ...words)) ?? undefined;
  };
}
