import { limits } from "../limits/index.ts";
import { adviseOn } from "./advice.ts";
import { extractCredentials } from "./credentials.ts";
import {
  checkSize,
  entriesOf,
  formatPath,
  invalidConfig,
  isTable,
  type Path,
  parseDocument,
  type Remark,
  type Table,
} from "./document.ts";
import { fitToSchema } from "./fit.ts";
import { explainIssues } from "./issues.ts";
import { closeLostLimits } from "./lost-limits.ts";
import { newKeysOf, pathsOf, without } from "./new-keys.ts";
import type { ConfigPart } from "./part.ts";
import { schemaWith } from "./part.ts";
import { inlineSecretRefs, referencedNames } from "./references.ts";
import { findRepeatedKeys } from "./repeats.ts";
import { execProblems } from "./restrictions.ts";
import { mergeRoster } from "./roster.ts";
import type { Config } from "./schema.ts";
import { dropBadTimeZone } from "./time-zone.ts";
import { judgeUnused } from "./unused.ts";

export interface ConfigWarning {
  path: string;
  message: string;
}

export interface LoadedConfig {
  config: Config;
  /** The file as data, with `${NAME}` for each credential. It is safe to store and give back, and loads the same. */
  document: Table;
  warnings: ConfigWarning[];
  /** The credentials that were written into the file, by the names that `document` has for them. */
  secrets: Record<string, string>;
  /** Every secret that `config` refers to. */
  secretNames: string[];
}

/** Reads a config file, Covey's or OpenClaw's. Throws a `Refusal` that lists what is wrong with it. */
export function loadConfig(text: string, parts: readonly ConfigPart[]): LoadedConfig {
  const written = parseDocument(text);
  if (!isTable(written)) throw invalidConfig([{ path: [], message: "must be an object: { … }." }]);
  const faults = [...findIncludes(written, []), ...parts.flatMap((part) => part.refuse?.(written) ?? [])];
  if (faults.length) throw invalidConfig(faults);
  const { document, secrets } = extractCredentials(written);
  checkSize(JSON.stringify(document));
  const { config, warnings } = readSettings(document, parts);
  return {
    config,
    document,
    warnings: listWarnings([...findRepeatedKeys(text), ...warnings]),
    secrets,
    secretNames: referencedNames(config),
  };
}

interface Settings {
  config: Config;
  warnings: Remark[];
}

/** A new key with a wrong value is left out: see `new-keys.ts`. */
function readSettings(document: Table, parts: readonly ConfigPart[]): Settings {
  const whole = trySettings(document, parts);
  if ("config" in whole) return { ...whole, warnings: [...closeLostLimits(document, whole.config), ...whole.warnings] };
  const newPaths = newKeysOf(parts).flatMap((key) => pathsOf(document, key));
  const faults = whole.problems.flatMap((problem) => {
    const key = newPaths.find((path) => path.every((step, index) => step === problem.path[index]));
    return key ? { ...problem, key } : [];
  });
  const wrongPaths = [...new Set(faults.map(({ key }) => key))];
  const rest = faults.length > 0 ? trySettings(wrongPaths.reduce(without, document) as Table, parts) : whole;
  if (!("config" in rest)) throw invalidConfig(whole.problems);
  const closed = closeLostLimits(document, rest.config);
  const isClosed = (key: Path): boolean => closed.some(({ path }) => path[0] === key[0]);
  const ignored = faults.map(({ path, message, key }) => ({
    path,
    message: isClosed(key) ? message : `${message.replace(/\.?$/, ".")} So ${formatPath(key)} is ignored.`,
  }));
  return { config: rest.config, warnings: [...closed, ...ignored, ...rest.warnings] };
}

function trySettings(document: Table, parts: readonly ConfigPart[]): Settings | { problems: Remark[] } {
  const refWarnings: Remark[] = [];
  const { input, asWritten } = mergeRoster(inlineSecretRefs(document, refWarnings) as Table);
  const rewrite = (remarks: Remark[]) => remarks.map((it) => ({ ...it, path: asWritten(it.path) }));
  const translated = [...dropBadTimeZone(input), ...parts.flatMap((part) => part.translate?.(input) ?? [])];
  const configSchema = schemaWith(parts);
  const fitted = fitToSchema(configSchema, input);
  const { warnings, problems } = judgeUnused(fitted);
  const { data, error } = configSchema.safeParse(fitted.value);
  const config = data as Config | undefined;
  if (config) problems.push(...execProblems(config));
  if (!config || problems.length)
    return { problems: rewrite([...explainIssues(error?.issues ?? [], fitted), ...problems]) };
  const advice = [...adviseOn(config), ...parts.flatMap((part) => part.advise?.(config) ?? [])];
  return { config, warnings: [...refWarnings, ...rewrite([...translated, ...warnings, ...advice])] };
}

function findIncludes(value: unknown, path: Path): Remark[] {
  const message = "names another file, which the service cannot read. covey migrate joins the files.";
  return entriesOf(value).flatMap(([key, item]) =>
    key === "$include" ? { path: [...path, key], message } : findIncludes(item, [...path, key]),
  );
}

function listWarnings(remarks: Remark[]): ConfigWarning[] {
  const listed = remarks
    .slice(0, limits.configWarnings)
    .map(({ path, message }) => ({ path: formatPath(path), message }));
  const more = remarks.length - listed.length;
  return more ? [...listed, { path: "", message: `There are ${more} more warnings.` }] : listed;
}
