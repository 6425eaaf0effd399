import type { RouteConfig } from "@hono/zod-openapi";
import { z } from "zod";
import { jsonSchemaIn } from "../warnings.ts";

// The clients' methods are named by these ids, so a released one never changes. An id depends on its own route alone.

/** The routes for which the rule gives a misleading name. */
const EXCEPTIONS: Record<string, string> = {
  "GET /openapi.json": "getOpenApi",
  "POST /tools/invoke": "invokeTool",
  "POST /v1/sessions/{key}/messages": "sendMessage",
  "GET /v1/sessions/{key}/events": "followSession",
  "GET /v1/tree/events": "followTree",
  "GET /v1/tasks/{runId}/why": "explainTask",
  "POST /v1/tasks/maintenance": "maintainTasks",
  "POST /v1/approvals/{id}": "decideApproval",
  "POST /v1/tool-calls/{callId}": "finishToolCall",
  "POST /v1/files": "uploadFile",
  "GET /v1/users/{id}/export": "exportUser",
  "POST /v1/doctor": "runDoctor",
  "POST /v1/doctor/models": "checkModel",
  "GET /v1/export": "exportTenant",
  "POST /v1/import": "importTenant",
  "POST /v1/workflows/{runId}/events/{name}": "sendWorkflowEvent",
  "POST /channels/{tenant}/{channel}": "receiveChatEvent",
  "POST /channels/{tenant}/{channel}/{accountId}": "receiveAccountChatEvent",
  "POST /hooks/agent": "callAgentHook",
  "POST /mcp": "callMcp",
};

/** The segments of paths that are not the plural of what they hold. */
const NOUNS: Record<string, string> = { cron: "cron-jobs" };

const VERBS: Record<string, string> = { get: "get", post: "create", put: "put", patch: "update", delete: "delete" };

const singular = (word: string): string => word.replace(/(?<=ch)es$|s$/, "");
const camelCase = (words: string[]): string => words.join("-").replace(/\W+(\w)/g, (_, first) => first.toUpperCase());

function isList({ responses }: RouteConfig): boolean {
  const schema = jsonSchemaIn(responses[200]);
  return schema instanceof z.ZodObject && schema.shape.data instanceof z.ZodArray;
}

/**
 * A verb and the path's nouns: `listTasks`, `getTask`, `createTask`. A POST to a word that is no plural is that action,
 * as in `cancelTask`.
 */
export function operationIdOf(route: RouteConfig): string {
  const { method, path } = route;
  const exception = EXCEPTIONS[`${method.toUpperCase()} ${path}`];
  if (exception) return exception;
  const segments = path.replace(/^\/(v1\/)?/, "").split("/");
  const words = segments.map((segment) => NOUNS[segment] ?? segment);
  const nouns = words.flatMap((word, at) => {
    if (word.startsWith("{")) return [];
    return words[at + 1]?.startsWith("{") ? singular(word) : word;
  });
  const last = words.at(-1) as string;
  // After a word that is no plural, a parameter narrows the route, and the shorter one may exist too.
  if (last.startsWith("{") && !words.at(-2)?.endsWith("s")) nouns.push("by", last.slice(1, -1));
  if (method === "get" && isList(route)) return camelCase(["list", ...nouns]);
  if (method !== "post" || last.startsWith("{")) return camelCase([VERBS[method] ?? method, ...nouns]);
  const owners = nouns.slice(0, -1);
  return camelCase(last.endsWith("s") ? ["create", ...owners, singular(last)] : [last, ...owners]);
}
