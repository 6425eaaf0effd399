import type { Adapter, Attachment } from "../../../api/adapter.ts";
import type { Route } from "../../../api/route.ts";
import type { Config } from "../../../config/schema.ts";
import { limits } from "../../../limits/index.ts";
import { readUpTo } from "../../../net/body.ts";
import { Refusal } from "../../../refusal.ts";
import { findAccount } from "../accounts.ts";
import { httpFailure } from "../service.ts";

const MB = 1024 * 1024;

/** The largest file that comes from this chat, or goes to it. */
export function largestFileBytes(config: Config, route: Route): number {
  return Math.min(limits.fileBytes, (findAccount(config, route)?.settings.mediaMaxMb ?? Infinity) * MB);
}

export function tooLarge(maxBytes: number): Refusal {
  return new Refusal(413, "too_large", `It is larger than ${Number((maxBytes / MB).toPrecision(3))} MB.`);
}

export async function download(
  adapter: Pick<Adapter, "download">,
  file: Attachment,
  maxBytes: number,
): Promise<Uint8Array> {
  if ((file.bytes ?? 0) > maxBytes) throw tooLarge(maxBytes);
  const response = await adapter.download(file);
  if (!response.ok) {
    await response.body?.cancel();
    throw httpFailure("Its server", response.status, "");
  }
  const { bytes, isCut } = await readUpTo(response, maxBytes);
  if (isCut) throw tooLarge(maxBytes);
  return bytes;
}
