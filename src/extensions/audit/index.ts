import type { Extension } from "../../extension.ts";
import { forwarding, operatorLog, tenantLog } from "./objects.ts";
import { auditRoutes } from "./routes.ts";

const extension: Extension = {
  name: "audit",
  routes: [auditRoutes],
  session: forwarding,
  workspace: forwarding,
  tenant: tenantLog,
  registry: operatorLog,
};

export default extension;
