import type { Network } from "../actor/host.ts";
import type { Env } from "../env.ts";
import { Refusal } from "../refusal.ts";
import { finishRefusedBody, limitBody } from "./body.ts";
import { serveConsoleSocket } from "./console-socket.ts";
import type { AppParts } from "./context.ts";
import { allowOrigins } from "./cors.ts";
import { answerError, refuseUnknownRoute } from "./errors.ts";
import { createRouter, type Router } from "./kit.ts";
import { serveOpenApi } from "./openapi/route.ts";
import { adminRoutes } from "./routes/admin.ts";
import { approvalsRoutes } from "./routes/approvals.ts";
import { chatRoutes } from "./routes/chat.ts";
import { configRoutes } from "./routes/config.ts";
import { consoleRoutes } from "./routes/console.ts";
import { doctorRoutes } from "./routes/doctor.ts";
import { healthRoutes } from "./routes/health.ts";
import { keysRoutes } from "./routes/keys.ts";
import { operationsRoutes } from "./routes/operations.ts";
import { secretsRoutes } from "./routes/secrets.ts";
import { sessionsRoutes } from "./routes/sessions.ts";
import { tasksRoutes } from "./routes/tasks.ts";
import { toolsRoutes } from "./routes/tools.ts";
import { transferRoutes } from "./routes/transfer.ts";
import { usageRoutes } from "./routes/usage.ts";
import { usersRoutes } from "./routes/users.ts";
import { workspaceRoutes } from "./routes/workspace.ts";

const ROUTERS = [
  healthRoutes,
  chatRoutes,
  toolsRoutes,
  sessionsRoutes,
  tasksRoutes,
  doctorRoutes,
  workspaceRoutes,
  approvalsRoutes,
  consoleRoutes,
  configRoutes,
  secretsRoutes,
  keysRoutes,
  usageRoutes,
  usersRoutes,
  transferRoutes,
  adminRoutes,
  operationsRoutes,
];

const REQUIRED_SECRETS = ["COVEY_ADMIN_KEY", "COVEY_MASTER_KEY"] as const;

function assertConfigured(env: Env): void {
  const missing = REQUIRED_SECRETS.filter((name) => !env[name]);
  if (missing.length === 0) return;
  const message = `This Worker lacks ${missing.join(" and ")}. The operator sets its secrets with \`covey deploy\`.`;
  throw new Refusal(503, "not_configured", message);
}

export function createApp(createNetwork: (env: Env) => Network, extensions: AppParts): Router {
  const app = createRouter();
  app.use(finishRefusedBody);
  app.use((c, next) => {
    assertConfigured(c.env);
    c.set("network", createNetwork(c.env));
    c.set("extensions", extensions);
    return next();
  });
  app.use(allowOrigins);
  app.use(limitBody);
  serveConsoleSocket(app);
  for (const router of [...ROUTERS, ...extensions.routes]) app.route("/", router);
  serveOpenApi(app);
  app.notFound((c) => refuseUnknownRoute(app, c));
  app.onError(answerError);
  return app;
}
