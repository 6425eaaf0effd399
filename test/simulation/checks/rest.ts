import { userOf } from "../../../src/actor/address.ts";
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
    const left = value ? [...value.timers, ...value.outbox, ...value.busy, ...value.findings] : [message];
    if (left.length > 0) world.violate("promise 9", `${name} has no alarm, and still has ${JSON.stringify(left)}.`);
  };
  await world.finish(Promise.all(objects.map(inspect)));
}
