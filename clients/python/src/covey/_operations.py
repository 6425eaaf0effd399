# Generated from the OpenAPI document by `npm run generate`. Do not edit it.
# mypy: disable-error-code="no-any-return"
from typing import Unpack

import httpx

from . import types as t
from ._async import AsyncEvents, AsyncPages, AsyncTransport
from ._call import Call
from ._sync import Events, Pages, Transport

class Operations(Transport):
    def get_health(self) -> t.GetHealthResult:
        """Whether the service is up."""
        return self._json(Call("GET /health"))
    def invoke_tool(self, body: t.InvokeToolBody, *, idempotency_key: str | None = None) -> t.InvokeToolResult:
        """Run one tool as a session, under its policy."""
        return self._json(Call("POST /tools/invoke", json=body, retry="keyed", key=idempotency_key))
    def list_sessions(self, **query: Unpack[t.ListSessionsQuery]) -> Pages[t.SessionSummary]:
        """List sessions, the most recently updated first."""
        return self._pages(Call("GET /v1/sessions", query=query))
    def get_session(self, key: str) -> t.Session:
        """Read a session."""
        return self._json(Call("GET /v1/sessions/{key}", [key]))
    def delete_session(self, key: str) -> t.DeleteSessionResult:
        """Stop a session and all below it, and erase their text."""
        return self._json(Call("DELETE /v1/sessions/{key}", [key]))
    def send_message(self, key: str, body: t.SendMessageBody | None = None, *, idempotency_key: str | None = None) -> t.SendMessageResult:
        """Send a message, or a chat command."""
        return self._json(Call("POST /v1/sessions/{key}/messages", [key], json=body or {}, retry="keyed", key=idempotency_key))
    def list_session_messages(self, key: str, **query: Unpack[t.ListSessionMessagesQuery]) -> Pages[t.Message]:
        """Read the conversation as a person sees it."""
        return self._pages(Call("GET /v1/sessions/{key}/messages", [key], query=query))
    def get_session_transcript(self, key: str) -> httpx.Response:
        """Download the exact transcript. The id of an earlier conversation gives that one."""
        return self._download(Call("GET /v1/sessions/{key}/transcript", [key]))
    def follow_session(self, key: str, **query: Unpack[t.FollowSessionQuery]) -> Events[t.SessionEvent]:
        """Follow a session, by server-sent events or a WebSocket."""
        return self._events(Call("GET /v1/sessions/{key}/events", [key], query=query))
    def list_tasks(self, **query: Unpack[t.ListTasksQuery]) -> Pages[t.TaskSummary]:
        """List tasks, the newest first."""
        return self._pages(Call("GET /v1/tasks", query=query))
    def create_task(self, body: t.CreateTaskBody, *, idempotency_key: str | None = None) -> t.CreateTaskResult:
        """Start a task, with no parent model."""
        return self._json(Call("POST /v1/tasks", json=body, retry="keyed", key=idempotency_key))
    def get_task(self, run_id: str) -> t.Task:
        """Read a task."""
        return self._json(Call("GET /v1/tasks/{runId}", [run_id]))
    def explain_task(self, run_id: str) -> t.ExplainTaskResult:
        """Say what a task is waiting for."""
        return self._json(Call("GET /v1/tasks/{runId}/why", [run_id]))
    def cancel_task(self, run_id: str) -> t.Task:
        """Stop a task, and all below it."""
        return self._json(Call("POST /v1/tasks/{runId}/cancel", [run_id]))
    def redeliver_task(self, run_id: str) -> t.Task:
        """Send an undelivered result again."""
        return self._json(Call("POST /v1/tasks/{runId}/redeliver", [run_id], retry="refused"))
    def get_lane(self) -> t.GetLaneResult:
        """Read the load of the sub-agent lane."""
        return self._json(Call("GET /v1/lane"))
    def list_doctor_models(self) -> t.ListDoctorModelsResult:
        """List the models that the config names."""
        return self._json(Call("GET /v1/doctor/models"))
    def check_model(self, body: t.CheckModelBody) -> t.CheckModelResult:
        """Make one small call with a tool to a model."""
        return self._json(Call("POST /v1/doctor/models", json=body, retry="refused"))
    def get_doctor(self, **query: Unpack[t.GetDoctorQuery]) -> t.GetDoctorResult:
        """Check the tenant's objects."""
        return self._json(Call("GET /v1/doctor", query=query))
    def run_doctor(self, **query: Unpack[t.RunDoctorQuery]) -> t.RunDoctorResult:
        """Check them, and mend what can be."""
        return self._json(Call("POST /v1/doctor", query=query, retry="refused"))
    def maintain_tasks(self, body: t.MaintainTasksBody | None = None) -> t.MaintainTasksResult:
        """Compare the records of unfinished tasks with their sessions, and end stale runs."""
        return self._json(Call("POST /v1/tasks/maintenance", json=body or {}, retry="refused"))
    def list_agent_files(self, id: str, **query: Unpack[t.ListAgentFilesQuery]) -> Pages[t.ListAgentFilesRow]:
        """List the files of an agent's workspace."""
        return self._pages(Call("GET /v1/agents/{id}/files", [id], query=query))
    def get_agent_file(self, id: str, path: str) -> httpx.Response:
        """Read a file of an agent's workspace."""
        return self._download(Call("GET /v1/agents/{id}/files/{path}", [id, path]))
    def put_agent_file(self, id: str, path: str, body: str | bytes, **query: Unpack[t.PutAgentFileQuery]) -> t.PutAgentFileResult:
        """Write a file. The body is its bytes."""
        return self._json(Call("PUT /v1/agents/{id}/files/{path}", [id, path], content=body, media_type="application/octet-stream", query=query))
    def delete_agent_file(self, id: str, path: str) -> t.DeleteAgentFileResult:
        """Delete a file."""
        return self._json(Call("DELETE /v1/agents/{id}/files/{path}", [id, path]))
    def list_session_files(self, key: str, **query: Unpack[t.ListSessionFilesQuery]) -> Pages[t.ListSessionFilesRow]:
        """List the files of the workspace that a session uses."""
        return self._pages(Call("GET /v1/sessions/{key}/files", [key], query=query))
    def get_session_file(self, key: str, path: str) -> httpx.Response:
        """Read a file of the workspace that a session uses."""
        return self._download(Call("GET /v1/sessions/{key}/files/{path}", [key, path]))
    def list_approvals(self, **query: Unpack[t.ListApprovalsQuery]) -> Pages[t.Approval]:
        """List approvals, the newest first."""
        return self._pages(Call("GET /v1/approvals", query=query))
    def decide_approval(self, id: str, body: t.DecideApprovalBody) -> t.Approval:
        """Approve or deny a tool call."""
        return self._json(Call("POST /v1/approvals/{id}", [id], json=body, retry="refused"))
    def follow_tree(self, **query: Unpack[t.FollowTreeQuery]) -> Events[t.TreeEvent]:
        """Follow every task of a tree, by server-sent events."""
        return self._events(Call("GET /v1/tree/events", query=query))
    def list_session_steps(self, key: str, **query: Unpack[t.ListSessionStepsQuery]) -> Pages[t.ListSessionStepsRow]:
        """List a session's model and tool calls, with their times and without their text."""
        return self._pages(Call("GET /v1/sessions/{key}/steps", [key], query=query))
    def list_session_conversations(self, key: str, **query: Unpack[t.ListSessionConversationsQuery]) -> Pages[t.ListSessionConversationsRow]:
        """List a session's conversations, the newest first. `/new` ends one."""
        return self._pages(Call("GET /v1/sessions/{key}/conversations", [key], query=query))
    def list_session_entries(self, key: str, **query: Unpack[t.ListSessionEntriesQuery]) -> Pages[t.ListSessionEntriesRow]:
        """Read a range of entries from any of a session's conversations, without the bytes of images."""
        return self._pages(Call("GET /v1/sessions/{key}/entries", [key], query=query))
    def list_session_queue(self, key: str) -> Pages[t.ListSessionQueueRow]:
        """List the messages and steers that a session has yet to read."""
        return self._pages(Call("GET /v1/sessions/{key}/queue", [key]))
    def get_me(self) -> t.GetMeResult:
        """Say whose key this is, and what it may do."""
        return self._json(Call("GET /v1/me"))
    def put_config(self, body: str | bytes) -> t.PutConfigResult:
        """Store a config file as a new version."""
        return self._json(Call("PUT /v1/config", content=body, media_type="text/plain"))
    def get_config(self, **query: Unpack[t.GetConfigQuery]) -> t.GetConfigResult:
        """Read the config, with each credential as a reference to a secret."""
        return self._json(Call("GET /v1/config", query=query))
    def list_config_versions(self, **query: Unpack[t.ListConfigVersionsQuery]) -> Pages[t.ListConfigVersionsRow]:
        """List the config's versions, the newest first."""
        return self._pages(Call("GET /v1/config/versions", query=query))
    def rollback_config(self, body: t.RollbackConfigBody) -> t.RollbackConfigResult:
        """Store an earlier version again as the newest."""
        return self._json(Call("POST /v1/config/rollback", json=body, retry="refused"))
    def get_config_schema(self) -> httpx.Response:
        """The config's JSON Schema. It needs no key, so that an editor can fetch it."""
        return self._download(Call("GET /v1/config/schema"))
    def check_config(self, body: str | bytes) -> t.CheckConfigResult:
        """Say what is wrong with a config file, and at which lines. It stores nothing."""
        return self._json(Call("POST /v1/config/check", content=body, media_type="text/plain", retry="refused"))
    def list_config_providers(self) -> Pages[t.ListConfigProvidersRow]:
        """List the providers that need no config: those that the operator pays for, and the built-in ones."""
        return self._pages(Call("GET /v1/config/providers"))
    def list_secrets(self) -> Pages[t.ListSecretsRow]:
        """List the secrets' names. No route gives a value back."""
        return self._pages(Call("GET /v1/secrets"))
    def put_secret(self, name: str, body: t.PutSecretBody) -> t.PutSecretResult:
        """Set a secret."""
        return self._json(Call("PUT /v1/secrets/{name}", [name], json=body))
    def delete_secret(self, name: str) -> t.DeleteSecretResult:
        """Delete a secret."""
        return self._json(Call("DELETE /v1/secrets/{name}", [name]))
    def create_key(self, body: t.CreateKeyBody | None = None) -> t.CreateKeyResult:
        """Make a key, by default with the scope write."""
        return self._json(Call("POST /v1/keys", json=body or {}, retry="refused"))
    def list_keys(self) -> Pages[t.ListKeysRow]:
        """List the keys."""
        return self._pages(Call("GET /v1/keys"))
    def delete_key(self, id: str) -> t.DeleteKeyResult:
        """Revoke a key."""
        return self._json(Call("DELETE /v1/keys/{id}", [id]))
    def list_usage(self, **query: Unpack[t.ListUsageQuery]) -> Pages[t.ListUsageRow]:
        """Model calls, tokens and cost by day, agent, model and payer."""
        return self._pages(Call("GET /v1/usage", query=query))
    def list_admin_usage(self, **query: Unpack[t.ListAdminUsageQuery]) -> Pages[t.ListAdminUsageRow]:
        """Model calls, tokens and cost by day, tenant, model and payer, deleted tenants included."""
        return self._pages(Call("GET /admin/usage", query=query))
    def list_users(self, **query: Unpack[t.ListUsersQuery]) -> Pages[t.ListUsersRow]:
        """List the end users that have work or a token, with their usage."""
        return self._pages(Call("GET /v1/users", query=query))
    def get_user(self, id: str) -> t.GetUserResult:
        """Read an end user's usage."""
        return self._json(Call("GET /v1/users/{id}", [id]))
    def delete_user(self, id: str) -> t.DeleteUserResult:
        """Stop a user's work, end their tokens and erase their data. Usage totals stay."""
        return self._json(Call("DELETE /v1/users/{id}", [id]))
    def create_user_token(self, id: str, body: t.CreateUserTokenBody | None = None) -> t.CreateUserTokenResult:
        """Make a token with which a browser acts as that user alone."""
        return self._json(Call("POST /v1/users/{id}/tokens", [id], json=body or {}))
    def export_tenant(self) -> httpx.Response:
        """Download the tenant, without its keys and its secrets' values."""
        return self._download(Call("GET /v1/export"))
    def import_tenant(self, body: str | bytes) -> t.ImportTenantResult:
        """Add an export to the tenant. It is safe to repeat."""
        return self._json(Call("POST /v1/import", content=body, media_type="application/x-ndjson", retry="refused"))
    def create_admin_tenant(self, body: t.CreateAdminTenantBody) -> t.CreateAdminTenantResult:
        """Make a tenant, with a key that has the scope admin."""
        return self._json(Call("POST /admin/tenants", json=body, retry="refused"))
    def list_admin_tenants(self, **query: Unpack[t.ListAdminTenantsQuery]) -> Pages[t.Tenant]:
        """List the tenants."""
        return self._pages(Call("GET /admin/tenants", query=query))
    def put_admin_tenant(self, id: str, body: t.PutAdminTenantBody | None = None) -> t.PutAdminTenantResult:
        """Make a tenant or change it. What is left out stays as it is."""
        return self._json(Call("PUT /admin/tenants/{id}", [id], json=body or {}))
    def get_admin_tenant(self, id: str) -> t.Tenant:
        """Read a tenant's state and quotas."""
        return self._json(Call("GET /admin/tenants/{id}", [id]))
    def delete_admin_tenant(self, id: str) -> t.DeleteAdminTenantResult:
        """Stop a tenant's work and erase all of its data. Its usage totals stay."""
        return self._json(Call("DELETE /admin/tenants/{id}", [id]))
    def create_admin_tenant_key(self, id: str, body: t.CreateAdminTenantKeyBody | None = None) -> t.CreateAdminTenantKeyResult:
        """Make another key, by default with the scope admin."""
        return self._json(Call("POST /admin/tenants/{id}/keys", [id], json=body or {}, retry="refused"))
    def suspend_admin_tenant(self, id: str) -> t.Tenant:
        """Pause a tenant's work and refuse new work."""
        return self._json(Call("POST /admin/tenants/{id}/suspend", [id], retry="refused"))
    def resume_admin_tenant(self, id: str) -> t.Tenant:
        """Let a suspended tenant's work go on."""
        return self._json(Call("POST /admin/tenants/{id}/resume", [id], retry="refused"))
    def reseal_admin_tenant(self, id: str, **query: Unpack[t.ResealAdminTenantQuery]) -> t.ResealAdminTenantResult:
        """Encrypt a tenant's secrets again under the current master key."""
        return self._json(Call("POST /admin/tenants/{id}/reseal", [id], query=query, retry="refused"))
    def list_admin_tasks(self, **query: Unpack[t.ListAdminTasksQuery]) -> Pages[t.ListAdminTasksRow]:
        """Stuck and undelivered tasks of all tenants."""
        return self._pages(Call("GET /admin/tasks", query=query))
    def upload_file(self, body: str | bytes, **query: Unpack[t.UploadFileQuery]) -> t.UploadFileResult:
        """Upload a file, to attach it by its id. The body is its bytes."""
        return self._json(Call("POST /v1/files", content=body, media_type="application/octet-stream", query=query, retry="refused"))
    def get_file(self, id: str) -> t.GetFileResult:
        """Read the name and size of a file that was uploaded or produced."""
        return self._json(Call("GET /v1/files/{id}", [id]))
    def delete_file(self, id: str) -> t.DeleteFileResult:
        """Delete a file. Transcripts keep what was read of it."""
        return self._json(Call("DELETE /v1/files/{id}", [id]))
    def get_file_content(self, id: str) -> httpx.Response:
        """Download a file."""
        return self._download(Call("GET /v1/files/{id}/content", [id]))
    def finish_tool_call(self, call_id: str, body: t.FinishToolCallBody | None = None) -> t.FinishToolCallResult:
        """Give the result of an HTTP tool's call that was answered with 202."""
        return self._json(Call("POST /v1/tool-calls/{callId}", [call_id], json=body or {}))
    def setup_channel(self, channel: str, body: t.SetupChannelBody | None = None) -> t.SetupChannelResult:
        """Register a bot's webhook and commands, and check its token and permissions."""
        return self._json(Call("POST /v1/channels/{channel}/setup", [channel], json=body or {}, retry="refused"))
    def list_channels(self) -> Pages[t.ListChannelsRow]:
        """List the bots that the config turns on."""
        return self._pages(Call("GET /v1/channels"))
    def call_agent_hook(self, body: t.CallAgentHookBody, *, idempotency_key: str | None = None) -> t.CallAgentHookResult:
        """Start a run, and deliver its answer to a chat."""
        return self._json(Call("POST /hooks/agent", json=body, retry="keyed", key=idempotency_key))
    def list_pairing(self) -> Pages[t.ListPairingRow]:
        """List the people who wait to be let in, then those who have been."""
        return self._pages(Call("GET /v1/pairing"))
    def approve_pairing(self, body: t.ApprovePairingBody) -> t.ApprovePairingResult:
        """Let the person with this code send direct messages."""
        return self._json(Call("POST /v1/pairing/approve", json=body, retry="refused"))
    def revoke_pairing(self, body: t.RevokePairingBody) -> t.RevokePairingResult:
        """Remove an approval or a request."""
        return self._json(Call("POST /v1/pairing/revoke", json=body, retry="refused"))
    def list_cron_jobs(self, **query: Unpack[t.ListCronJobsQuery]) -> Pages[t.CronJob]:
        """List scheduled jobs."""
        return self._pages(Call("GET /v1/cron", query=query))
    def create_cron_job(self, body: t.CreateCronJobBody, *, idempotency_key: str | None = None) -> t.CronJob:
        """Schedule a job."""
        return self._json(Call("POST /v1/cron", json=body, retry="keyed", key=idempotency_key))
    def get_cron_job(self, id: str) -> t.CronJob:
        """Read a job."""
        return self._json(Call("GET /v1/cron/{id}", [id]))
    def put_cron_job(self, id: str, body: t.PutCronJobBody) -> t.CronJob:
        """Schedule a job under an id of your own, or replace it."""
        return self._json(Call("PUT /v1/cron/{id}", [id], json=body))
    def update_cron_job(self, id: str, body: t.UpdateCronJobBody) -> t.CronJob:
        """Change a job."""
        return self._json(Call("PATCH /v1/cron/{id}", [id], json=body, retry="refused"))
    def delete_cron_job(self, id: str) -> None:
        """Remove a job. A run under way goes on."""
        return self._json(Call("DELETE /v1/cron/{id}", [id]))
    def run_cron_job(self, id: str, *, idempotency_key: str | None = None) -> t.RunCronJobResult:
        """Run a job now, beside its schedule."""
        return self._json(Call("POST /v1/cron/{id}/run", [id], retry="keyed", key=idempotency_key))
    def list_cron_job_runs(self, id: str) -> Pages[t.ListCronJobRunsRow]:
        """List a job's recent runs, the newest first."""
        return self._pages(Call("GET /v1/cron/{id}/runs", [id]))
    def list_runners(self) -> Pages[t.ListRunnersRow]:
        """List the runners that have a key, or that the config names."""
        return self._pages(Call("GET /v1/runners"))
    def list_agent_skills(self, id: str) -> Pages[t.ListAgentSkillsRow]:
        """List an agent's skills, each with what it lacks."""
        return self._pages(Call("GET /v1/agents/{id}/skills", [id]))
    def list_audit(self, **query: Unpack[t.ListAuditQuery]) -> Pages[t.ListAuditRow]:
        """List who did what, the newest first."""
        return self._pages(Call("GET /v1/audit", query=query))
    def list_admin_audit(self, **query: Unpack[t.ListAdminAuditQuery]) -> Pages[t.ListAdminAuditRow]:
        """List what the operator did for each tenant, deleted ones included, the newest first."""
        return self._pages(Call("GET /admin/audit", query=query))
    def create_workflow(self, body: t.CreateWorkflowBody, *, idempotency_key: str | None = None) -> t.CreateWorkflowResult:
        """Start a workflow from a script."""
        return self._json(Call("POST /v1/workflows", json=body, retry="keyed", key=idempotency_key))
    def rerun_workflow(self, run_id: str, body: t.RerunWorkflowBody | None = None, *, idempotency_key: str | None = None) -> t.RerunWorkflowResult:
        """Run a workflow or a batch again, reusing the results of unchanged calls."""
        return self._json(Call("POST /v1/workflows/{runId}/rerun", [run_id], json=body or {}, retry="keyed", key=idempotency_key))
    def send_workflow_event(self, run_id: str, name: str, body: t.SendWorkflowEventBody | None = None, *, idempotency_key: str | None = None) -> t.SendWorkflowEventResult:
        """Give a script's waitFor its value."""
        return self._json(Call("POST /v1/workflows/{runId}/events/{name}", [run_id, name], json=body or {}, retry="keyed", key=idempotency_key))
    def create_batch(self, body: t.CreateBatchBody, *, idempotency_key: str | None = None) -> t.CreateBatchResult:
        """Start an agent for each of many items."""
        return self._json(Call("POST /v1/batches", json=body, retry="keyed", key=idempotency_key))
    def get_batch_results(self, run_id: str, **query: Unpack[t.GetBatchResultsQuery]) -> httpx.Response:
        """Read the results of a batch's ended items, in the items' order."""
        return self._download(Call("GET /v1/batches/{runId}/results", [run_id], query=query))
    def get_admin_metrics(self) -> httpx.Response:
        """Read all tenants' metrics. `COVEY_METRICS_KEY` opens this route too."""
        return self._download(Call("GET /admin/metrics"))
    def export_user(self, id: str) -> None:
        """Download a user's sessions, tasks, files and jobs."""
        return self._json(Call("GET /v1/users/{id}/export", [id]))

