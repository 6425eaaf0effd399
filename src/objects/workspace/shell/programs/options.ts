import { Failure, Unsupported } from "./errors.ts";

/**
 * A command line, read as GNU tools read theirs. `known` lists each option under all its names, as in
 * `"q/quiet n/lines: color?"`, where `:` marks a value and `?` an attached one. Any other option is not supported.
 */
export class Options {
  readonly operands: string[] = [];
  /** In their order, each under its first name. */
  readonly given: [name: string, value: string][] = [];

  constructor(args: string[], known: string, { stopsAtOperand = false } = {}) {
    const rest = args.toReversed();
    const take = (name: string, attached: string | undefined): boolean => {
      const entry = known.split(" ").find((it) => it.replace(/[:?]$/, "").split("/").includes(name));
      const written = `${name.length > 1 ? "--" : "-"}${name}`;
      if (!entry) throw new Unsupported(`the option ${written}`);
      const hasValue = /[:?]$/.test(entry);
      const value = hasValue ? (attached ?? (entry.endsWith(":") ? rest.pop() : "")) : "";
      if (value === undefined) throw new Failure(`option ${written} requires an argument`, 2);
      this.given.push([entry.split(/[/:?]/)[0] as string, value]);
      return hasValue;
    };
    let hasEnded = false;
    for (let arg = rest.pop(); arg !== undefined; arg = rest.pop()) {
      const [, long, value] = /^--([^=]+)(?:=(.*))?$/s.exec(arg) ?? [];
      if (hasEnded || !/^-./s.test(arg)) {
        this.operands.push(arg);
        hasEnded ||= stopsAtOperand;
      } else if (arg === "--") hasEnded = true;
      else if (long) take(long, value);
      else for (let at = 1; at < arg.length && !take(arg.charAt(at), arg.slice(at + 1) || undefined); ) at++;
    }
  }

  has(...names: string[]): boolean {
    return this.given.some(([name]) => names.includes(name));
  }

  all(name: string): string[] {
    return this.given.filter((it) => it[0] === name).map((it) => it[1]);
  }

  get(name: string): string | undefined {
    return this.all(name).at(-1);
  }

  count(name: string): number | undefined {
    const value = this.get(name);
    return value === undefined ? undefined : countOf(value);
  }
}

export function countOf(written: string): number {
  const [, digits, unit = ""] = /^\s*(\d+)([kKM]?)$/.exec(written) ?? [];
  if (digits === undefined) throw new Unsupported(`the number '${written}'`);
  return Number(digits) * 1024 ** ["", "K", "M"].indexOf(unit.toUpperCase());
}
