/** Only ids count: a name can be given up, and taken by someone else. */
export function namesSender(
  ids: readonly (string | number)[] | undefined,
  sender: { channel: string; id: string },
): boolean {
  const { channel } = sender;
  const prefixes = ["", "user:", `${channel}:`, `${channel}:user:`, ...(channel === "telegram" ? ["tg:"] : [])];
  return (ids ?? []).some((id) => id === "*" || prefixes.some((prefix) => String(id) === prefix + sender.id));
}
