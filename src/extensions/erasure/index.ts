import type { Extension } from "../../extension.ts";
import { copyHandlers } from "./copies.ts";
import { exportHandlers } from "./export.ts";
import { workspaceHandlers } from "./object.ts";
import { erasureRoutes } from "./routes.ts";
import { sessionHandlers } from "./session.ts";
import { tenantHandlers } from "./tenant.ts";

const extension: Extension = {
  name: "erasure",
  routes: [erasureRoutes],
  session: [...sessionHandlers, ...copyHandlers],
  workspace: workspaceHandlers,
  tenant: [...tenantHandlers, ...exportHandlers],
};

export default extension;
