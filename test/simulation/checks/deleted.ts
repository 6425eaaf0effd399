import { limits } from "../../../src/limits/index.ts";
import type { Deed } from "../people.ts";
import type { World } from "../world/world.ts";

/** Nothing that a deleted tenant wrote is left in any object, and its models are no longer called. */
export function checkDeleted(world: World, { tenant, sentAtMs }: Deed): void {
  const token = new RegExp(`${tenant}-[a-z]+-\\d+x`);
  for (const object of world.network.objects.values()) {
    const rows = object.store.rows();
    const text = JSON.stringify(rows);
    // The registry keeps its usage, and the object of its name stays for the next tenant to have that name.
    const isOwn = object.tenant === tenant && !["tenant", "registry"].includes(object.kind);
    const isTombstone = rows.length === 1 && text.includes("erased");
    if (isOwn ? rows.length > 0 && !isTombstone : token.test(text))
      world.violate("deletion", `${object.name} still holds ${text.slice(0, 300)}`);
  }
  const byMs = world.faults.arrivalMs(sentAtMs + limits.tenantCacheMs);
  const late = world.provider.calls.find((call) => call.tenant === tenant && call.startedAtMs > byMs);
  if (late && world.faults.isCalmAt(late.startedAtMs))
    world.violate("deletion", `${late.sessionKey} made the call ${late.id} after its tenant was deleted.`);
}
