import type { Extension } from "../../extension.ts";
import { capCallbacks } from "./callbacks.ts";
import config from "./config.ts";

const extension: Extension = { name: "cap-callbacks", config, tenant: capCallbacks };

export default extension;
