import { Refusal } from "../../refusal.ts";

/** A setting that only some uses of a channel need, so that the config loads without it. */
export function required(value: string | undefined, key: string): string {
  if (!value) throw new Refusal(409, "channel_not_configured", `channels.${key} is not set in the config.`);
  return value;
}
