import type { Attachment } from "../../api/attachments.ts";
import type { Session } from "../../objects/session/session.ts";
import { Refusal } from "../../refusal.ts";
import { hasFiles } from "./session.ts";

// What `tools.sessions_spawn.attachments` lets that tool pass to a child.

export function canPassFiles(session: Session): boolean {
  return session.config.tools.sessions_spawn?.attachments?.enabled !== false && hasFiles(session);
}

export function assertMayPass({ config }: Session, files: Attachment[]): void {
  const { enabled, ...most } = config.tools.sessions_spawn?.attachments ?? {};
  if (enabled === false && files.length > 0)
    throw new Refusal(403, "forbidden", "tools.sessions_spawn.attachments.enabled is false. Leave out attachments.");
  const sizes = files.map(({ content = "", encoding }) => Buffer.byteLength(content, encoding));
  const given = {
    maxFiles: files.length,
    maxFileBytes: Math.max(0, ...sizes),
    maxTotalBytes: sizes.reduce((sum, size) => sum + size, 0),
  };
  for (const key of ["maxFiles", "maxFileBytes", "maxTotalBytes"] as const) {
    const why = `tools.sessions_spawn.attachments.${key} is ${most[key]}, and this spawn needs ${given[key]}.`;
    if (given[key] > (most[key] ?? Infinity)) throw new Refusal(413, "too_large", why);
  }
}
