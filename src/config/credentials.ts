import { replaceCredentials } from "../text/redact.ts";
import { mapValues, type Path, type Table, valueAt } from "./document.ts";
import { isSecretName, isSecretRef, referencedNames, secretNameFor, wordsOf } from "./references.ts";

const CREDENTIAL_KEY =
  /(?:token|secret|passw(?:or)?d|passphrase|credential|apikey|\bkey|\bpass|\bpat|\bjwt|\bcred|cookie|authorization|service account|auth tag|identity data)s?$/;
const NOT_A_CREDENTIAL = /(?:session|main|public|cache|idempotency|host) keys?$/;
const HARMLESS_HEADER = /^(?:accept.*|content-type|user-agent|origin|(?:http-)?referer|x-title|.*-(?:version|beta))$/i;

/** Splits a value so that every second piece is a `${NAME}`. */
const REFERENCE = /((?<!\$)\$\{[A-Za-z_]\w*\})/;
const SCHEME = /^(?:(?:Bearer|Basic|Bot|Token) )?/i;

/** Moves every credential out of a config, whether or not Covey uses its key, and leaves `${NAME}` in its place. */
export function extractCredentials(written: Table): { document: Table; secrets: Record<string, string> } {
  const referenced = new Set(referencedNames(written));
  const secrets = new Map<string, string>();
  const uses = new Map<string, number>();

  function store(name: string, value: string): string {
    secrets.set(name, value.replace(/\$(\$\{[A-Za-z_]\w*\})/g, "$1"));
    return `\${${name}}`;
  }

  function storeByPath(path: Path, value: string): string {
    const base = secretNameFor(written, path);
    for (let count = (uses.get(base) ?? 0) + 1; ; count++) {
      uses.set(base, count);
      const name = count === 1 ? base : `${base}_${count}`;
      if (!referenced.has(name) && !secrets.has(name)) return store(name, value);
    }
  }

  function visitText(text: string, path: Path): string {
    const isCredential = holdsCredential(written, path, text);
    const variable = variableName(path);
    if (isCredential && /^\$[A-Z][A-Z\d_]*$/.test(text)) return `\${${text.slice(1)}}`;
    if (variable && text && !REFERENCE.test(text) && !secrets.has(variable)) {
      const isNeeded = isCredential || referenced.has(variable) || replaceCredentials(text, () => "") !== text;
      if (isNeeded) return store(variable, text);
    }
    const hide = (literal: string) => {
      // A reference directly after a `$` would be read as escaped, so that text goes into the secret whole.
      const followsDollar = literal.includes("$") && replaceCredentials(literal, () => "\0").includes("$\0");
      if (!isCredential && !followsDollar)
        return replaceCredentials(literal, (credential) => storeByPath(path, credential));
      const scheme = SCHEME.exec(literal)?.[0] ?? "";
      const value = literal.slice(scheme.length);
      return /^[\s:]*$/.test(value) ? literal : scheme + storeByPath(path, value);
    };
    return text
      .split(REFERENCE)
      .map((piece, index) => (index % 2 ? piece : hide(piece)))
      .join("");
  }

  function visit(value: unknown, path: Path): unknown {
    if (typeof value === "string") return visitText(value, path);
    // Plurals count things: `maxTokens`.
    const isPin = Number.isInteger(value) && /[^s]$/i.test(String(path.at(-1))) && isCredentialKey(String(path.at(-1)));
    if (isPin) return storeByPath(path, String(value));
    return isSecretRef(value) ? value : mapValues(value, (item, key) => visit(item, [...path, key]));
  }

  return { document: visit(written, []) as Table, secrets: Object.fromEntries(secrets) };
}

function isCredentialKey(key: string): boolean {
  const words = wordsOf(key).join(" ");
  return CREDENTIAL_KEY.test(words) && !NOT_A_CREDENTIAL.test(words);
}

/** Whether the place of a value says that all of it is a credential. */
function holdsCredential(document: Table, path: Path, text: string): boolean {
  // A tool's JSON Schema may well describe a field named `headers` or `token`.
  if (path[0] === "tools" && path[1] === "http" && path[3] === "parameters") return false;
  const [key = "", parent = ""] = path.filter((step) => typeof step === "string").reverse();
  if (isCredentialKey(key) || (parent === "auth" && key === "value")) return true;
  if (/headers$/i.test(parent)) return !HARMLESS_HEADER.test(key);
  if (parent === "env" || parent === "vars") return /^(?=.*\d)(?=.*[a-z])[\w+=-]{20,}$/i.test(text.slice(0, 256));
  const index = path.at(-1);
  const flag = typeof index === "number" ? valueAt(document, [...path.slice(0, -1), index - 1]) : undefined;
  return typeof flag === "string" && /^--[\w-]{1,64}$/.test(flag) && isCredentialKey(flag);
}

/** The file's own `env` block defines secrets by name. */
function variableName(path: Path): string | undefined {
  const name = String(path.at(-1));
  const isVariable = path[0] === "env" && path.length === (path[1] === "vars" ? 3 : 2);
  return isVariable && isSecretName(name) ? name : undefined;
}
