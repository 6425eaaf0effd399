// The real Worker, which logs each call that reaches a tenant.
import { Tenant as RealTenant } from "../../src/worker.ts";

export * from "../../src/worker.ts";
export { default } from "../../src/worker.ts";

export class Tenant extends RealTenant {
  call(to, name, ...rest) {
    console.log(`tenant called: ${name}`);
    return super.call(to, name, ...rest);
  }
}
