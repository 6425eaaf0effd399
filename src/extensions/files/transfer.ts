import { sessionAddress } from "../../actor/address.ts";
import type { ConfiguredActor } from "../../actor/configured-actor.ts";
import type { Handlers } from "../../actor/handlers.ts";
import { exportingFile, importingFile } from "../../objects/workspace/stored-files.ts";
import { fileImported, fromBase64 } from "./protocol.ts";
import { addFile, base64Of, fileAfter, usersOf } from "./store.ts";

export const transferHandlers: Handlers<ConfiguredActor> = [
  exportingFile.handle((actor: ConfiguredActor, after) => {
    const row = fileAfter(actor, after);
    if (!row) return undefined;
    const { id, name, createdAt } = row;
    return { id, name, createdAt, usedBy: usersOf(actor, id), base64: base64Of(actor, row) };
  }),
  // It arrives unused, and so expires unless one of its sessions has come too.
  importingFile.handle((actor: ConfiguredActor, { id, name, createdAt, base64, usedBy }) => {
    addFile(actor, id, { name, bytes: fromBase64(name, base64) }, createdAt);
    for (const key of usedBy) actor.send(sessionAddress(key), fileImported, { id });
    return true;
  }),
];
