import type { Extension } from "../../extension.ts";
import type { Files } from "../../objects/session/files.ts";
import config from "./config.ts";
import { storeHandlers } from "./handlers.ts";
import { collector, noteWrite, producedHandlers, takeProduced } from "./produced.ts";
import { readDocument } from "./read.ts";
import { filesRoutes } from "./routes.ts";
import { download, keep, open, release, sessionHandlers, store } from "./session.ts";
import { assertMayPass, canPassFiles } from "./spawns.ts";
import { transferHandlers } from "./transfer.ts";
import { scanRefusal } from "./unreadable.ts";

const files: Files = {
  open,
  store,
  download,
  keep,
  release,
  canPassFiles,
  assertMayPass,
  noteWrite,
  collector,
  takeProduced,
  async readDocument(session, name, bytes, signal) {
    const reading = await readDocument(session, { name, bytes }, signal);
    if (reading?.pages && !reading.text) throw scanRefusal(name);
    return reading?.text;
  },
};

const extension: Extension = {
  name: "files",
  config,
  files,
  routes: [filesRoutes],
  session: [...sessionHandlers, ...producedHandlers],
  workspace: [...storeHandlers, ...transferHandlers],
};

export default extension;
