// Generated from the OpenAPI document by `npm run generate`. Do not edit it.
import type * as t from "./generated.ts";
import { type Bytes, type KeyedOptions, type Options, Transport } from "./transport.ts";

export class Operations extends Transport {
  /** Whether the service is up. */
  getHealth(options?: Options) { return this.json<t.GetHealthResult>({ line: "GET /health", options }); }
  /** Run one tool as a session, under its policy. */
  invokeTool(body: t.InvokeToolBody, options?: KeyedOptions) { return this.json<t.InvokeToolResult>({ line: "POST /tools/invoke", json: body, retry: "keyed", options }); }
  /** List sessions, the most recently updated first. */
  listSessions(options?: t.ListSessionsQuery & Options) { return this.pages<t.SessionSummary>({ line: "GET /v1/sessions", options }); }
  /** Read a session. */
  getSession(key: string, options?: Options) { return this.json<t.Session>({ line: "GET /v1/sessions/{key}", path: [key], options }); }
  /** Stop a session and all below it, and erase their text. */
  deleteSession(key: string, options?: Options) { return this.json<t.DeleteSessionResult>({ line: "DELETE /v1/sessions/{key}", path: [key], options }); }
  /** Send a message, or a chat command. */
  sendMessage(key: string, body: t.SendMessageBody = {}, options?: KeyedOptions) { return this.json<t.SendMessageResult>({ line: "POST /v1/sessions/{key}/messages", path: [key], json: body, retry: "keyed", options }); }
  /** Read the conversation as a person sees it. */
  listSessionMessages(key: string, options?: t.ListSessionMessagesQuery & Options) { return this.pages<t.Message>({ line: "GET /v1/sessions/{key}/messages", path: [key], options }); }
  /** Download the exact transcript. The id of an earlier conversation gives that one. */
  getSessionTranscript(key: string, options?: Options) { return this.download({ line: "GET /v1/sessions/{key}/transcript", path: [key], options }); }
  /** Follow a session, by server-sent events or a WebSocket. */
  followSession(key: string, options?: t.FollowSessionQuery & Options) { return this.events<t.SessionEvent>({ line: "GET /v1/sessions/{key}/events", path: [key], options }); }
  /** List tasks, the newest first. */
  listTasks(options?: t.ListTasksQuery & Options) { return this.pages<t.TaskSummary>({ line: "GET /v1/tasks", options }); }
  /** Start a task, with no parent model. */
  createTask(body: t.CreateTaskBody, options?: KeyedOptions) { return this.json<t.CreateTaskResult>({ line: "POST /v1/tasks", json: body, retry: "keyed", options }); }
  /** Read a task. */
  getTask(runId: string, options?: Options) { return this.json<t.Task>({ line: "GET /v1/tasks/{runId}", path: [runId], options }); }
  /** Say what a task is waiting for. */
  explainTask(runId: string, options?: Options) { return this.json<t.ExplainTaskResult>({ line: "GET /v1/tasks/{runId}/why", path: [runId], options }); }
  /** Stop a task, and all below it. */
  cancelTask(runId: string, options?: Options) { return this.json<t.Task>({ line: "POST /v1/tasks/{runId}/cancel", path: [runId], options }); }
  /** Send an undelivered result again. */
  redeliverTask(runId: string, options?: Options) { return this.json<t.Task>({ line: "POST /v1/tasks/{runId}/redeliver", path: [runId], retry: "refused", options }); }
  /** Read the load of the sub-agent lane. */
  getLane(options?: Options) { return this.json<t.GetLaneResult>({ line: "GET /v1/lane", options }); }
  /** List the models that the config names. */
  listDoctorModels(options?: Options) { return this.json<t.ListDoctorModelsResult>({ line: "GET /v1/doctor/models", options }); }
  /** Make one small call with a tool to a model. */
  checkModel(body: t.CheckModelBody, options?: Options) { return this.json<t.CheckModelResult>({ line: "POST /v1/doctor/models", json: body, retry: "refused", options }); }
  /** Check the tenant's objects. */
  getDoctor(options?: t.GetDoctorQuery & Options) { return this.json<t.GetDoctorResult>({ line: "GET /v1/doctor", options }); }
  /** Check them, and mend what can be. */
  runDoctor(options?: t.RunDoctorQuery & Options) { return this.json<t.RunDoctorResult>({ line: "POST /v1/doctor", retry: "refused", options }); }
  /** Compare the records of unfinished tasks with their sessions, and end stale runs. */
  maintainTasks(body: t.MaintainTasksBody = {}, options?: Options) { return this.json<t.MaintainTasksResult>({ line: "POST /v1/tasks/maintenance", json: body, retry: "refused", options }); }
  /** List the files of an agent's workspace. */
  listAgentFiles(id: string, options?: t.ListAgentFilesQuery & Options) { return this.pages<t.ListAgentFilesRow>({ line: "GET /v1/agents/{id}/files", path: [id], options }); }
  /** Read a file of an agent's workspace. */
  getAgentFile(id: string, path: string, options?: Options) { return this.download({ line: "GET /v1/agents/{id}/files/{path}", path: [id, path], options }); }
  /** Write a file. The body is its bytes. */
  putAgentFile(id: string, path: string, body: Bytes, options?: t.PutAgentFileQuery & Options) { return this.json<t.PutAgentFileResult>({ line: "PUT /v1/agents/{id}/files/{path}", path: [id, path], bytes: body, mediaType: "application/octet-stream", options }); }
  /** Delete a file. */
  deleteAgentFile(id: string, path: string, options?: Options) { return this.json<t.DeleteAgentFileResult>({ line: "DELETE /v1/agents/{id}/files/{path}", path: [id, path], options }); }
  /** List the files of the workspace that a session uses. */
  listSessionFiles(key: string, options?: t.ListSessionFilesQuery & Options) { return this.pages<t.ListSessionFilesRow>({ line: "GET /v1/sessions/{key}/files", path: [key], options }); }
  /** Read a file of the workspace that a session uses. */
  getSessionFile(key: string, path: string, options?: Options) { return this.download({ line: "GET /v1/sessions/{key}/files/{path}", path: [key, path], options }); }
  /** List approvals, the newest first. */
  listApprovals(options?: t.ListApprovalsQuery & Options) { return this.pages<t.Approval>({ line: "GET /v1/approvals", options }); }
  /** Approve or deny a tool call. */
  decideApproval(id: string, body: t.DecideApprovalBody, options?: Options) { return this.json<t.Approval>({ line: "POST /v1/approvals/{id}", path: [id], json: body, retry: "refused", options }); }
  /** Follow every task of a tree, by server-sent events. */
  followTree(options?: t.FollowTreeQuery & Options) { return this.events<t.TreeEvent>({ line: "GET /v1/tree/events", options }); }
  /** List a session's model and tool calls, with their times and without their text. */
  listSessionSteps(key: string, options?: t.ListSessionStepsQuery & Options) { return this.pages<t.ListSessionStepsRow>({ line: "GET /v1/sessions/{key}/steps", path: [key], options }); }
  /** List a session's conversations, the newest first. `/new` ends one. */
  listSessionConversations(key: string, options?: t.ListSessionConversationsQuery & Options) { return this.pages<t.ListSessionConversationsRow>({ line: "GET /v1/sessions/{key}/conversations", path: [key], options }); }
  /** Read a range of entries from any of a session's conversations, without the bytes of images. */
  listSessionEntries(key: string, options?: t.ListSessionEntriesQuery & Options) { return this.pages<t.ListSessionEntriesRow>({ line: "GET /v1/sessions/{key}/entries", path: [key], options }); }
  /** List the messages and steers that a session has yet to read. */
  listSessionQueue(key: string, options?: Options) { return this.pages<t.ListSessionQueueRow>({ line: "GET /v1/sessions/{key}/queue", path: [key], options }); }
  /** Say whose key this is, and what it may do. */
  getMe(options?: Options) { return this.json<t.GetMeResult>({ line: "GET /v1/me", options }); }
  /** Store a config file as a new version. */
  putConfig(body: Bytes, options?: Options) { return this.json<t.PutConfigResult>({ line: "PUT /v1/config", bytes: body, mediaType: "text/plain", options }); }
  /** Read the config, with each credential as a reference to a secret. */
  getConfig(options?: t.GetConfigQuery & Options) { return this.json<t.GetConfigResult>({ line: "GET /v1/config", options }); }
  /** List the config's versions, the newest first. */
  listConfigVersions(options?: t.ListConfigVersionsQuery & Options) { return this.pages<t.ListConfigVersionsRow>({ line: "GET /v1/config/versions", options }); }
  /** Store an earlier version again as the newest. */
  rollbackConfig(body: t.RollbackConfigBody, options?: Options) { return this.json<t.RollbackConfigResult>({ line: "POST /v1/config/rollback", json: body, retry: "refused", options }); }
  /** The config's JSON Schema. It needs no key, so that an editor can fetch it. */
  getConfigSchema(options?: Options) { return this.download({ line: "GET /v1/config/schema", options }); }
  /** Say what is wrong with a config file, and at which lines. It stores nothing. */
  checkConfig(body: Bytes, options?: Options) { return this.json<t.CheckConfigResult>({ line: "POST /v1/config/check", bytes: body, mediaType: "text/plain", retry: "refused", options }); }
  /** List the providers that need no config: those that the operator pays for, and the built-in ones. */
  listConfigProviders(options?: Options) { return this.pages<t.ListConfigProvidersRow>({ line: "GET /v1/config/providers", options }); }
  /** List the secrets' names. No route gives a value back. */
  listSecrets(options?: Options) { return this.pages<t.ListSecretsRow>({ line: "GET /v1/secrets", options }); }
  /** Set a secret. */
  putSecret(name: string, body: t.PutSecretBody, options?: Options) { return this.json<t.PutSecretResult>({ line: "PUT /v1/secrets/{name}", path: [name], json: body, options }); }
  /** Delete a secret. */
  deleteSecret(name: string, options?: Options) { return this.json<t.DeleteSecretResult>({ line: "DELETE /v1/secrets/{name}", path: [name], options }); }
  /** Make a key, by default with the scope write. */
  createKey(body: t.CreateKeyBody = {}, options?: Options) { return this.json<t.CreateKeyResult>({ line: "POST /v1/keys", json: body, retry: "refused", options }); }
  /** List the keys. */
  listKeys(options?: Options) { return this.pages<t.ListKeysRow>({ line: "GET /v1/keys", options }); }
  /** Revoke a key. */
  deleteKey(id: string, options?: Options) { return this.json<t.DeleteKeyResult>({ line: "DELETE /v1/keys/{id}", path: [id], options }); }
  /** Model calls, tokens and cost by day, agent, model and payer. */
  listUsage(options?: t.ListUsageQuery & Options) { return this.pages<t.ListUsageRow>({ line: "GET /v1/usage", options }); }
  /** Model calls, tokens and cost by day, tenant, model and payer, deleted tenants included. */
  listAdminUsage(options?: t.ListAdminUsageQuery & Options) { return this.pages<t.ListAdminUsageRow>({ line: "GET /admin/usage", options }); }
  /** List the end users that have work or a token, with their usage. */
  listUsers(options?: t.ListUsersQuery & Options) { return this.pages<t.ListUsersRow>({ line: "GET /v1/users", options }); }
  /** Read an end user's usage. */
  getUser(id: string, options?: Options) { return this.json<t.GetUserResult>({ line: "GET /v1/users/{id}", path: [id], options }); }
  /** Stop a user's work, end their tokens and erase their data. Usage totals stay. */
  deleteUser(id: string, options?: Options) { return this.json<t.DeleteUserResult>({ line: "DELETE /v1/users/{id}", path: [id], options }); }
  /** Make a token with which a browser acts as that user alone. */
  createUserToken(id: string, body: t.CreateUserTokenBody = {}, options?: Options) { return this.json<t.CreateUserTokenResult>({ line: "POST /v1/users/{id}/tokens", path: [id], json: body, options }); }
  /** Download the tenant, without its keys and its secrets' values. */
  exportTenant(options?: Options) { return this.download({ line: "GET /v1/export", options }); }
  /** Add an export to the tenant. It is safe to repeat. */
  importTenant(body: Bytes, options?: Options) { return this.json<t.ImportTenantResult>({ line: "POST /v1/import", bytes: body, mediaType: "application/x-ndjson", retry: "refused", options }); }
  /** Make a tenant, with a key that has the scope admin. */
  createAdminTenant(body: t.CreateAdminTenantBody, options?: Options) { return this.json<t.CreateAdminTenantResult>({ line: "POST /admin/tenants", json: body, retry: "refused", options }); }
  /** List the tenants. */
  listAdminTenants(options?: t.ListAdminTenantsQuery & Options) { return this.pages<t.Tenant>({ line: "GET /admin/tenants", options }); }
  /** Make a tenant or change it. What is left out stays as it is. */
  putAdminTenant(id: string, body: t.PutAdminTenantBody = {}, options?: Options) { return this.json<t.PutAdminTenantResult>({ line: "PUT /admin/tenants/{id}", path: [id], json: body, options }); }
  /** Read a tenant's state and quotas. */
  getAdminTenant(id: string, options?: Options) { return this.json<t.Tenant>({ line: "GET /admin/tenants/{id}", path: [id], options }); }
  /** Stop a tenant's work and erase all of its data. Its usage totals stay. */
  deleteAdminTenant(id: string, options?: Options) { return this.json<t.DeleteAdminTenantResult>({ line: "DELETE /admin/tenants/{id}", path: [id], options }); }
  /** Make another key, by default with the scope admin. */
  createAdminTenantKey(id: string, body: t.CreateAdminTenantKeyBody = {}, options?: Options) { return this.json<t.CreateAdminTenantKeyResult>({ line: "POST /admin/tenants/{id}/keys", path: [id], json: body, retry: "refused", options }); }
  /** Pause a tenant's work and refuse new work. */
  suspendAdminTenant(id: string, options?: Options) { return this.json<t.Tenant>({ line: "POST /admin/tenants/{id}/suspend", path: [id], retry: "refused", options }); }
  /** Let a suspended tenant's work go on. */
  resumeAdminTenant(id: string, options?: Options) { return this.json<t.Tenant>({ line: "POST /admin/tenants/{id}/resume", path: [id], retry: "refused", options }); }
  /** Encrypt a tenant's secrets again under the current master key. */
  resealAdminTenant(id: string, options?: t.ResealAdminTenantQuery & Options) { return this.json<t.ResealAdminTenantResult>({ line: "POST /admin/tenants/{id}/reseal", path: [id], retry: "refused", options }); }
  /** Stuck and undelivered tasks of all tenants. */
  listAdminTasks(options?: t.ListAdminTasksQuery & Options) { return this.pages<t.ListAdminTasksRow>({ line: "GET /admin/tasks", options }); }
  /** Upload a file, to attach it by its id. The body is its bytes. */
  uploadFile(body: Bytes, options?: t.UploadFileQuery & Options) { return this.json<t.UploadFileResult>({ line: "POST /v1/files", bytes: body, mediaType: "application/octet-stream", retry: "refused", options }); }
  /** Read the name and size of a file that was uploaded or produced. */
  getFile(id: string, options?: Options) { return this.json<t.GetFileResult>({ line: "GET /v1/files/{id}", path: [id], options }); }
  /** Delete a file. Transcripts keep what was read of it. */
  deleteFile(id: string, options?: Options) { return this.json<t.DeleteFileResult>({ line: "DELETE /v1/files/{id}", path: [id], options }); }
  /** Download a file. */
  getFileContent(id: string, options?: Options) { return this.download({ line: "GET /v1/files/{id}/content", path: [id], options }); }
  /** Give the result of an HTTP tool's call that was answered with 202. */
  finishToolCall(callId: string, body: t.FinishToolCallBody = {}, options?: Options) { return this.json<t.FinishToolCallResult>({ line: "POST /v1/tool-calls/{callId}", path: [callId], json: body, options }); }
  /** Register a bot's webhook and commands, and check its token and permissions. */
  setupChannel(channel: string, body: t.SetupChannelBody = {}, options?: Options) { return this.json<t.SetupChannelResult>({ line: "POST /v1/channels/{channel}/setup", path: [channel], json: body, retry: "refused", options }); }
  /** List the bots that the config turns on. */
  listChannels(options?: Options) { return this.pages<t.ListChannelsRow>({ line: "GET /v1/channels", options }); }
  /** Start a run, and deliver its answer to a chat. */
  callAgentHook(body: t.CallAgentHookBody, options?: KeyedOptions) { return this.json<t.CallAgentHookResult>({ line: "POST /hooks/agent", json: body, retry: "keyed", options }); }
  /** List the people who wait to be let in, then those who have been. */
  listPairing(options?: Options) { return this.pages<t.ListPairingRow>({ line: "GET /v1/pairing", options }); }
  /** Let the person with this code send direct messages. */
  approvePairing(body: t.ApprovePairingBody, options?: Options) { return this.json<t.ApprovePairingResult>({ line: "POST /v1/pairing/approve", json: body, retry: "refused", options }); }
  /** Remove an approval or a request. */
  revokePairing(body: t.RevokePairingBody, options?: Options) { return this.json<t.RevokePairingResult>({ line: "POST /v1/pairing/revoke", json: body, retry: "refused", options }); }
  /** List scheduled jobs. */
  listCronJobs(options?: t.ListCronJobsQuery & Options) { return this.pages<t.CronJob>({ line: "GET /v1/cron", options }); }
  /** Schedule a job. */
  createCronJob(body: t.CreateCronJobBody, options?: KeyedOptions) { return this.json<t.CronJob>({ line: "POST /v1/cron", json: body, retry: "keyed", options }); }
  /** Read a job. */
  getCronJob(id: string, options?: Options) { return this.json<t.CronJob>({ line: "GET /v1/cron/{id}", path: [id], options }); }
  /** Schedule a job under an id of your own, or replace it. */
  putCronJob(id: string, body: t.PutCronJobBody, options?: Options) { return this.json<t.CronJob>({ line: "PUT /v1/cron/{id}", path: [id], json: body, options }); }
  /** Change a job. */
  updateCronJob(id: string, body: t.UpdateCronJobBody, options?: Options) { return this.json<t.CronJob>({ line: "PATCH /v1/cron/{id}", path: [id], json: body, retry: "refused", options }); }
  /** Remove a job. A run under way goes on. */
  deleteCronJob(id: string, options?: Options) { return this.json<void>({ line: "DELETE /v1/cron/{id}", path: [id], options }); }
  /** Run a job now, beside its schedule. */
  runCronJob(id: string, options?: KeyedOptions) { return this.json<t.RunCronJobResult>({ line: "POST /v1/cron/{id}/run", path: [id], retry: "keyed", options }); }
  /** List a job's recent runs, the newest first. */
  listCronJobRuns(id: string, options?: Options) { return this.pages<t.ListCronJobRunsRow>({ line: "GET /v1/cron/{id}/runs", path: [id], options }); }
  /** List the runners that have a key, or that the config names. */
  listRunners(options?: Options) { return this.pages<t.ListRunnersRow>({ line: "GET /v1/runners", options }); }
  /** List an agent's skills, each with what it lacks. */
  listAgentSkills(id: string, options?: Options) { return this.pages<t.ListAgentSkillsRow>({ line: "GET /v1/agents/{id}/skills", path: [id], options }); }
  /** List who did what, the newest first. */
  listAudit(options?: t.ListAuditQuery & Options) { return this.pages<t.ListAuditRow>({ line: "GET /v1/audit", options }); }
  /** List what the operator did for each tenant, deleted ones included, the newest first. */
  listAdminAudit(options?: t.ListAdminAuditQuery & Options) { return this.pages<t.ListAdminAuditRow>({ line: "GET /admin/audit", options }); }
  /** Start a workflow from a script. */
  createWorkflow(body: t.CreateWorkflowBody, options?: KeyedOptions) { return this.json<t.CreateWorkflowResult>({ line: "POST /v1/workflows", json: body, retry: "keyed", options }); }
  /** Run a workflow or a batch again, reusing the results of unchanged calls. */
  rerunWorkflow(runId: string, body: t.RerunWorkflowBody = {}, options?: KeyedOptions) { return this.json<t.RerunWorkflowResult>({ line: "POST /v1/workflows/{runId}/rerun", path: [runId], json: body, retry: "keyed", options }); }
  /** Give a script's waitFor its value. */
  sendWorkflowEvent(runId: string, name: string, body: t.SendWorkflowEventBody = {}, options?: KeyedOptions) { return this.json<t.SendWorkflowEventResult>({ line: "POST /v1/workflows/{runId}/events/{name}", path: [runId, name], json: body, retry: "keyed", options }); }
  /** Start an agent for each of many items. */
  createBatch(body: t.CreateBatchBody, options?: KeyedOptions) { return this.json<t.CreateBatchResult>({ line: "POST /v1/batches", json: body, retry: "keyed", options }); }
  /** Read the results of a batch's ended items, in the items' order. */
  getBatchResults(runId: string, options?: t.GetBatchResultsQuery & Options) { return this.download({ line: "GET /v1/batches/{runId}/results", path: [runId], options }); }
  /** Read all tenants' metrics. `COVEY_METRICS_KEY` opens this route too. */
  getAdminMetrics(options?: Options) { return this.download({ line: "GET /admin/metrics", options }); }
  /** Download a user's sessions, tasks, files and jobs. */
  exportUser(id: string, options?: Options) { return this.json<void>({ line: "GET /v1/users/{id}/export", path: [id], options }); }
}
