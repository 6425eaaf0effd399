import { entriesOf, isTable, mapValues, type Path, type Remark, type Table, valueAt } from "./document.ts";
import { SECRET_REFERENCE } from "./secrets.ts";

/** OpenClaw's way to say where a credential is kept. */
export interface SecretRef {
  source: "env" | "file" | "exec" | "store";
  provider?: string;
  id: string;
}

const NAME_CHARS = 60;

export function isSecretRef(value: unknown): value is SecretRef {
  if (!isTable(value) || typeof value.id !== "string") return false;
  const known = Object.keys(value).every((key) => ["source", "provider", "id"].includes(key));
  return known && ["env", "file", "exec", "store"].some((it) => it === value.source);
}

export function isSecretName(name: string): boolean {
  return /^[A-Za-z_]\w*$/.test(name);
}

export function wordsOf(key: string): string[] {
  const spaced = key.replace(/([a-z\d])([A-Z])/g, "$1 $2");
  return spaced.toLowerCase().match(/[a-z\d]+/g) ?? [];
}

/** A secret's name that tells where it is used. An item of a list goes by its id, so reordering renames nothing. */
export function secretNameFor(document: Table, path: Path): string {
  const steps = path.map((key, index) => {
    const id = typeof key === "number" ? valueAt(document, [...path.slice(0, index + 1), "id"]) : undefined;
    return typeof id === "string" ? id.slice(-NAME_CHARS) : String(key).slice(-NAME_CHARS);
  });
  return steps
    .flatMap(wordsOf)
    .join("_")
    .toUpperCase()
    .slice(-NAME_CHARS)
    .replace(/^(?![A-Z_])/, "_");
}

/** The names of all secrets that a value refers to. */
export function referencedNames(value: unknown): string[] {
  if (isSecretRef(value)) return [nameOfRef(value)];
  if (typeof value !== "string") return [...new Set(entriesOf(value).flatMap(([, item]) => referencedNames(item)))];
  return [...value.matchAll(SECRET_REFERENCE)].flatMap(([, escaped, name = ""]) => (escaped ? [] : name));
}

function namesVariable(ref: SecretRef): boolean {
  return (ref.source === "env" || ref.source === "store") && isSecretName(ref.id);
}

/** The secret that stands in for a SecretRef. */
export function nameOfRef(ref: SecretRef): string {
  const place = typeof ref.provider === "string" ? ref.provider : ref.source;
  return namesVariable(ref) ? ref.id : secretNameFor({}, [place, ref.id]);
}

/** Writes each SecretRef as `${NAME}`. */
export function inlineSecretRefs(value: unknown, warnings: Remark[], path: Path = []): unknown {
  if (!isSecretRef(value)) return mapValues(value, (item, key) => inlineSecretRefs(item, warnings, [...path, key]));
  const name = nameOfRef(value);
  if (!namesVariable(value)) {
    const message = `Covey cannot read a secret from the source "${value.source}", and uses the secret ${name} instead.`;
    warnings.push({ path, message });
  }
  return `\${${name}}`;
}
