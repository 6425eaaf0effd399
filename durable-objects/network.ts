import { jurisdictionOf, kindOf, type ObjectKind, objectName, REGISTRY, type Target } from "../src/actor/address.ts";
import type { Ack, Batch, Network } from "../src/actor/host.ts";
import type { Env } from "../src/env.ts";
import { setPrivateNetwork } from "../src/net/private-network.ts";

export const TARGET_HEADER = "x-covey-target";

const BINDINGS = {
  session: "SESSION",
  lane: "LANE",
  tenant: "TENANT",
  registry: "REGISTRY",
  workspace: "WORKSPACE",
  gateway: "GATEWAY",
} as const satisfies Record<ObjectKind, keyof Env>;

interface Stub {
  receive(to: Target, batch: Batch): Promise<Ack>;
  call: Network["call"];
  fetch(request: Request): Promise<Response>;
}

const shared = new Map<string, unknown>();

export function createNetwork(env: Env): Network {
  setPrivateNetwork(env.PRIVATE_NETWORK);
  // A stub that has thrown stays broken, so each call takes a new one.
  const stub = (to: Target): Stub => {
    const namespace = env[BINDINGS[kindOf(to.address)]];
    const jurisdiction = to.address === REGISTRY ? undefined : jurisdictionOf(to.tenant);
    return (jurisdiction ? namespace.jurisdiction(jurisdiction) : namespace).getByName(
      objectName(to),
    ) as unknown as Stub;
  };
  return {
    now: () => Date.now(),
    shared,
    deliver: (to, batch) => stub(to).receive(to, batch),
    call: (to, ...rest) => stub(to).call(to, ...rest),
    fetch: (to, request) => {
      const addressed = new Request(request);
      addressed.headers.set(TARGET_HEADER, encodeURIComponent(JSON.stringify(to)));
      return stub(to).fetch(addressed);
    },
  };
}
