// The real Worker, on namespaces that have jurisdictions and log which objects are reached in each.
import * as real from "../../src/worker.ts";

function recording(env) {
  const namespaceOf = (binding, place) => ({
    jurisdiction: (name) => namespaceOf(binding, name),
    getByName(name) {
      console.log(`reached ${place} ${binding} ${name}`);
      // As on Cloudflare, one name is another object in each jurisdiction.
      return env[binding].getByName(`${place}/${name}`);
    },
  });
  const bindings = ["SESSION", "LANE", "TENANT", "REGISTRY", "WORKSPACE", "GATEWAY"];
  return { ...env, ...Object.fromEntries(bindings.map((binding) => [binding, namespaceOf(binding, "anywhere")])) };
}

const recorded = (Real) =>
  class extends Real {
    constructor(ctx, env) {
      super(ctx, recording(env));
    }
  };

export const Session = recorded(real.Session);
export const LaneCoordinator = recorded(real.LaneCoordinator);
export const Tenant = recorded(real.Tenant);
export const Registry = recorded(real.Registry);
export const Workspace = recorded(real.Workspace);
export const DiscordGateway = recorded(real.DiscordGateway);
export default { fetch: (request, env, ctx) => real.default.fetch(request, recording(env), ctx) };
