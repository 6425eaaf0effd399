// Generated from the OpenAPI document by `npm run generate`. Do not edit it.
export interface ToolCall {
  /** The same on every attempt, and the request's `webhook-id`. */
  callId: string;
  /** Its name under `tools.http`. */
  tool: string;
  /** They have been checked against its `parameters`. */
  args: Record<string, unknown>;
  /** The end user that the work is for. It never comes from the model. */
  user?: string;
  /** The session that makes the call. */
  sessionKey: string;
  /** Absent for a call through `/tools/invoke`. */
  runId?: string;
  /** That of the task or request that the work is for. Sub-agents inherit it. */
  metadata?: Record<string, unknown>;
}
export interface TaskEnded {
  type: "task.ended";
  /** In ISO 8601. */
  timestamp: string;
  data: { runId: string; rootRunId: string; parentRunId?: string; rootSessionKey: string; sessionKey: string; sessionId: string; requesterSessionKey: string; user?: string; agentId: string; runtime: "subagent" | "acp" | "workflow"; depth: number; label?: string; taskName?: string; metadata?: Record<string, unknown>; task: string; model?: string; createdAt: number; state: "queued" | "running" | "waiting" | "ended"; outcome?: "success" | "error" | "timeout" | "killed" | "unknown"; usage: Usage; steps: number; waitingOn?: string; activity?: string; startedAt?: number; endedAt?: number; lastProgressAt: number; lastError?: string; nextRetryAt?: number; progress?: WorkflowProgress; value?: unknown; result?: string; files?: Array<{ id: string; name: string; sizeBytes: number; path: string; sessionKey: string; url: string }>; omittedFiles?: number; filesError?: string };
}
export interface CapReached {
  type: "cap.reached";
  /** In ISO 8601. */
  timestamp: string;
  data: { tenant: string; percent: number; setBy: "tenant" | "operator"; period: "daily" | "monthly"; unit: "usd" | "tokens"; limit: number; used: number; resetsAtMs: number };
}
export type ChannelEvent =
  /** A new message in Markdown. A button is `{label, command}`, and an attachment is `{name, mimeType, size, url}`. */
  | { type: "message"; id: string; conversationId: string; threadId?: string; text: string; buttons?: Array<{ label: string; command: string }>; attachments?: Array<{ name: string; mimeType: string; size: number; url: string }> }
  /** The new text of a progress message, or of a request for approval. */
  | { type: "message.edit"; id: string; conversationId: string; threadId?: string; text: string; buttons?: Array<{ label: string; command: string }>; messageId: string }
  /** A thread is needed for a sub-agent. */
  | { type: "thread.create"; id: string; conversationId: string; threadId?: string; name: string }
  /** A turn is under way. */
  | { type: "typing"; id: string; conversationId: string; threadId?: string }
  /** A test from `covey channels setup webhook`. */
  | { type: "ping"; id: string };
export type Entry =
  | { v: 1; seq: number; atMs: number; runId?: string; role: "user"; parts: Array<{ type: "text"; text: string; file?: { id: string; name: string; pdf?: { base64: string; pages: number } }; providerData?: Record<string, Record<string, unknown>> } | { type: "image"; mediaType: string; base64: string }>; source: { kind: "user"; senderId?: string; senderName?: string } | { kind: "announce"; runId: string; sessionKey: string } | { kind: "session"; sessionKey: string } | { kind: "task" | "steer" | "summary" | "runtime" }; previousRun?: { runId: string; outcome: "success" | "error" | "timeout" | "killed" | "unknown"; error?: string } }
  | { v: 1; seq: number; atMs: number; runId?: string; role: "assistant"; parts: Array<{ type: "text"; text: string; file?: { id: string; name: string; pdf?: { base64: string; pages: number } }; providerData?: Record<string, Record<string, unknown>> } | { type: "thinking"; text: string; providerData?: Record<string, Record<string, unknown>> } | { type: "toolCall"; id: string; name: string; input: string; providerData?: Record<string, Record<string, unknown>> }>; model?: string; usage?: Usage; startedAtMs?: number }
  | { v: 1; seq: number; atMs: number; runId?: string; role: "tool"; callId: string; name: string; parts: Array<{ type: "text"; text: string; file?: { id: string; name: string; pdf?: { base64: string; pages: number } }; providerData?: Record<string, Record<string, unknown>> } | { type: "image"; mediaType: string; base64: string }>; isError: boolean; startedAtMs?: number };
