import { AUDIT_ACTIONS } from "../../src/api/audit.ts";

export default function auditActionsTable(): string[][] {
  const rows = AUDIT_ACTIONS.map(({ actions, target }) => [actions.map((it) => `\`${it}\``).join(", "), target]);
  return [["Action", "Target"], ...rows];
}
