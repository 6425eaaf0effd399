import { execFileSync } from "node:child_process";
import { entriesOf, isTable, type Table, valueAt } from "../../config/document.ts";
import { isSecretRef, type SecretRef } from "../../config/references.ts";
import { limits } from "../../limits/index.ts";
import type { Row } from "./database.ts";
import { locate, readText } from "./files.ts";

export interface RefContext {
  folder: string;
  document: Table;
  variables: Record<string, string | undefined>;
  /** Whether the programs that the config names as secret providers may be run. */
  runExec: boolean;
  /** The entries of OpenClaw's own secret store. */
  store: Row[] | undefined;
}

export function findSecretRefs(value: unknown): SecretRef[] {
  return isSecretRef(value) ? [value] : entriesOf(value).flatMap(([, item]) => findSecretRefs(item));
}

/** A SecretRef's value. What it throws never quotes a file or a program, for that may be the secret. */
export function resolveSecretRef(ref: SecretRef, context: RefContext): string {
  if (ref.source === "store") {
    const stored = context.store?.find(({ name }) => name === ref.id)?.value;
    if (!stored) throw new Error("It is not in OpenClaw's secret store.");
    return stored;
  }
  const name = ref.provider ?? String(valueAt(context.document, ["secrets", "defaults", ref.source]) ?? "default");
  const provider = valueAt(context.document, ["secrets", "providers", name]);
  if (!isTable(provider)) throw new Error(`The config has no secrets.providers.${name}.`);
  const value =
    ref.source === "file" ? fromFile(ref.id, provider, context) : fromProgram(ref.id, name, provider, context);
  if (typeof value !== "string" || !value) throw new Error(`The secret provider ${name} has nothing under ${ref.id}.`);
  return value;
}

function fromFile(pointer: string, provider: Table, { folder }: RefContext): unknown {
  const file = locate(folder, String(provider.path));
  const text = readText(file);
  if (provider.mode === "singleValue") return text.replace(/\r?\n$/, "");
  const path = pointer
    .split("/")
    .slice(1)
    .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  return valueAt(parseQuietly(text, file), path);
}

function fromProgram(id: string, name: string, provider: Table, { runExec, variables }: RefContext): unknown {
  const { command, args, passEnv, env, jsonOnly } = provider;
  if (typeof command !== "string") throw new Error(`The secret provider ${name} is a plugin, which Covey cannot run.`);
  if (!runExec) throw new Error(`It comes from the program ${command}, which is run only with --run-exec.`);
  const passed = entriesOf(passEnv).map(([, variable]) => [variable, variables[String(variable)]]);
  const argv = entriesOf(args).map(([, arg]) => String(arg));
  let output: string;
  try {
    output = execFileSync(command, argv, {
      input: JSON.stringify({ protocolVersion: 1, provider: name, ids: [id] }),
      env: Object.fromEntries([...passed, ...entriesOf(env)]),
      timeout: limits.secretProgramTimeoutMs,
      encoding: "utf8",
      stdio: "pipe",
    }).trim();
  } catch (error) {
    const { code, status } = error as { code?: string; status?: number };
    throw new Error(`The program ${command} failed (${code ?? `exit code ${status}`}).`);
  }
  if (jsonOnly === false && !output.includes('"protocolVersion"')) return output;
  return valueAt(parseQuietly(output, `The output of ${command}`), ["values", id]);
}

export function parseQuietly(text: string, what: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(`${what} is not JSON.`);
  }
}
