const REPLACEMENTS: [RegExp, string][] = [
  [/^import asyncio$/gm, "import time"],
  [/\basyncio\.sleep\b/g, "time.sleep"],
  [/\b(?:async|await) /g, ""],
  [/\bAsync(?=[A-Z])/g, ""],
  [/\bAwaitable, /g, ""],
  [/\bAwaitable\[(.+?)\]\]\)/g, "$1])"],
  [/\b__a(enter|exit|iter)__\b/g, "__$1__"],
  [/\.a(close|read|iter_sse)\(/g, ".$1("],
  [/ {2}# noqa: ASYNC\d+/g, ""],
];

/** The sync twin of one of the client's async modules. mypy, in `clients/python/check`, finds what the list misses. */
export function withoutAsync(source: string): string {
  return REPLACEMENTS.reduce((text, [pattern, replacement]) => text.replace(pattern, replacement), source);
}
