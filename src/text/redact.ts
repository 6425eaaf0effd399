const NAME = "(?:(?:api|access|private|secret|admin|master)[_-]?key|token|secret|passw(?:or)?d|passphrase)";

/** Keys that are known by their prefix. */
const PREFIXED = [
  /(?:sk|gsk|pplx|xai|tvly)[-_](?=[\w-]*[\dA-Z])[\w-]{16,}/,
  /(?:[rs]k_(?:live|test)|gh[pousr]|github_pat|npm|hf|whsec)_(?=\w*[\dA-Z])[\w+/=]{16,}/,
  /cv_[a-z0-9-]{1,64}_[\w-]{20,}/,
  /cvu_[a-z0-9-]{1,64}_[\w-]{20}[\w.-]*[\w-]/,
  /(?:xox[abeprs]|xapp|glpat)-[\w-]{10,}/,
  /(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
  /(?:AIza|ya29\.)[\w-]{20,}/,
  /eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/,
  /[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}/,
];

/**
 * The first group of each is the credential. Every unbounded repeat either ends its pattern, or can only start
 * where a word starts and stays within a few words, so no text makes them backtrack more than linearly.
 */
const PATTERNS = [
  /(-----BEGIN [A-Z ]{0,32}PRIVATE KEY[A-Z ]{0,8}-----[\s\S]*?(?:-----END [A-Z ]{1,48}-----|$))/dg,
  new RegExp(`(?<![\\w-])(${PREFIXED.map((it) => it.source).join("|")})`, "dg"),
  /(?<!\d)(\d{6,12}:[\w-]{30,})/dg,
  /:\/\/[^\s/:@]{0,256}:([^\s/@]{1,512})@/dg,
  /(?:hooks\.slack\.com\/services|discord(?:app)?\.com\/api\/webhooks)\/([\w/-]{16,})/dg,
  /[?&](?:key|sig|signature|auth)=([^\s&#"']{8,})/dgi,
  /\bauthorization["']?[ \t]{0,4}[:=][ \t]{0,4}["']?(?:bearer|basic|bot|token) ([\w.~+/=-]{6,})/dgi,
  /\bBearer ([\w.~+/=-]{16,})/dg,
  new RegExp(`${NAME}\\\\?["']?[ \\t]{0,4}[:=][ \\t]{0,4}\\\\?["']([^"'\\\\\\n]{4,1024})\\\\?["']`, "dgi"),
  new RegExp(`${NAME}(?:=|:[ \\t]{0,4}(?=\\S{8}))([^\\s"'\`,;&\\\\]{6,})`, "dgi"),
  new RegExp(`--${NAME} ((?=[^\\s\\d]{0,32}\\d)[^\\s"'\`]{6,})`, "dgi"),
];

/** A reference to a credential, or code that fetches one, rather than the credential. */
const NOT_A_VALUE = /^(?:\$[{(A-Z]|<|\[redacted\]|(?:process\.env|env|this|self|config)\.|[\w.]{1,64}[([])/;

type Span = [start: number, end: number];

/** Where text holds something that looks like a credential, in order and without overlaps. */
function findCredentials(text: string): Span[] {
  const found = PATTERNS.flatMap((pattern) => [...text.matchAll(pattern)])
    .filter((match) => !NOT_A_VALUE.test(match[1] ?? ""))
    .flatMap((match) => match.indices?.slice(1, 2).filter((span) => span !== undefined) ?? [])
    .sort((a, b) => a[0] - b[0]);
  const merged: Span[] = [];
  for (const [start, end] of found) {
    const last = merged.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else merged.push([start, end]);
  }
  return merged;
}

export function replaceCredentials(text: string, replace: (credential: string) => string): string {
  let result = "";
  let at = 0;
  for (const [start, end] of findCredentials(text)) {
    result += text.slice(at, start) + replace(text.slice(start, end));
    at = end;
  }
  return result + text.slice(at);
}

export function redactCredentials(text: string): { text: string; redacted: boolean } {
  const result = replaceCredentials(text, () => "[redacted]");
  return { text: result, redacted: result !== text };
}
