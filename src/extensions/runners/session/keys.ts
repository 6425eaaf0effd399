const NAMED = new Map(
  Object.entries({
    enter: "\r",
    return: "\r",
    tab: "\t",
    escape: "\x1b",
    esc: "\x1b",
    space: " ",
    backspace: "\x7f",
    bspace: "\x7f",
    up: "\x1b[A",
    down: "\x1b[B",
    right: "\x1b[C",
    left: "\x1b[D",
    home: "\x1b[H",
    end: "\x1b[F",
    delete: "\x1b[3~",
    pageup: "\x1b[5~",
    pagedown: "\x1b[6~",
  }),
);

/** What a terminal sends for a key as tmux names it, such as `Enter`, `C-c` or `M-x`. Any other word is typed. */
export function bytesOfKey(key: string): string {
  const control = /^(?:C-|\^)([a-z[\\\]_@])$/i.exec(key)?.[1];
  if (control) return String.fromCharCode(control.charCodeAt(0) & 0x1f);
  if (/^M-.$/i.test(key)) return `\x1b${key.slice(2)}`;
  return NAMED.get(key.toLowerCase()) ?? key;
}
