import { existsSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { z } from "zod";
import { localText, type ProgramConfig, programsSchema, readPrograms } from "../../../cli/programs/config.ts";
import { parseDocument, valueAt } from "../../../config/document.ts";
import { messageOf } from "../../../refusal.ts";

export const MAX_SESSIONS = 16;
const TOKEN_CHARS = 16;
const EXAMPLE = '{ harnesses: { gemini: { command: "gemini", args: ["--acp"], cwd: "~/project" } } }';

export const bridgeSchema = z.strictObject({
  token: localText
    .optional()
    .describe(`At least ${TOKEN_CHARS} characters. The default is the variable \`COVEY_BRIDGE_TOKEN\`.`),
  maxSessions: z.int().min(1).default(MAX_SESSIONS).describe("Harnesses that run at once. Further runs wait."),
  harnesses: programsSchema,
});

export interface BridgeConfig {
  token: string;
  maxSessions: number;
  harnesses: Map<string, ProgramConfig>;
}

export function readHarnesses(list: unknown, folder: string): Map<string, ProgramConfig> {
  const harnesses = new Map<string, ProgramConfig>();
  for (const [name, harness] of readPrograms(list, folder)) {
    if (!/^[a-z0-9][a-z0-9_-]*$/i.test(name)) throw new Error(`The name "${name}" may have only a-z, 0-9, _ and -.`);
    if (harnesses.has(name.toLowerCase())) throw new Error(`It names "${name}" twice. Letter case does not count.`);
    harnesses.set(name.toLowerCase(), harness);
  }
  return harnesses;
}

function read(path: string): BridgeConfig {
  if (!existsSync(path)) throw new Error(`There is no such file. Write one like this:\n${EXAMPLE}`);
  const document = parseDocument(readFileSync(path, "utf8"));
  const { data, error } = bridgeSchema.safeParse(document);
  if (!data) throw new Error(z.prettifyError(error));
  const token = (data.token ?? process.env.COVEY_BRIDGE_TOKEN ?? "").trim();
  if (token.length < TOKEN_CHARS) {
    throw new Error(
      `The bridge needs a token of at least ${TOKEN_CHARS} characters, as \`token\` or in COVEY_BRIDGE_TOKEN. To make one: openssl rand -hex 24`,
    );
  }
  const harnesses = readHarnesses(valueAt(document, ["harnesses"]), dirname(path));
  if (harnesses.size === 0) throw new Error(`It names no harness. For example:\n${EXAMPLE}`);
  return { token, maxSessions: data.maxSessions, harnesses };
}

export function readBridgeConfig(path: string): BridgeConfig {
  try {
    return read(path);
  } catch (error) {
    throw new Error(`${path}: ${messageOf(error)}`);
  }
}
