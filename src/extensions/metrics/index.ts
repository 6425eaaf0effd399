import type { Extension } from "../../extension.ts";
import { counting, reportingErrors } from "./counts.ts";
import { keeping, reportingHealth } from "./health.ts";
import { metricsRoutes } from "./routes.ts";

const extension: Extension = {
  name: "metrics",
  routes: [metricsRoutes],
  session: reportingErrors,
  tenant: [...counting, ...reportingHealth],
  registry: keeping,
};

export default extension;
