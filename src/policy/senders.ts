/** Only ids count: a name can be given up, and taken by someone else. */
export function namesSender(
  ids: readonly (string | number)[] | undefined,
  sender: { channel: string; id: string },
): boolean {
  const { channel } = sender;
  const prefixes = ["", "user:", `${channel}:`, `${channel}:user:`, ...(channel === "telegram" ? ["tg:"] : [])];
  const written = (ids ?? []).map((id) => (channel === "whatsapp" ? whatsappId(String(id)) : String(id)));
  return written.some((id) => id === "*" || prefixes.some((prefix) => id === prefix + sender.id));
}

/** WhatsApp knows a person by the digits of a number that people write as `+1 (555) 010-0123`. Other ids stay. */
export function whatsappId(written: string): string {
  const id = written.replace(/^(?:whatsapp:)?(?:user:)?/, "").replace(/@s\.whatsapp\.net$/, "");
  // A number that is copied from a phone's contacts comes between invisible marks of direction.
  return /^[\d\s\p{Cf}\p{Pd}+().]+$/u.test(id) ? id.replace(/\D/g, "") : id;
}
