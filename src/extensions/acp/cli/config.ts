import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import { z } from "zod";
import { parseDocument } from "../../../config/document.ts";
import { SECRET_REFERENCE } from "../../../config/secrets.ts";
import { messageOf } from "../../../refusal.ts";

const TOKEN_CHARS = 16;
const EXAMPLE = '{ harnesses: { gemini: { command: "gemini", args: ["--acp"], cwd: "~/project" } } }';

const text = z.string().transform((value, context) =>
  value.replace(SECRET_REFERENCE, (reference, escaped: string, name: string) => {
    if (escaped) return reference.slice(1);
    if (process.env[name] === undefined) context.addIssue(`The variable ${name} is not set`);
    return process.env[name] ?? "";
  }),
);

const schema = z.strictObject({
  token: text.optional(),
  maxSessions: z.int().min(1).default(16),
  harnesses: z.record(
    z.string(),
    z.strictObject({
      command: text.refine((command) => command !== "", "It is empty"),
      args: z.array(text).default([]),
      cwd: text.default("."),
      env: z.record(z.string(), text).default({}),
    }),
  ),
});

export type HarnessConfig = z.infer<typeof schema>["harnesses"][string];

export interface BridgeConfig {
  token: string;
  maxSessions: number;
  harnesses: Map<string, HarnessConfig>;
}

export function withHome(path: string): string {
  return path.replace(/^~(?=$|\/)/, homedir);
}

export function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

function read(path: string): BridgeConfig {
  if (!existsSync(path)) throw new Error(`There is no such file. Write one like this:\n${EXAMPLE}`);
  const { data, error } = schema.safeParse(parseDocument(readFileSync(path, "utf8")));
  if (!data) throw new Error(z.prettifyError(error));
  const token = (data.token ?? process.env.COVEY_BRIDGE_TOKEN ?? "").trim();
  if (token.length < TOKEN_CHARS) {
    throw new Error(
      `The bridge needs a token of at least ${TOKEN_CHARS} characters, as \`token\` or in COVEY_BRIDGE_TOKEN. To make one: openssl rand -hex 24`,
    );
  }
  const harnesses = new Map<string, HarnessConfig>();
  for (const [name, harness] of Object.entries(data.harnesses)) {
    if (!/^[a-z0-9][a-z0-9_-]*$/i.test(name)) throw new Error(`The name "${name}" may have only a-z, 0-9, _ and -.`);
    if (harnesses.has(name.toLowerCase())) throw new Error(`It names "${name}" twice. Letter case does not count.`);
    const cwd = resolve(dirname(path), withHome(harness.cwd));
    if (!isFolder(cwd)) throw new Error(`The cwd of ${name}, ${cwd}, is no folder.`);
    harnesses.set(name.toLowerCase(), { ...harness, command: withHome(harness.command), cwd: realpathSync(cwd) });
  }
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
