import type { IncomingHttpHeaders } from "node:http";
import { refused } from "./refused.ts";
import type { Faults } from "./rules.ts";

export interface Sent {
  url: string;
  headers: IncomingHttpHeaders;
  text: string;
}

/** A provider's checks. The first is against its SDK's types, and the others may count on that. */
export type Protocol = (body: unknown, sent: Sent) => Faults;

/** Why the provider would refuse this request, if it would. */
export function faultOf(protocol: Protocol, sent: Sent): string | undefined {
  // `JSON.stringify` escapes a surrogate only where it stands alone.
  if (/(?<!\\)(\\\\)*\\ud[89a-f]/.test(sent.text)) return "The body is not valid JSON: it has half of a character.";
  return protocol(JSON.parse(sent.text), sent).find(Boolean);
}

/** Gives the fault, and fails the test for it, since Covey may get over a refusal in a way that hides it. */
export function judge(protocol: Protocol, sent: Sent): string | undefined {
  const fault = faultOf(protocol, sent);
  if (fault) refused.push(`${protocol.name}: ${fault}`);
  return fault;
}
