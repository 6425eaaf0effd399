const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export const short = (number: number): string => compact.format(number).replace("K", "k");
export const whole = (number: number): string => number.toLocaleString("en");
export const counted = (count: number, noun: string): string => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** The facts that there are, on one line. */
export const joined = (...facts: (string | number | false | undefined)[]): string => facts.filter(Boolean).join(" · ");

export function dollars(usd: number | null | undefined): string {
  if (usd === undefined || usd === null) return "–";
  if (usd > 0 && usd < 0.001) return "<$0.001";
  const digits = usd > 0 && usd < 1 ? 3 : 2;
  return `$${usd.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits })}`;
}

export function bytes(count: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(count, 1)) / 3));
  return `${Number((count / 1000 ** power).toFixed(1))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

export function duration(ms: number): string {
  if (ms < 999.5) return `${Math.max(0, Math.round(ms))}ms`;
  if (ms < 9950) return `${Number((ms / 1000).toFixed(1))}s`;
  const seconds = Math.round(ms / 1000);
  const parts = [seconds / 86_400, (seconds / 3600) % 24, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const first = parts.findIndex(Boolean);
  return parts.flatMap((part, at) => (part > 0 && at < first + 2 ? part + "dhms".charAt(at) : [])).join(" ");
}

export const ago = (ms: number): string => (ms < 60_000 ? "now" : (duration(ms).split(" ")[0] ?? ""));

export function timeOfDay(atMs: number): string {
  const isToday = new Date(atMs).toDateString() === new Date().toDateString();
  return new Date(atMs).toLocaleString(undefined, { dateStyle: isToday ? undefined : "medium", timeStyle: "short" });
}

export const moment = (atMs: number): string =>
  new Date(atMs).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** The UTC day, that many days ago. */
export const dayOf = (back: number): string => new Date(Date.now() - back * 86_400_000).toISOString().slice(0, 10);

export interface Total {
  tokens: number;
  usd?: number;
}

export function totalOf(usages: { input: number; output: number; usd?: number | null }[]): Total {
  const prices = usages.flatMap(({ usd }) => usd ?? []);
  return {
    tokens: usages.reduce((sum, { input, output }) => sum + input + output, 0),
    usd: prices.length > 0 ? prices.reduce((sum, usd) => sum + usd) : undefined,
  };
}

/** A key as it is pasted: with the space, quotes or `Bearer` that stood around it. */
export const bare = (typed: string): string => typed.replace(/^[\s\p{Cf}"'“‘]*(Bearer\s+)?|[\s\p{Cf}"'”’]+$/giu, "");