export type SessionEvent =
  /** An entry was stored. Only these are replayed to a client that resumes. */
  | { type: "message"; seq: number; entry: Entry }
  /** A model call has started. Text that an earlier, failed call streamed is void. */
  | { type: "step"; runId: string; model: string }
  /** The model has written more text. */
  | { type: "delta"; runId: string; text: string }
  /** A run's state has changed. */
  | { type: "run"; runId: string; state: "queued" | "running" | "waiting" | "ended"; outcome?: "success" | "error" | "timeout" | "killed" | "unknown"; error?: string }
  /** Covey itself has something to tell the person. */
  | { type: "notice"; text: string }
  /** A message or a steer now waits to be read. */
  | { type: "queued" }
  /** A new conversation has begun. */
  | { type: "reset" }
  /** The session has no more work, its children's included. */
  | { type: "idle" };
export type TreeEvent =
  /** A whole record, so it does no harm to get one twice. */
  | { type: "task"; task: TaskSummary }
  /** The client now has the tree as it stands. */
  | { type: "ready"; now: number; complete: boolean };
export type Usage = { input: number; output: number; cacheRead: number; cacheWrite: number; usd?: number };
export interface WorkflowProgress {
  queued: number;
  running: number;
  succeeded: number;
  failed: number;
  /** The latest title given to `phase`. */
  phase?: string;
  /** Those of `succeeded` whose results came from an earlier run. */
  reused: number;
  /** Of the agents that have ended. */
  usage: Usage;
  /** When the agents asked for so far should be done, at the present pace. */
  endsAt?: number;
  /** In the order in which they began. */
  phases: Array<{ queued: number; running: number; succeeded: number; failed: number; title: string }>;
  /** The latest ones. */
  failures: Array<{ runId?: string; label: string; error: string }>;
  /** The latest lines given to `log`. */
  log: string[];
}
export interface TaskSummary {
  runId: string;
  /** The run at the top of the tree. */
  rootRunId: string;
  parentRunId?: string;
  rootSessionKey: string;
  sessionKey: string;
  sessionId: string;
  requesterSessionKey: string;
  /** The end user that it belongs to. */
  user?: string;
  agentId: string;
  runtime: "subagent" | "acp" | "workflow";
  depth: number;
  label?: string;
  taskName?: string;
  metadata?: Record<string, unknown>;
  /** The start of the task's text. */
  task: string;
  model?: string;
  /** Milliseconds since 1970, UTC. */
  createdAt: number;
  state: "queued" | "running" | "waiting" | "ended";
  outcome?: "success" | "error" | "timeout" | "killed" | "unknown";
  usage: Usage;
  steps: number;
  /** `lane`, `children`, `retry`, `approval`, `app`, `reply`, `command`, `runner`, `suspension`, `agents`, `sleep` or `event`. */
  waitingOn?: string;
  /** `model`, or the name of the tool that is running. */
  activity?: string;
  /** Milliseconds since 1970, UTC. */
  startedAt?: number;
  /** Milliseconds since 1970, UTC. */
  endedAt?: number;
  /** Milliseconds since 1970, UTC. */
  lastProgressAt: number;
  lastError?: string;
  /** Milliseconds since 1970, UTC. */
  nextRetryAt?: number;
  /** For a workflow or a batch. */
  progress?: WorkflowProgress;
  delivery: "pending" | "stored" | "consumed" | "answered" | "undelivered" | "dropped";
  deliveryError?: string;
  /** Milliseconds since 1970, UTC. */
  deliveryRetryAt?: number;
  /** When a person last had the result sent again. */
  redeliveredAt?: number;
  /** The parsed result, or what a script returned. A list has only a short one. */
  value?: unknown;
}
export interface Task extends TaskSummary {
  /** The whole result. */
  result?: string;
  /** What an ended task and its children wrote. */
  files?: Array<{ id: string; name: string; sizeBytes: number; path: string; sessionKey: string; url: string }>;
  /** How many more they wrote, which are only in the workspace. */
  omittedFiles?: number;
  /** Why `files` may lack some that are not counted. */
  filesError?: string;
}
export interface SessionSummary {
  key: string;
  sessionId: string;
  /** The end user that it belongs to. */
  user?: string;
  agentId: string;
  kind: "main" | "group" | "cron" | "hook" | "node" | "other";
  ancestors: string[];
  label?: string;
  /** The start of the first message. */
  title?: string;
  channel?: string;
  model?: string;
  state: "idle" | "queued" | "running" | "waiting";
  /** Whether any work is under way, its children's included. */
  busy?: boolean;
  usage: Usage;
  contextTokens: number;
  abortedLastRun: boolean;
  /** Milliseconds since 1970, UTC. */
  createdAt: number;
  /** Milliseconds since 1970, UTC. */
  updatedAt: number;
  /** Milliseconds since 1970, UTC. */
  archivedAt?: number;
}
export interface Session {
  key: string;
  sessionId: string;
  /** The end user that it belongs to. */
  user?: string;
  agentId: string;
  kind: "main" | "group" | "cron" | "hook" | "node" | "other";
  ancestors: string[];
  label?: string;
  /** The start of the first message. */
  title?: string;
  channel?: string;
  model?: string;
  state: "idle" | "queued" | "running" | "waiting";
  /** Whether any work is under way, its children's included. */
  busy: boolean;
  usage: Usage;
  contextTokens: number;
  abortedLastRun: boolean;
  /** Milliseconds since 1970, UTC. */
  createdAt: number;
  /** Milliseconds since 1970, UTC. */
  updatedAt: number;
  /** Milliseconds since 1970, UTC. */
  archivedAt?: number;
  role: "main" | "orchestrator" | "leaf";
  sandboxed: boolean;
  runId?: string;
  /** What its run waits for, as for a task. */
  waitingOn?: string;
  /** How the latest run to end did so. */
  lastRun?: { runId: string; outcome: "success" | "error" | "timeout" | "killed" | "unknown"; error?: string };
  firstSeq: number;
  lastSeq: number;
  transcriptName: string;
}
export type Message = { seq: number; role: "user" | "assistant"; text: string; attachments?: Array<{ fileId: string; name: string }> };
export interface Approval {
  id: string;
  sessionKey: string;
  /** The end user that it belongs to. */
  user?: string;
  runId: string;
  rootRunId: string;
  tool: string;
  /** The exact arguments, as JSON. */
  args: string;
  state: "pending" | "approved" | "denied" | "expired" | "cancelled";
  decidedBy?: string;
  createdAt: number;
  expiresAt: number;
}
export interface CronJob {
  id: string;
  /** The end user that it belongs to. */
  user?: string;
  name?: string;
  description?: string;
  /** False keeps the job, and runs it only by hand. Times that pass meanwhile are not made up for. */
  enabled?: boolean;
  schedule: { kind: "at"; at: string } | { kind: "every"; everyMs: number; anchorMs: number } | { kind: "cron"; expr: string; tz: string };
  payload: { kind?: "agentTurn" | "systemEvent"; message?: string; text?: string; model?: string; thinking?: "off" | "minimal" | "low" | "medium" | "high" | "xhigh" | "adaptive" | "max"; timeoutSeconds?: number; toolsAllow?: string[]; tools?: { allow?: string[]; deny?: string[] }; budget?: { tokens?: number; usd?: number }; outputSchema?: Record<string, unknown>; runtime?: "subagent" | "acp"; sandbox?: "inherit" | "require"; cleanup?: "keep" | "delete" };
  agentId?: string;
  /** `isolated` makes an `agentTurn` a task, and is its default. `current` does too, on a copy of the maker's conversation. `main` and `session:<key>` start a turn in that session. `main` is the default of a `systemEvent`. */
  sessionTarget?: string;
  delivery?: { mode?: "announce" | "webhook" | "none"; channel?: string | null; to?: string | number; threadId?: string | number | null; accountId?: string | null };
  /** Is sent each run's task, signed, when it has ended. Only a task that was made over the API can have one. */
  callbackUrl?: string;
  /** A job with `at` is removed once it has succeeded, unless this is false. One that failed stays, turned off. */
  deleteAfterRun?: boolean;
  /** The session whose rights it runs with. A job made over the API has none. */
  createdBy?: string;
  /** Milliseconds since 1970, UTC. */
  createdAtMs: number;
  /** Milliseconds since 1970, UTC. */
  updatedAtMs: number;
  state: { nextRunAtMs?: number; running?: { runId: string; sessionKey: string; dueAtMs: number; startedAtMs: number; endedAtMs?: number; outcome?: "success" | "error" | "timeout" | "killed" | "unknown"; error?: string; summary?: string }; lastRun?: { runId: string; sessionKey: string; dueAtMs: number; startedAtMs: number; endedAtMs?: number; outcome?: "success" | "error" | "timeout" | "killed" | "unknown"; error?: string; summary?: string }; consecutiveErrors: number };
}
export interface Tenant {
  id: string;
  state: "active" | "suspended" | "deleting";
  createdAt: number;
  /** Of the config. */
  version: number;
  storedBytes: number;
  quotas: { maxConcurrent: number; requestsPerMinute: number; storedBytes: number; runSteps: number; runSeconds: number; workflowAgents: number };
  providers: string[];
  dailyCapUsd?: number;
  monthlyCapUsd?: number;
  allowPrivateUrls: boolean;
  jurisdiction?: "eu" | "us" | "fedramp" | "fedramp-high";
}
export type GetHealthResult = { ok: boolean };
export type InvokeToolResult = { ok: true; result: { content: Array<{ type: "text"; text: string } | { type: "image"; mimeType: string; data: string }>; details?: unknown; isError?: boolean } };
export interface InvokeToolBody {
  tool: string;
  args?: Record<string, unknown> | null;
  action?: string | null;
  /** The session to act as; by default `main`. */
  sessionKey?: string | null;
  idempotencyKey?: string | null;
}
export interface ListSessionsQuery {
  /** The `next` of the page before. */
  after?: string;
  limit?: number;
  kind?: "main" | "group" | "cron" | "hook" | "node" | "other";
  agentId?: string;
  label?: string;
  search?: string;
  /** Include archived sessions. */
  archived?: boolean;
  /** Only conversations, and the sessions of tasks that have none. */
  top?: boolean;
}
export type DeleteSessionResult = { key: string; state: "deleted" | "deleting" };
export type SendMessageResult = { reply: string } | { runId: string };
export type SendMessageBody = { text?: string; attachments?: Array<{ fileId?: string; name?: string; content?: string; encoding?: "utf8" | "base64"; mimeType?: string }> };
export type ListSessionMessagesQuery = { after?: number | string; limit?: number };
export interface FollowSessionQuery {
  /** Replay the messages after this `seq` first. */
  after?: number | string;
}
export interface ListTasksQuery {
  /** The `next` of the page before. */
  after?: string;
  limit?: number;
  /** In the label, the start of the text or the run id. */
  search?: string;
  /** `name=value`, for one field of `metadata`. */
  metadata?: string;
  state?: "queued" | "running" | "waiting" | "ended";
  outcome?: "success" | "error" | "timeout" | "killed" | "unknown";
  delivery?: "pending" | "stored" | "consumed" | "answered" | "undelivered" | "dropped";
  /** The run at the top of the tree. */
  rootRunId?: string;
  rootSessionKey?: string;
  requesterSessionKey?: string;
  sessionKey?: string;
  label?: string;
  parentRunId?: string;
}
export type CreateTaskResult = Task & { warning?: string };
export interface CreateTaskBody {
  /** All that the child needs to know. */
  task: string;
  /** A handle, like fix_tests. */
  taskName?: string;
  label?: string;
  agentId?: string;
  runtime?: "subagent" | "acp";
  resumeSessionId?: string;
  streamTo?: "parent";
  model?: string;
  thinking?: "off" | "minimal" | "low" | "medium" | "high" | "xhigh" | "adaptive" | "max";
  runTimeoutSeconds?: number;
  /** Bind the child to a chat thread. */
  thread?: boolean;
  mode?: "run" | "session";
  cleanup?: "keep" | "delete";
  sandbox?: "inherit" | "require";
  /** fork copies your transcript. */
  context?: "isolated" | "fork";
  /** Leave out unless one was asked for. */
  budget?: { tokens?: number; usd?: number };
  tools?: { allow?: string[]; deny?: string[] };
  /** Only these skills. Leave out for all. */
  skills?: string[];
  /** JSON Schema of the result. */
  outputSchema?: Record<string, unknown>;
  attachments?: Array<{ fileId?: string; name?: string; content?: string; encoding?: "utf8" | "base64"; mimeType?: string }>;
  /** Is sent the task, signed, when it has ended. */
  callbackUrl?: string;
  /** The caller's own fields, which the task keeps. */
  metadata?: Record<string, unknown>;
}
export type ExplainTaskResult = { task: Task; why: string };
export interface GetLaneResult {
  held: number;
  queued: number;
  limit: number;
  /** The latest 429 of a provider, while that lowers `limit`. */
  rateLimitedAt?: number;
}
export type ListDoctorModelsResult = { data: Array<{ model: string; agentId?: string }> };
export interface CheckModelResult {
  /** The model called the tool, with the arguments that it was asked for. */
  ok: boolean;
  /** What worked, or the provider's reason. */
  summary: string;
  /** What to change. */
  advice?: string;
}
export interface CheckModelBody {
  model: string;
  /** Whose credentials and thinking level to use; the default agent's otherwise. */
  agentId?: string;
}
export interface GetDoctorResult {
  /** No run, lease, unread result or unsent message in the objects that were checked. */
  atRest: boolean;
  pending: string[];
  findings: Array<{ sessionKey: string; runId?: string; problem: string; fixed: boolean }>;
  /** Pass it as `after` to check older sessions. */
  next: string | null;
}
export interface GetDoctorQuery {
  /** The `next` of the page before. */
  after?: string;
}
export type RunDoctorResult = GetDoctorResult;
export type RunDoctorQuery = GetDoctorQuery;
export type MaintainTasksResult = { findings: Array<{ sessionKey: string; runId?: string; problem: string; fixed: boolean }> };
export type MaintainTasksBody = { apply?: boolean };
export interface ListAgentFilesRow {
  path: string;
  sizeBytes: number;
  modifiedAtMs: number;
  /** The session that changed it last. */
  writtenBy?: string;
}
export interface ListAgentFilesQuery {
  /** The `next` of the page before. */
  after?: string;
  limit?: number;
  /** Only the files below this folder. */
  under?: string;
}
export type PutAgentFileResult = ListAgentFilesRow;
export type PutAgentFileQuery = { executable?: "true" | "false" };
export type DeleteAgentFileResult = { path: string };
export type ListSessionFilesRow = ListAgentFilesRow;
export type ListSessionFilesQuery = ListAgentFilesQuery;
export interface ListApprovalsQuery {
  /** The `next` of the page before. */
  after?: string;
  limit?: number;
  state?: "pending" | "approved" | "denied" | "expired" | "cancelled";
}
export type DecideApprovalBody = { decision: "approve" | "deny" };
export interface FollowTreeQuery {
  /** All that this session started. */
  rootSessionKey?: string;
  /** All that this run started. */
  rootRunId?: string;
  /** The id of the last event that the client has. */
  after?: string;
}
export interface ListSessionStepsRow {
  /** Its entry in the transcript. */
  seq: number;
  runId?: string;
  kind: "model" | "tool";
  /** The model's or the tool's. */
  name: string;
  startedAt: number;
  endedAt: number;
  usage?: Usage;
  isError?: boolean;
}
export interface ListSessionStepsQuery {
  /** A `seq`. */
  after?: number | string;
  limit?: number;
}
export interface ListSessionConversationsRow {
  sessionId: string;
  /** The start of its first entry. */
  title: string;
  firstSeq: number;
  lastSeq: number;
  createdAt: number;
}
export interface ListSessionConversationsQuery {
  /** The `next` of the page before. */
  after?: string;
  limit?: number;
}
export type ListSessionEntriesRow = unknown;
export interface ListSessionEntriesQuery {
  after?: number | string;
  limit?: number;
  /** The last `seq`. */
  to?: number;
  /** Leave out all text but the start of each message. */
  brief?: boolean;
}
export interface ListSessionQueueRow {
  kind: "message" | "steer";
  /** The id that a message's run will have. */
  runId?: string;
  /** A long one is cut. */
  text: string;
}
export interface GetMeResult {
  tenant: string;
  /** `operator` for the operator's key. */
  keyId: string;
  scope: "read" | "write" | "admin" | "hook" | "runner";
}
export type PutConfigResult = { version: number; warnings: Array<{ path: string; message: string }> };
export type GetConfigResult = { version: number; config: Record<string, unknown> };
export type GetConfigQuery = { version?: number };
export type ListConfigVersionsRow = { version: number; createdAt: number };
export type ListConfigVersionsQuery = ListSessionConversationsQuery;
export type RollbackConfigResult = PutConfigResult;
export type RollbackConfigBody = { version: number };
export interface CheckConfigResult {
  /** Why it would be refused. */
  problems: Array<{ message: string; line?: number }>;
  /** The warnings that it would be stored with. */
  remarks: Array<{ message: string; line?: number }>;
}
export interface ListConfigProvidersRow {
  id: string;
  /** The secret that holds its key. One that the operator pays for has none. */
  secret?: string;
  /** The id of a model to start with. */
  model?: string;
}
export type ListSecretsRow = { name: string; updatedAt: number };
export type PutSecretResult = { name: string };
export type PutSecretBody = { value: string };
export type DeleteSecretResult = PutSecretResult;
export interface CreateKeyResult {
  id: string;
  scope: "read" | "write" | "admin" | "hook" | "runner";
  name: string;
  createdAt: number;
  /** Shown only this once. */
  key: string;
}
export type CreateKeyBody = { scope?: "read" | "write" | "admin" | "hook" | "runner"; name?: string };
export type ListKeysRow = { id: string; scope: "read" | "write" | "admin" | "hook" | "runner"; name: string; createdAt: number };
export type DeleteKeyResult = { id: string };
export interface ListUsageRow {
  /** UTC. */
  day: string;
  agentId: string;
  model: string;
  payer: "tenant" | "operator";
  calls: number;
  /** Tokens, the cached ones included. */
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  /** Null where the model has no price. */
  usd: number | null;
}
export interface ListUsageQuery {
  /** The `next` of the page before. */
  after?: string;
  limit?: number;
  /** The first UTC day. */
  from?: string;
  /** The last UTC day. */
  to?: string;
}
export interface ListAdminUsageRow {
  tenant: string;
  /** UTC. */
  day: string;
  model: string;
  payer: "tenant" | "operator";
  calls: number;
  /** Tokens, the cached ones included. */
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  /** Null where the model has no price. */
  usd: number | null;
}
export interface ListAdminUsageQuery {
  /** The `next` of the page before. */
  after?: string;
  limit?: number;
  /** The first UTC day. */
  from?: string;
  /** The last UTC day. */
  to?: string;
  tenant?: string;
}
export interface ListUsersRow {
  id: string;
  /** When the user's first work or token was stored. */
  createdAt: number;
  /** All of the user's model calls. */
  usage: Usage & { calls: number };
  /** Those of this day in UTC, which `users.dailyBudget` counts. */
  today: Usage & { calls: number };
}
export type ListUsersQuery = ListSessionConversationsQuery;
export type GetUserResult = ListUsersRow;
export type DeleteUserResult = { id: string; state: "deleted" | "deleting" };
export type CreateUserTokenResult = { token: string; expiresAtMs: number };
export interface CreateUserTokenBody {
  expiresInSeconds?: number;
  /** The only agent that the token can use. */
  agentId?: string;
}
export interface ImportTenantResult {
  sessions: number;
  files: number;
  tasks: number;
  /** They exist here already, and were left as they are. */
  skippedSessions: string[];
  missingSecrets: string[];
  /** About the config. */
  warnings: Array<{ path: string; message: string }>;
}
export type CreateAdminTenantResult = { version: number; warnings: Array<{ path: string; message: string }>; id: string; key: string };
export interface CreateAdminTenantBody {
  /** Those that are left out stay as they are. */
  quotas?: { maxConcurrent?: number; requestsPerMinute?: number; storedBytes?: number; runSteps?: number; runSeconds?: number; workflowAgents?: number };
  /** Which of COVEY_PROVIDERS the tenant may use. */
  providers?: string[];
  /** What those may cost in one UTC day. */
  dailyCapUsd?: number;
  /** And in one calendar month. */
  monthlyCapUsd?: number;
  /** Whether URLs in the config may name private addresses. */
  allowPrivateUrls?: boolean;
  /** Where Cloudflare keeps and runs its objects. The id belongs to it for good, also after a deletion. */
  jurisdiction?: "eu" | "us" | "fedramp" | "fedramp-high";
  /** The file's text, or its value. */
  config?: string | Record<string, unknown>;
  secrets?: Record<string, string>;
  id: string;
}
export type ListAdminTenantsQuery = ListSessionConversationsQuery;
export type PutAdminTenantResult = { version: number; warnings: Array<{ path: string; message: string }>; id: string };
export interface PutAdminTenantBody {
  /** Those that are left out stay as they are. */
  quotas?: { maxConcurrent?: number; requestsPerMinute?: number; storedBytes?: number; runSteps?: number; runSeconds?: number; workflowAgents?: number };
  /** Which of COVEY_PROVIDERS the tenant may use. */
  providers?: string[];
  /** What those may cost in one UTC day. */
  dailyCapUsd?: number;
  /** And in one calendar month. */
  monthlyCapUsd?: number;
  /** Whether URLs in the config may name private addresses. */
  allowPrivateUrls?: boolean;
  /** Where Cloudflare keeps and runs its objects. The id belongs to it for good, also after a deletion. */
  jurisdiction?: "eu" | "us" | "fedramp" | "fedramp-high";
  /** The file's text, or its value. */
  config?: string | Record<string, unknown>;
  secrets?: Record<string, string>;
  /** Only under `covey dev`. */
  key?: string;
}
export type DeleteAdminTenantResult = { id: string; state: "deleted" | "deleting" };
export type CreateAdminTenantKeyResult = CreateKeyResult;
export type CreateAdminTenantKeyBody = CreateKeyBody;
export interface ResealAdminTenantResult {
  secrets: number;
  /** Under neither master key. */
  unreadable: string[];
}
export interface ResealAdminTenantQuery {
  /** The first 16 hexadecimal digits of the SHA-256 of the new master key. */
  fingerprint?: string;
}
export type ListAdminTasksRow = TaskSummary & { tenant: string };
export interface ListAdminTasksQuery {
  /** The `next` of the page before. */
  after?: string;
  limit?: number;
  /** Time without progress. */
  stuckMs?: number;
}
export interface UploadFileResult {
  id: string;
  name: string;
  sizeBytes: number;
  createdAt: number;
  /** Absent once a session uses the file. */
  expiresAt?: number;
}
export interface UploadFileQuery {
  /** Needed unless the body is a form with `file`. */
  name?: string;
}
export type GetFileResult = UploadFileResult;
export type DeleteFileResult = { id: string; deleted: true };
export interface FinishToolCallResult {
  callId: string;
  /** `duplicate` if a result was posted before, which stands. */
  status: "accepted" | "duplicate";
}
export interface FinishToolCallBody {
  /** Text, or a JSON value. */
  result?: unknown;
  /** In place of `result`: what the model is told has gone wrong. */
  error?: string | null;
}
export type SetupChannelResult = { steps: Array<{ state: "ok" | "todo" | "failed"; text: string }>; manifest?: unknown };
export type SetupChannelBody = { accountId?: string; publicUrl?: string };
export interface ListChannelsRow {
  channel: string;
  accountId: string;
  /** What a stranger's direct message gets. */
  dmPolicy: string;
}
export type CallAgentHookResult = { ok: true; runId: string; sessionKey: string };
export interface CallAgentHookBody {
  /** discord, slack, telegram, whatsapp or webhook. */
  channel?: string | null;
  /** The chat's id, or user:<id>. */
  to?: string | number | null;
  threadId?: string | number | null;
  accountId?: string | null;
  /** It is never run as a chat command. */
  message: string;
  /** What the agent is told the message came from. */
  name?: string | null;
  /** It must be in `hooks.allowedAgentIds`, if that is set. */
  agentId?: string | null;
  /** It needs `hooks.allowRequestSessionKey`. */
  sessionKey?: string | null;
  /** False sends the answer to no chat. */
  deliver?: boolean | null;
  /** The model for this run. */
  model?: string | null;
  /** The thinking level for this run. */
  thinking?: "off" | "minimal" | "low" | "medium" | "high" | "xhigh" | "adaptive" | "max" | null;
  /** The time for this run. */
  timeoutSeconds?: number | null;
  /** In place of the header `Idempotency-Key`. */
  idempotencyKey?: string | null;
  /** Waiting is not supported. Follow the session's events instead. */
  waitForCompletion?: false;
}
export interface ListPairingRow {
  channel: string;
  accountId: string;
  senderId: string;
  senderName: string | null;
  /** Null once it is approved. */
  code: string | null;
  requestedAtMs: number;
}
export type ApprovePairingResult = ListPairingRow;
export type ApprovePairingBody = { channel?: string; code: string };
export type RevokePairingResult = { ok: true };
export type RevokePairingBody = { channel: string; senderId: string };
export type ListCronJobsQuery = ListSessionConversationsQuery;
export interface CreateCronJobBody {
  name?: string;
  description?: string;
  /** False keeps the job, and runs it only by hand. Times that pass meanwhile are not made up for. */
  enabled?: boolean;
  /** One of `at`, `everyMs` and `expr`. `everyMs` counts from `anchorMs`, or else from now. `tz` is an IANA name, and UTC by default. It also applies to an `at` without an offset. */
  schedule: { kind?: "at" | "every" | "cron"; at?: string; everyMs?: number; anchorMs?: number; expr?: string; tz?: string };
  payload: { kind?: "agentTurn" | "systemEvent"; message?: string; text?: string; model?: string; thinking?: "off" | "minimal" | "low" | "medium" | "high" | "xhigh" | "adaptive" | "max"; timeoutSeconds?: number; toolsAllow?: string[]; tools?: { allow?: string[]; deny?: string[] }; budget?: { tokens?: number; usd?: number }; outputSchema?: Record<string, unknown>; runtime?: "subagent" | "acp"; sandbox?: "inherit" | "require"; cleanup?: "keep" | "delete" };
  agentId?: string;
  /** `isolated` makes an `agentTurn` a task, and is its default. `current` does too, on a copy of the maker's conversation. `main` and `session:<key>` start a turn in that session. `main` is the default of a `systemEvent`. */
  sessionTarget?: string;
  delivery?: { mode?: "announce" | "webhook" | "none"; channel?: string | null; to?: string | number; threadId?: string | number | null; accountId?: string | null };
  /** Is sent each run's task, signed, when it has ended. Only a task that was made over the API can have one. */
  callbackUrl?: string;
  /** A job with `at` is removed once it has succeeded, unless this is false. One that failed stays, turned off. */
  deleteAfterRun?: boolean;
}
export type PutCronJobBody = CreateCronJobBody;
export type UpdateCronJobBody = Record<string, unknown>;
export interface RunCronJobResult {
  /** For a task, its id in /v1/tasks. */
  runId: string;
  /** The session that the run was given to. */
  sessionKey: string;
  /** Milliseconds since 1970, UTC. */
  dueAtMs: number;
  /** Milliseconds since 1970, UTC. */
  startedAtMs: number;
  /** Milliseconds since 1970, UTC. */
  endedAtMs?: number;
  outcome?: "success" | "error" | "timeout" | "killed" | "unknown";
  error?: string;
  /** The start of a task's result. */
  summary?: string;
}
export type ListCronJobRunsRow = RunCronJobResult;
export interface ListRunnersRow {
  name: string;
  connected: boolean;
  /** When it last connected. */
  connectedAt?: number;
  /** `bubblewrap` or `none`, as the runner says. */
  sandbox?: string;
  /** Each is `mcpServers/<name>` or `harnesses/<name>`. */
  offers?: string[];
  /** Those that it runs, or that wait for it. */
  commands: number;
}
export interface ListAgentSkillsRow {
  name: string;
  description?: string;
  /** Its SKILL.md, in the agent's workspace. */
  path: string;
  /** `missing` is for a requirement that is not met. */
  status: "ready" | "missing" | "off" | "invalid";
  /** Why it is not ready. */
  reason?: string;
}
export interface ListAuditRow {
  /** Unique in its log. */
  id: string;
  /** When it happened. */
  atMs: number;
  /** `operator`, `key:<id>`, `token:<key id>`, `<channel>:<senderId>`, `session:<key>` or `retention`. */
  actor: string;
  /** The name of the key that acted, if it has one. */
  keyName?: string;
  /** Such as `config.stored`. */
  action: string;
  /** The name or id of what was acted on. */
  target: string;
  /** `user` names the end user that the target belongs to. */
  details?: Record<string, unknown>;
  /** It came from an export, which anyone with that file could edit. */
  imported?: true;
}
export interface ListAuditQuery {
  /** The `next` of the page before. */
  after?: string;
  limit?: number;
  actor?: string;
  /** An action, or the word before its dot, such as `key`. */
  action?: string;
  target?: string;
  sinceMs?: number;
}
export type ListAdminAuditRow = ListAuditRow & { tenant: string };
export type ListAdminAuditQuery = ListAuditQuery & { tenant?: string };
export type CreateWorkflowResult = CreateTaskResult;
export interface CreateWorkflowBody {
  agentId?: string;
  /** Leave out unless one was asked for. */
  budget?: { tokens?: number; usd?: number };
  label?: string;
  /** The caller's own fields, which the task keeps. */
  metadata?: Record<string, unknown>;
  /** Is sent the task, signed, when it has ended. */
  callbackUrl?: string;
  /** Agents that work at once. The default is all that the lane takes. */
  concurrency?: number;
  /** For the whole of it, waits included. */
  timeoutSeconds?: number;
  /** The body of an async JavaScript function. */
  script: string;
  /** The script's `args`. */
  args?: unknown;
}
export type RerunWorkflowResult = CreateTaskResult;
export interface RerunWorkflowBody {
  /** Leave out unless one was asked for. */
  budget?: { tokens?: number; usd?: number };
  label?: string;
  /** The caller's own fields, which the task keeps. */
  metadata?: Record<string, unknown>;
  /** Is sent the task, signed, when it has ended. */
  callbackUrl?: string;
  /** Agents that work at once. The default is all that the lane takes. */
  concurrency?: number;
  /** For the whole of it, waits included. */
  timeoutSeconds?: number;
  /** The body of an async JavaScript function. */
  script?: string;
  /** The script's `args`. */
  args?: unknown;
  /** How often an agent that fails is tried again, unless its call or item says. */
  retries?: number;
}
export type SendWorkflowEventResult = { status: "accepted" };
export type SendWorkflowEventBody = unknown;
export type CreateBatchResult = CreateTaskResult;
export interface CreateBatchBody {
  agentId?: string;
  /** Leave out unless one was asked for. */
  budget?: { tokens?: number; usd?: number };
  label?: string;
  /** The caller's own fields, which the task keeps. */
  metadata?: Record<string, unknown>;
  /** Is sent the task, signed, when it has ended. */
  callbackUrl?: string;
  /** Agents that work at once. The default is all that the lane takes. */
  concurrency?: number;
  /** For the whole of it, waits included. */
  timeoutSeconds?: number;
  /** Each has an `id`, a `task`, and any other parameters of a spawn. */
  items: Array<{ id: string | number; [field: string]: any }>;
  /** Parameters for the items that lack them. */
  defaults?: { task?: string; taskName?: string; label?: string; agentId?: string; runtime?: "subagent" | "acp"; resumeSessionId?: string; model?: string; thinking?: "off" | "minimal" | "low" | "medium" | "high" | "xhigh" | "adaptive" | "max"; runTimeoutSeconds?: number; cleanup?: "keep" | "delete"; sandbox?: "inherit" | "require"; budget?: { tokens?: number; usd?: number }; tools?: { allow?: string[]; deny?: string[] }; skills?: string[]; outputSchema?: Record<string, unknown>; attachments?: Array<{ fileId?: string; name?: string; content?: string; encoding?: "utf8" | "base64"; mimeType?: string }>; retries?: number; phase?: string; schema?: Record<string, unknown> };
  /** How often an item that fails is tried again. */
  retries?: number;
}
export type GetBatchResultsQuery = { format?: "jsonl" | "csv" };
