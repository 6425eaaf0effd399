import type { Handlers } from "../../actor/handlers.ts";
import { accessHandlers } from "./access.ts";
import { approvalRecords } from "./approvals.ts";
import { configHandlers } from "./config-versions.ts";
import { deletionHandlers } from "./deletion.ts";
import { directoryHandlers } from "./directory.ts";
import { keysHandlers } from "./keys.ts";
import { lifecycleHandlers } from "./lifecycle.ts";
import { promptFilesHandlers } from "./prompt-files.ts";
import { reportHandlers } from "./report.ts";
import { retentionHandlers } from "./retention.ts";
import { secretsHandlers } from "./secrets.ts";
import { signpostHandlers } from "./signpost.ts";
import { suspensionHandlers } from "./suspension.ts";
import { transferHandlers } from "./transfer.ts";
import { treeStream } from "./tree-stream.ts";
import { usageHandlers } from "./usage.ts";
import { userHandlers } from "./users.ts";

export const tenantHandlers: Handlers = [
  ...lifecycleHandlers,
  ...signpostHandlers,
  ...accessHandlers,
  ...keysHandlers,
  ...secretsHandlers,
  ...configHandlers,
  ...promptFilesHandlers,
  ...directoryHandlers,
  ...usageHandlers,
  ...userHandlers,
  ...reportHandlers,
  ...suspensionHandlers,
  ...deletionHandlers,
  ...retentionHandlers,
  ...transferHandlers,
  ...approvalRecords,
  ...treeStream,
];
