/** The most that every provider takes for a tool's name. */
const NAME_CHARS = 64;
const PREFIX_CHARS = 30;

function safe(name: string): string {
  return name.replace(/[^\w-]/g, "-");
}

/** `<server>__<tool>`, in the characters that providers allow, and unlike any name in `taken`. */
export function toolName(server: string, tool: string, taken: ReadonlySet<string>): string {
  const prefix = (/^[a-z]/i.test(server) ? safe(server) : `mcp-${safe(server)}`).slice(0, PREFIX_CHARS);
  for (let count = 1; ; count++) {
    const suffix = count === 1 ? "" : `-${count}`;
    const name = `${prefix}__${safe(tool)}`.slice(0, NAME_CHARS - suffix.length) + suffix;
    if (!taken.has(name.toLowerCase())) return name;
  }
}
