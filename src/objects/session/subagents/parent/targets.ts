export interface Candidate {
  spawn: { runId: string; sessionKey: string; label?: string; taskName?: string; createdAt: number };
}

/** Finds the child that `typed` means among the listed ones, or says why it cannot. `orderOf` rises with each spawn. */
export function matchTarget<C extends Candidate>(
  listed: readonly C[],
  typed: string,
  orderOf = (child: C): number => child.spawn.createdAt,
): C | { error: string } {
  const target = typed.trim().toLowerCase();
  const number = /^#?(\d{1,4})$/.exec(target)?.[1];
  const numbered = number === undefined ? undefined : listed[Number(number) - 1];
  if (numbered) return numbered;
  if (target === "last" && listed.length > 0) {
    return listed.reduce((last, child) => (orderOf(child) >= orderOf(last) ? child : last));
  }
  const ids = ({ spawn }: C): string[] => [spawn.runId, spawn.sessionKey.toLowerCase()];
  const names = ({ spawn }: C): string[] =>
    [spawn.taskName, spawn.label].flatMap((name) => name?.trim().toLowerCase() ?? []);
  const tests: ((child: C) => boolean)[] = [
    (child) => ids(child).includes(target),
    (child) => child.spawn.taskName === target,
    (child) => names(child).includes(target),
    // A number that is not in the list is a mistake, not the start of an id.
    (child) => number === undefined && [...names(child), ...ids(child)].some((name) => name.startsWith(target)),
  ];
  const matches = target ? (tests.map((test) => listed.filter(test)).find((found) => found.length > 0) ?? []) : [];
  if (matches.length === 1) return matches[0] as C;
  const show = (children: readonly C[]): string =>
    children
      .slice(0, 20)
      .map((child) => `#${listed.indexOf(child) + 1} ${child.spawn.taskName ?? child.spawn.label ?? child.spawn.runId}`)
      .join(", ");
  const quoted = JSON.stringify(typed.slice(0, 100));
  if (matches.length > 1) return { error: `${quoted} is ambiguous. It could be: ${show(matches)}.` };
  return {
    error: `No active or recent sub-agent matches ${quoted}. ${listed.length > 0 ? `There are: ${show(listed)}.` : "There are none."}`,
  };
}
