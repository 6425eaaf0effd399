// The real Worker, whose `Tenant` objects still run the variables in `LAGGING`.
import { Tenant as RealTenant } from "../../src/worker.ts";

export * from "../../src/worker.ts";
export { default } from "../../src/worker.ts";

export class Tenant extends RealTenant {
  constructor(ctx, env) {
    super(ctx, { ...env, ...JSON.parse(env.LAGGING ?? "{}") });
  }
}
