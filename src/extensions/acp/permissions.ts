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
  const grant =
    mode === "approve-all"
      ? (offered("allow_once") ?? offered("allow_always"))
      : mode === "approve-reads" && READS.includes(kind)
        ? offered("allow_once")
        : undefined;
  const option = grant ?? offered("reject_once") ?? offered("reject_always");
  const outcome = option ? ({ outcome: "selected", optionId: option.optionId } as const) : undefined;
  return { isGranted: grant !== undefined, outcome: outcome ?? { outcome: "cancelled" } };
}
