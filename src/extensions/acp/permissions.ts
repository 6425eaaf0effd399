import type { PermissionOption, RequestPermissionOutcome } from "@agentclientprotocol/sdk";
import type { AcpConfig } from "./config.ts";

const READS = ["read", "search"];

/**
 * Answers a request to make a tool call of this kind. A lasting grant would outlive a change of the policy, and may
 * cover more than was asked, so it is chosen only where everything is approved and the harness offers nothing less.
 */
export function decidePermission(
  mode: AcpConfig["permissionMode"],
  kind: string,
  options: PermissionOption[],
): { isGranted: boolean; outcome: RequestPermissionOutcome } {
  const offered = (wanted: PermissionOption["kind"]) => options.find((option) => option.kind === wanted);
  const mayGrant = mode === "approve-all" || (mode === "approve-reads" && READS.includes(kind));
  const lasting = mode === "approve-all" ? offered("allow_always") : undefined;
  const grant = mayGrant ? (offered("allow_once") ?? lasting) : undefined;
  const option = grant ?? offered("reject_once") ?? offered("reject_always");
  if (!option) return { isGranted: false, outcome: { outcome: "cancelled" } };
  return { isGranted: grant !== undefined, outcome: { outcome: "selected", optionId: option.optionId } };
}
