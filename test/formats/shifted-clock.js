// The real Worker, whose clock is `CLOCK_SHIFT_MS` ahead of the machine's. Alarms ring by the machine's.
import { env } from "cloudflare:workers";
import * as real from "../../src/worker.ts";

const shiftMs = Number(env.CLOCK_SHIFT_MS);
const machineNow = Date.now;
Date.now = () => machineNow() + shiftMs;

const shifted = (Real) =>
  class extends Real {
    constructor(ctx, env) {
      const setAlarm = ctx.storage.setAlarm.bind(ctx.storage);
      ctx.storage.setAlarm = (atMs) => setAlarm(atMs - shiftMs);
      super(ctx, env);
    }

    alarm({ scheduledTime, isRetry }) {
      return super.alarm({ scheduledTime: scheduledTime + shiftMs, isRetry });
    }
  };

export const Session = shifted(real.Session);
export const LaneCoordinator = shifted(real.LaneCoordinator);
export const Tenant = shifted(real.Tenant);
export const Registry = shifted(real.Registry);
export const Workspace = shifted(real.Workspace);
export const DiscordGateway = shifted(real.DiscordGateway);
export default real.default;
