import type { Extension } from "../../extension.ts";
import config from "./config.ts";
import { exporting } from "./exporter.ts";
import { recording } from "./spans.ts";

const extension: Extension = { name: "traces", config, session: [...recording, ...exporting] };

export default extension;
