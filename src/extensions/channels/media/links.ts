// The webhook channel's files are fetched from addresses that are signed, and expire.

import { Buffer } from "node:buffer";
import { z } from "zod";
import { TENANT } from "../../../actor/address.ts";
import { defineCell } from "../../../actor/db.ts";
import { defineCall, type Handlers } from "../../../actor/handlers.ts";
import type { Route } from "../../../api/route.ts";
import type { TenantSnapshot } from "../../../config/snapshot.ts";
import { withoutEndSlashes } from "../../../net/base-url.ts";
import { requireFiles } from "../../../objects/session/attachments.ts";
import type { Session } from "../../../objects/session/session.ts";
import { Refusal } from "../../../refusal.ts";
import { requireAccount, type Settings, withSecrets } from "../accounts.ts";
import type { FileLink } from "../adapter.ts";
import { hmacSha256, sameSecret } from "../digest.ts";
import { parseEvent, parseJson } from "../events.ts";
import { channelsLimits } from "../limits.ts";
import { required } from "../service.ts";
import type { KeptFile } from "./outgoing.ts";

const grantSchema = z.object({
  /** The session that posted the file. */
  address: z.templateLiteral(["session:", z.string()]),
  fileId: z.string(),
  expiresAtMs: z.number(),
});
type Grant = z.infer<typeof grantSchema>;

export const readLinkedFile = defineCall<{ fileId: string }, { name: string; bytes: Uint8Array }>("chat.file");
/** An object sees no request, so the Worker tells the tenant where the chat reaches Covey. */
export const setOrigin = defineCall<string, void>("chat.setOrigin");
const readOrigin = defineCall<void, string | undefined>("chat.origin");
const originCell = defineCell<string>("chat.origin");

function settingsOf(tenant: TenantSnapshot, accountId: string | undefined): Settings {
  return withSecrets(requireAccount(tenant.config, { channel: "webhook", accountId }).settings, tenant);
}

function signatureOf(tenant: TenantSnapshot, accountId: string | undefined, grant: string): string {
  return hmacSha256(required(settingsOf(tenant, accountId).secret, "webhook.secret"), `file:${tenant.uid}:${grant}`);
}

export async function linksTo(session: Session, route: Route, files: KeptFile[]): Promise<FileLink[]> {
  const { tenant, self, host } = session;
  const accountId = requireAccount(tenant.config, route).id;
  const base = settingsOf(tenant, accountId).publicUrl ?? (await session.ask(TENANT, readOrigin, undefined)) ?? "";
  const path = `${withoutEndSlashes(base)}/channels/${tenant.id}/webhook/${encodeURIComponent(accountId)}/file`;
  return files.map(({ id, name, mediaType, size }) => {
    const given = { address: self.address, fileId: id, expiresAtMs: host.now() + channelsLimits.chatFileLinkMs };
    const grant = Buffer.from(JSON.stringify(given)).toString("base64url");
    const url = `${path}?grant=${grant}&signature=${signatureOf(tenant, accountId, grant)}`;
    return { name, mimeType: mediaType, size, url };
  });
}

export function checkLink(
  tenant: TenantSnapshot,
  { accountId, grant, signature }: { accountId: string; grant: string; signature: string },
  nowMs: number,
): Grant {
  if (!sameSecret(signature, signatureOf(tenant, accountId, grant)))
    throw new Refusal(403, "bad_signature", "The signature of this address is wrong.");
  const given = parseEvent(grantSchema, parseJson(Buffer.from(grant, "base64url").toString()));
  if (given.expiresAtMs < nowMs) throw new Refusal(410, "expired", "This address has expired.");
  return given;
}

export const linkedFiles: Handlers<Session> = [
  readLinkedFile.handle((session: Session, { fileId }) => requireFiles(session).download(session, fileId)),
];

export const linkOrigins: Handlers = [
  readOrigin.handle(({ db }) => db.get(originCell)),
  setOrigin.handle(({ db }, origin) => {
    if (db.get(originCell) !== origin) db.set(originCell, origin);
  }),
];
