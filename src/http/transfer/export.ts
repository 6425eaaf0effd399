import { Buffer } from "node:buffer";
import { type Address, agentOf, keyOf, kindOf, sandboxOwner, TENANT, userOf } from "../../actor/address.ts";
import type { Call } from "../../actor/handlers.ts";
import { HEADER, HEADER_WITH_USERS } from "../../api/export.ts";
import { allOf } from "../../api/pages.ts";
import { limits } from "../../limits/index.ts";
import { exportSession, type Place } from "../../objects/session/transfer/sessions.ts";
import { getConfig } from "../../objects/tenant/config-versions.ts";
import { listSecrets } from "../../objects/tenant/secrets.ts";
import { exportPage, exportRecords, listObjects } from "../../objects/tenant/transfer.ts";
import { listUsage } from "../../objects/tenant/usage.ts";
import { listFiles, readFile } from "../../objects/workspace/protocol.ts";
import { exportStoredFile, FILE_STORE } from "../../objects/workspace/stored-files.ts";
import { Refusal } from "../../refusal.ts";

/** Calls an object of one tenant. */
export type Ask = <Args, Result>(address: Address, call: Call<Args, Result>, args: Args) => Promise<Result>;

const limit = limits.pageRows;
export const line = (value: object): string => `${JSON.stringify(value)}\n`;

async function* sessionLines(ask: Ask, address: Address): AsyncGenerator<string> {
  let place: Place | undefined;
  do {
    const { lines, next } = await ask(address, exportSession, place);
    yield lines.map((it) => `${it}\n`).join("");
    place = next;
  } while (place);
}

async function* fileLines(ask: Ask, address: Address, owner: object): AsyncGenerator<string> {
  for await (const { path } of allOf((after) => ask(address, listFiles, { after, limit, own: true }))) {
    const file = await ask(address, readFile, { path }).catch((error: unknown) => {
      // An agent has deleted it since the listing.
      if (!(error instanceof Refusal && error.type === "not_found")) throw error;
    });
    if (file)
      yield line({
        ...owner,
        user: userOf(address)?.id,
        path,
        writtenBy: file.writtenBy,
        executable: file.executable,
        base64: Buffer.from(file.bytes).toString("base64"),
      });
  }
}

async function* storedFileLines(ask: Ask, address: Address): AsyncGenerator<string> {
  const next = (after: string) => ask(address, exportStoredFile, after);
  for (let file = await next(""); file; file = await next(file.id))
    yield line({ type: "storedFile", user: userOf(address)?.id, ...file });
}

export async function* objectLines(ask: Ask, address: Address): AsyncGenerator<string> {
  const [agentId, sessionKey] = [agentOf(address), sandboxOwner(address)];
  if (agentId !== undefined) yield* fileLines(ask, address, { type: "file", agentId });
  else if (sessionKey !== undefined) yield* fileLines(ask, address, { type: "sandboxFile", sessionKey });
  else if (kindOf(address) === "session") yield* sessionLines(ask, address);
  else if (keyOf(address) === keyOf(FILE_STORE)) yield* storedFileLines(ask, address);
}

async function hasUsersData(ask: Ask): Promise<boolean> {
  const pages = await Promise.all(["session:user/", "workspace:user/"].map((after) => ask(TENANT, listObjects, after)));
  return pages.some(({ data }) => data.some(userOf));
}

/** A whole tenant but for its keys and its secrets' values. Only one that was written to its end has the last line. */
export async function* exportTenant(ask: Ask, tenant: string, exportedAt: number): AsyncGenerator<string> {
  yield line({ ...((await hasUsersData(ask)) ? HEADER_WITH_USERS : HEADER), tenant, exportedAt });
  const { version, document } = await ask(TENANT, getConfig, {});
  yield line({ type: "config", version, config: JSON.parse(document) });
  for (const { name } of await ask(TENANT, listSecrets, undefined)) yield line({ type: "secret", name });
  for await (const address of allOf((after) => ask(TENANT, listObjects, after))) yield* objectLines(ask, address);
  for await (const usage of allOf((after) => ask(TENANT, listUsage, { after, limit })))
    yield line({ type: "usage", usage });
  for (const { name, records, isPaged } of await ask(TENANT, exportRecords, undefined)) {
    for (const record of records) yield line({ type: "record", name, record });
    if (!isPaged) continue;
    for await (const record of allOf((after) => ask(TENANT, exportPage, { name, after })))
      yield line({ type: "record", name, record });
  }
  yield line({ type: "end" });
}
