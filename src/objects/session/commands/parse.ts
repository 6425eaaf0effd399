export interface ParsedCommand {
  /** In lower case, without the slash or `@botname`. */
  name: string;
  /** What follows, trimmed, and otherwise as typed. */
  rest: string;
}

/** Reads `/name rest` as people type it. A path such as `/etc/hosts` is not a command. */
export function parseCommand(text: string): ParsedCommand | undefined {
  const typed = text.trim();
  const [head, name] = /^\/([a-z][a-z0-9_-]{0,31})(?:@\w{1,64})?(?::|(?=\s|$))/i.exec(typed) ?? [];
  return head && name ? { name: name.toLowerCase(), rest: typed.slice(head.length).trim() } : undefined;
}

/** The first word, and the rest as typed. */
export function firstWord(text: string): [word: string, rest: string] {
  const typed = text.trim();
  const end = typed.search(/\s/);
  return end === -1 ? [typed, ""] : [typed.slice(0, end), typed.slice(end).trim()];
}