class AsyncOperations(AsyncTransport):
    async def get_health(self) -> t.GetHealthResult:
        """Whether the service is up."""
        return await self._json(Call("GET /health"))
    async def invoke_tool(self, body: t.InvokeToolBody, *, idempotency_key: str | None = None) -> t.InvokeToolResult:
        """Run one tool as a session, under its policy."""
        return await self._json(Call("POST /tools/invoke", json=body, retry="keyed", key=idempotency_key))
    def list_sessions(self, **query: Unpack[t.ListSessionsQuery]) -> AsyncPages[t.SessionSummary]:
        """List sessions, the most recently updated first."""
        return self._pages(Call("GET /v1/sessions", query=query))
    async def get_session(self, key: str) -> t.Session:
        """Read a session."""
        return await self._json(Call("GET /v1/sessions/{key}", [key]))
    async def delete_session(self, key: str) -> t.DeleteSessionResult:
        """Stop a session and all below it, and erase their text."""
        return await self._json(Call("DELETE /v1/sessions/{key}", [key]))
    async def send_message(self, key: str, body: t.SendMessageBody | None = None, *, idempotency_key: str | None = None) -> t.SendMessageResult:
        """Send a message, or a chat command."""
        return await self._json(Call("POST /v1/sessions/{key}/messages", [key], json=body or {}, retry="keyed", key=idempotency_key))
    def list_session_messages(self, key: str, **query: Unpack[t.ListSessionMessagesQuery]) -> AsyncPages[t.Message]:
        """Read the conversation as a person sees it."""
        return self._pages(Call("GET /v1/sessions/{key}/messages", [key], query=query))
    async def get_session_transcript(self, key: str) -> httpx.Response:
        """Download the exact transcript. The id of an earlier conversation gives that one."""
        return await self._download(Call("GET /v1/sessions/{key}/transcript", [key]))
    def follow_session(self, key: str, **query: Unpack[t.FollowSessionQuery]) -> AsyncEvents[t.SessionEvent]:
        """Follow a session, by server-sent events or a WebSocket."""
        return self._events(Call("GET /v1/sessions/{key}/events", [key], query=query))
    def list_tasks(self, **query: Unpack[t.ListTasksQuery]) -> AsyncPages[t.TaskSummary]:
        """List tasks, the newest first."""
        return self._pages(Call("GET /v1/tasks", query=query))
    async def create_task(self, body: t.CreateTaskBody, *, idempotency_key: str | None = None) -> t.CreateTaskResult:
        """Start a task, with no parent model."""
        return await self._json(Call("POST /v1/tasks", json=body, retry="keyed", key=idempotency_key))
    async def get_task(self, run_id: str) -> t.Task:
        """Read a task."""
        return await self._json(Call("GET /v1/tasks/{runId}", [run_id]))
    async def explain_task(self, run_id: str) -> t.ExplainTaskResult:
        """Say what a task is waiting for."""
        return await self._json(Call("GET /v1/tasks/{runId}/why", [run_id]))
    async def cancel_task(self, run_id: str) -> t.Task:
        """Stop a task, and all below it."""
        return await self._json(Call("POST /v1/tasks/{runId}/cancel", [run_id]))
    async def redeliver_task(self, run_id: str) -> t.Task:
        """Send an undelivered result again."""
        return await self._json(Call("POST /v1/tasks/{runId}/redeliver", [run_id], retry="refused"))
    async def get_lane(self) -> t.GetLaneResult:
        """Read the load of the sub-agent lane."""
        return await self._json(Call("GET /v1/lane"))
    async def list_doctor_models(self) -> t.ListDoctorModelsResult:
        """List the models that the config names."""
        return await self._json(Call("GET /v1/doctor/models"))
    async def check_model(self, body: t.CheckModelBody) -> t.CheckModelResult:
        """Make one small call with a tool to a model."""
        return await self._json(Call("POST /v1/doctor/models", json=body, retry="refused"))
    async def get_doctor(self, **query: Unpack[t.GetDoctorQuery]) -> t.GetDoctorResult:
        """Check the tenant's objects."""
        return await self._json(Call("GET /v1/doctor", query=query))
    async def run_doctor(self, **query: Unpack[t.RunDoctorQuery]) -> t.RunDoctorResult:
        """Check them, and mend what can be."""
        return await self._json(Call("POST /v1/doctor", query=query, retry="refused"))
    async def maintain_tasks(self, body: t.MaintainTasksBody | None = None) -> t.MaintainTasksResult:
        """Compare the records of unfinished tasks with their sessions, and end stale runs."""
        return await self._json(Call("POST /v1/tasks/maintenance", json=body or {}, retry="refused"))
    def list_agent_files(self, id: str, **query: Unpack[t.ListAgentFilesQuery]) -> AsyncPages[t.ListAgentFilesRow]:
        """List the files of an agent's workspace."""
        return self._pages(Call("GET /v1/agents/{id}/files", [id], query=query))
    async def get_agent_file(self, id: str, path: str) -> httpx.Response:
        """Read a file of an agent's workspace."""
        return await self._download(Call("GET /v1/agents/{id}/files/{path}", [id, path]))
    async def put_agent_file(self, id: str, path: str, body: str | bytes, **query: Unpack[t.PutAgentFileQuery]) -> t.PutAgentFileResult:
        """Write a file. The body is its bytes."""
        return await self._json(Call("PUT /v1/agents/{id}/files/{path}", [id, path], content=body, media_type="application/octet-stream", query=query))
    async def delete_agent_file(self, id: str, path: str) -> t.DeleteAgentFileResult:
        """Delete a file."""
        return await self._json(Call("DELETE /v1/agents/{id}/files/{path}", [id, path]))
    def list_session_files(self, key: str, **query: Unpack[t.ListSessionFilesQuery]) -> AsyncPages[t.ListSessionFilesRow]:
        """List the files of the workspace that a session uses."""
        return self._pages(Call("GET /v1/sessions/{key}/files", [key], query=query))
    async def get_session_file(self, key: str, path: str) -> httpx.Response:
        """Read a file of the workspace that a session uses."""
        return await self._download(Call("GET /v1/sessions/{key}/files/{path}", [key, path]))
    def list_approvals(self, **query: Unpack[t.ListApprovalsQuery]) -> AsyncPages[t.Approval]:
        """List approvals, the newest first."""
        return self._pages(Call("GET /v1/approvals", query=query))
    async def decide_approval(self, id: str, body: t.DecideApprovalBody) -> t.Approval:
        """Approve or deny a tool call."""
        return await self._json(Call("POST /v1/approvals/{id}", [id], json=body, retry="refused"))
    def follow_tree(self, **query: Unpack[t.FollowTreeQuery]) -> AsyncEvents[t.TreeEvent]:
        """Follow every task of a tree, by server-sent events."""
        return self._events(Call("GET /v1/tree/events", query=query))
    def list_session_steps(self, key: str, **query: Unpack[t.ListSessionStepsQuery]) -> AsyncPages[t.ListSessionStepsRow]:
        """List a session's model and tool calls, with their times and without their text."""
        return self._pages(Call("GET /v1/sessions/{key}/steps", [key], query=query))
    def list_session_conversations(self, key: str, **query: Unpack[t.ListSessionConversationsQuery]) -> AsyncPages[t.ListSessionConversationsRow]:
        """List a session's conversations, the newest first. `/new` ends one."""
        return self._pages(Call("GET /v1/sessions/{key}/conversations", [key], query=query))
    def list_session_entries(self, key: str, **query: Unpack[t.ListSessionEntriesQuery]) -> AsyncPages[t.ListSessionEntriesRow]:
        """Read a range of entries from any of a session's conversations, without the bytes of images."""
        return self._pages(Call("GET /v1/sessions/{key}/entries", [key], query=query))
    def list_session_queue(self, key: str) -> AsyncPages[t.ListSessionQueueRow]:
        """List the messages and steers that a session has yet to read."""
        return self._pages(Call("GET /v1/sessions/{key}/queue", [key]))
    async def get_me(self) -> t.GetMeResult:
        """Say whose key this is, and what it may do."""
        return await self._json(Call("GET /v1/me"))
    async def put_config(self, body: str | bytes) -> t.PutConfigResult:
        """Store a config file as a new version."""
        return await self._json(Call("PUT /v1/config", content=body, media_type="text/plain"))
    async def get_config(self, **query: Unpack[t.GetConfigQuery]) -> t.GetConfigResult:
        """Read the config, with each credential as a reference to a secret."""
        return await self._json(Call("GET /v1/config", query=query))
    def list_config_versions(self, **query: Unpack[t.ListConfigVersionsQuery]) -> AsyncPages[t.ListConfigVersionsRow]:
        """List the config's versions, the newest first."""
        return self._pages(Call("GET /v1/config/versions", query=query))
    async def rollback_config(self, body: t.RollbackConfigBody) -> t.RollbackConfigResult:
        """Store an earlier version again as the newest."""
        return await self._json(Call("POST /v1/config/rollback", json=body, retry="refused"))
    async def get_config_schema(self) -> httpx.Response:
        """The config's JSON Schema. It needs no key, so that an editor can fetch it."""
        return await self._download(Call("GET /v1/config/schema"))
    async def check_config(self, body: str | bytes) -> t.CheckConfigResult:
        """Say what is wrong with a config file, and at which lines. It stores nothing."""
        return await self._json(Call("POST /v1/config/check", content=body, media_type="text/plain", retry="refused"))
    def list_config_providers(self) -> AsyncPages[t.ListConfigProvidersRow]:
        """List the providers that need no config: those that the operator pays for, and the built-in ones."""
        return self._pages(Call("GET /v1/config/providers"))
    def list_secrets(self) -> AsyncPages[t.ListSecretsRow]:
        """List the secrets' names. No route gives a value back."""
        return self._pages(Call("GET /v1/secrets"))
    async def put_secret(self, name: str, body: t.PutSecretBody) -> t.PutSecretResult:
        """Set a secret."""
        return await self._json(Call("PUT /v1/secrets/{name}", [name], json=body))
    async def delete_secret(self, name: str) -> t.DeleteSecretResult:
        """Delete a secret."""
        return await self._json(Call("DELETE /v1/secrets/{name}", [name]))
    async def create_key(self, body: t.CreateKeyBody | None = None) -> t.CreateKeyResult:
        """Make a key, by default with the scope write."""
        return await self._json(Call("POST /v1/keys", json=body or {}, retry="refused"))
    def list_keys(self) -> AsyncPages[t.ListKeysRow]:
        """List the keys."""
        return self._pages(Call("GET /v1/keys"))
    async def delete_key(self, id: str) -> t.DeleteKeyResult:
        """Revoke a key."""
        return await self._json(Call("DELETE /v1/keys/{id}", [id]))
    def list_usage(self, **query: Unpack[t.ListUsageQuery]) -> AsyncPages[t.ListUsageRow]:
        """Model calls, tokens and cost by day, agent, model and payer."""
        return self._pages(Call("GET /v1/usage", query=query))
    def list_admin_usage(self, **query: Unpack[t.ListAdminUsageQuery]) -> AsyncPages[t.ListAdminUsageRow]:
        """Model calls, tokens and cost by day, tenant, model and payer, deleted tenants included."""
        return self._pages(Call("GET /admin/usage", query=query))
    def list_users(self, **query: Unpack[t.ListUsersQuery]) -> AsyncPages[t.ListUsersRow]:
        """List the end users that have work or a token, with their usage."""
        return self._pages(Call("GET /v1/users", query=query))
    async def get_user(self, id: str) -> t.GetUserResult:
        """Read an end user's usage."""
        return await self._json(Call("GET /v1/users/{id}", [id]))
    async def delete_user(self, id: str) -> t.DeleteUserResult:
        """Stop a user's work, end their tokens and erase their data. Usage totals stay."""
        return await self._json(Call("DELETE /v1/users/{id}", [id]))
    async def create_user_token(self, id: str, body: t.CreateUserTokenBody | None = None) -> t.CreateUserTokenResult:
        """Make a token with which a browser acts as that user alone."""
        return await self._json(Call("POST /v1/users/{id}/tokens", [id], json=body or {}))
    async def export_tenant(self) -> httpx.Response:
        """Download the tenant, without its keys and its secrets' values."""
        return await self._download(Call("GET /v1/export"))
    async def import_tenant(self, body: str | bytes) -> t.ImportTenantResult:
        """Add an export to the tenant. It is safe to repeat."""
        return await self._json(Call("POST /v1/import", content=body, media_type="application/x-ndjson", retry="refused"))
    async def create_admin_tenant(self, body: t.CreateAdminTenantBody) -> t.CreateAdminTenantResult:
        """Make a tenant, with a key that has the scope admin."""
        return await self._json(Call("POST /admin/tenants", json=body, retry="refused"))
    def list_admin_tenants(self, **query: Unpack[t.ListAdminTenantsQuery]) -> AsyncPages[t.Tenant]:
        """List the tenants."""
        return self._pages(Call("GET /admin/tenants", query=query))
    async def put_admin_tenant(self, id: str, body: t.PutAdminTenantBody | None = None) -> t.PutAdminTenantResult:
        """Make a tenant or change it. What is left out stays as it is."""
        return await self._json(Call("PUT /admin/tenants/{id}", [id], json=body or {}))
    async def get_admin_tenant(self, id: str) -> t.Tenant:
        """Read a tenant's state and quotas."""
        return await self._json(Call("GET /admin/tenants/{id}", [id]))
    async def delete_admin_tenant(self, id: str) -> t.DeleteAdminTenantResult:
        """Stop a tenant's work and erase all of its data. Its usage totals stay."""
        return await self._json(Call("DELETE /admin/tenants/{id}", [id]))
    async def create_admin_tenant_key(self, id: str, body: t.CreateAdminTenantKeyBody | None = None) -> t.CreateAdminTenantKeyResult:
        """Make another key, by default with the scope admin."""
        return await self._json(Call("POST /admin/tenants/{id}/keys", [id], json=body or {}, retry="refused"))
    async def suspend_admin_tenant(self, id: str) -> t.Tenant:
        """Pause a tenant's work and refuse new work."""
        return await self._json(Call("POST /admin/tenants/{id}/suspend", [id], retry="refused"))
    async def resume_admin_tenant(self, id: str) -> t.Tenant:
        """Let a suspended tenant's work go on."""
        return await self._json(Call("POST /admin/tenants/{id}/resume", [id], retry="refused"))
    async def reseal_admin_tenant(self, id: str, **query: Unpack[t.ResealAdminTenantQuery]) -> t.ResealAdminTenantResult:
        """Encrypt a tenant's secrets again under the current master key."""
        return await self._json(Call("POST /admin/tenants/{id}/reseal", [id], query=query, retry="refused"))
    def list_admin_tasks(self, **query: Unpack[t.ListAdminTasksQuery]) -> AsyncPages[t.ListAdminTasksRow]:
        """Stuck and undelivered tasks of all tenants."""
        return self._pages(Call("GET /admin/tasks", query=query))
    async def upload_file(self, body: str | bytes, **query: Unpack[t.UploadFileQuery]) -> t.UploadFileResult:
        """Upload a file, to attach it by its id. The body is its bytes."""
        return await self._json(Call("POST /v1/files", content=body, media_type="application/octet-stream", query=query, retry="refused"))
    async def get_file(self, id: str) -> t.GetFileResult:
        """Read the name and size of a file that was uploaded or produced."""
        return await self._json(Call("GET /v1/files/{id}", [id]))
    async def delete_file(self, id: str) -> t.DeleteFileResult:
        """Delete a file. Transcripts keep what was read of it."""
        return await self._json(Call("DELETE /v1/files/{id}", [id]))
    async def get_file_content(self, id: str) -> httpx.Response:
        """Download a file."""
        return await self._download(Call("GET /v1/files/{id}/content", [id]))
    async def finish_tool_call(self, call_id: str, body: t.FinishToolCallBody | None = None) -> t.FinishToolCallResult:
        """Give the result of an HTTP tool's call that was answered with 202."""
        return await self._json(Call("POST /v1/tool-calls/{callId}", [call_id], json=body or {}))
    async def setup_channel(self, channel: str, body: t.SetupChannelBody | None = None) -> t.SetupChannelResult:
        """Register a bot's webhook and commands, and check its token and permissions."""
        return await self._json(Call("POST /v1/channels/{channel}/setup", [channel], json=body or {}, retry="refused"))
    def list_channels(self) -> AsyncPages[t.ListChannelsRow]:
        """List the bots that the config turns on."""
        return self._pages(Call("GET /v1/channels"))
    async def call_agent_hook(self, body: t.CallAgentHookBody, *, idempotency_key: str | None = None) -> t.CallAgentHookResult:
        """Start a run, and deliver its answer to a chat."""
        return await self._json(Call("POST /hooks/agent", json=body, retry="keyed", key=idempotency_key))
    def list_pairing(self) -> AsyncPages[t.ListPairingRow]:
        """List the people who wait to be let in, then those who have been."""
        return self._pages(Call("GET /v1/pairing"))
    async def approve_pairing(self, body: t.ApprovePairingBody) -> t.ApprovePairingResult:
        """Let the person with this code send direct messages."""
        return await self._json(Call("POST /v1/pairing/approve", json=body, retry="refused"))
    async def revoke_pairing(self, body: t.RevokePairingBody) -> t.RevokePairingResult:
        """Remove an approval or a request."""
        return await self._json(Call("POST /v1/pairing/revoke", json=body, retry="refused"))
    def list_cron_jobs(self, **query: Unpack[t.ListCronJobsQuery]) -> AsyncPages[t.CronJob]:
        """List scheduled jobs."""
        return self._pages(Call("GET /v1/cron", query=query))
    async def create_cron_job(self, body: t.CreateCronJobBody, *, idempotency_key: str | None = None) -> t.CronJob:
        """Schedule a job."""
        return await self._json(Call("POST /v1/cron", json=body, retry="keyed", key=idempotency_key))
    async def get_cron_job(self, id: str) -> t.CronJob:
        """Read a job."""
        return await self._json(Call("GET /v1/cron/{id}", [id]))
    async def put_cron_job(self, id: str, body: t.PutCronJobBody) -> t.CronJob:
        """Schedule a job under an id of your own, or replace it."""
        return await self._json(Call("PUT /v1/cron/{id}", [id], json=body))
    async def update_cron_job(self, id: str, body: t.UpdateCronJobBody) -> t.CronJob:
        """Change a job."""
        return await self._json(Call("PATCH /v1/cron/{id}", [id], json=body, retry="refused"))
    async def delete_cron_job(self, id: str) -> None:
        """Remove a job. A run under way goes on."""
        return await self._json(Call("DELETE /v1/cron/{id}", [id]))
    async def run_cron_job(self, id: str, *, idempotency_key: str | None = None) -> t.RunCronJobResult:
        """Run a job now, beside its schedule."""
        return await self._json(Call("POST /v1/cron/{id}/run", [id], retry="keyed", key=idempotency_key))
    def list_cron_job_runs(self, id: str) -> AsyncPages[t.ListCronJobRunsRow]:
        """List a job's recent runs, the newest first."""
        return self._pages(Call("GET /v1/cron/{id}/runs", [id]))
    def list_runners(self) -> AsyncPages[t.ListRunnersRow]:
        """List the runners that have a key, or that the config names."""
        return self._pages(Call("GET /v1/runners"))
    def list_agent_skills(self, id: str) -> AsyncPages[t.ListAgentSkillsRow]:
        """List an agent's skills, each with what it lacks."""
        return self._pages(Call("GET /v1/agents/{id}/skills", [id]))
    def list_audit(self, **query: Unpack[t.ListAuditQuery]) -> AsyncPages[t.ListAuditRow]:
        """List who did what, the newest first."""
        return self._pages(Call("GET /v1/audit", query=query))
    def list_admin_audit(self, **query: Unpack[t.ListAdminAuditQuery]) -> AsyncPages[t.ListAdminAuditRow]:
        """List what the operator did for each tenant, deleted ones included, the newest first."""
        return self._pages(Call("GET /admin/audit", query=query))
    async def create_workflow(self, body: t.CreateWorkflowBody, *, idempotency_key: str | None = None) -> t.CreateWorkflowResult:
        """Start a workflow from a script."""
        return await self._json(Call("POST /v1/workflows", json=body, retry="keyed", key=idempotency_key))
    async def rerun_workflow(self, run_id: str, body: t.RerunWorkflowBody | None = None, *, idempotency_key: str | None = None) -> t.RerunWorkflowResult:
        """Run a workflow or a batch again, reusing the results of unchanged calls."""
        return await self._json(Call("POST /v1/workflows/{runId}/rerun", [run_id], json=body or {}, retry="keyed", key=idempotency_key))
    async def send_workflow_event(self, run_id: str, name: str, body: t.SendWorkflowEventBody | None = None, *, idempotency_key: str | None = None) -> t.SendWorkflowEventResult:
        """Give a script's waitFor its value."""
        return await self._json(Call("POST /v1/workflows/{runId}/events/{name}", [run_id, name], json=body or {}, retry="keyed", key=idempotency_key))
    async def create_batch(self, body: t.CreateBatchBody, *, idempotency_key: str | None = None) -> t.CreateBatchResult:
        """Start an agent for each of many items."""
        return await self._json(Call("POST /v1/batches", json=body, retry="keyed", key=idempotency_key))
    async def get_batch_results(self, run_id: str, **query: Unpack[t.GetBatchResultsQuery]) -> httpx.Response:
        """Read the results of a batch's ended items, in the items' order."""
        return await self._download(Call("GET /v1/batches/{runId}/results", [run_id], query=query))
    async def get_admin_metrics(self) -> httpx.Response:
        """Read all tenants' metrics. `COVEY_METRICS_KEY` opens this route too."""
        return await self._download(Call("GET /admin/metrics"))
    async def export_user(self, id: str) -> None:
        """Download a user's sessions, tasks, files and jobs."""
        return await self._json(Call("GET /v1/users/{id}/export", [id]))
