import { keyOf, userOf } from "../../../src/actor/address.ts";
import { checkup } from "../../../src/actor/maintenance.ts";
import type { World } from "../world/world.ts";

/** Promise 9. No alarm is left, so whatever an object still has pending would wait for ever. */
export async function checkRest(world: World, deleted: string[] = []): Promise<void> {
  const objects = [...world.network.objects.values()].filter(({ tenant }) => !deleted.includes(tenant));
  for (const object of objects) object.evict();
  const worker = world.network.endFor();
  const inspect = async ({ name, target }) => {
    const { value, type, message } = await worker.call(target, checkup.name, { fix: false }, 0);
    if (type === "gone" && userOf(target.address)) return;
    // The doctor is meant to report a session that was given up, which has no work left.
    const wasGivenUp = world.logs.some(
      (it) => it.event === "run.tombstoned" && it.sessionKey === keyOf(target.address),
    );
    const findings = value?.findings.filter(({ problem }) => !(wasGivenUp && problem.includes("has a tombstone")));
    const left = value ? [...value.timers, ...value.outbox, ...value.busy, ...findings] : [message];
    if (left.length > 0) world.violate("promise 9", `${name} has no alarm, and still has ${JSON.stringify(left)}.`);
  };
  await world.finish(Promise.all(objects.map(inspect)));
}
