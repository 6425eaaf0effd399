# Generated from the OpenAPI document by `npm run generate`. Do not edit it.
"""The shapes of Covey's requests, answers and events. Each is a plain dict, with the keys of the HTTP API."""

from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

class ToolCall(TypedDict):
    callId: str
    tool: str
    args: dict[str, Any]
    user: NotRequired[str]
    sessionKey: str
    runId: NotRequired[str]
    metadata: NotRequired[dict[str, Any]]
class Usage(TypedDict):
    input: float
    output: float
    cacheRead: float
    cacheWrite: float
    usd: NotRequired[float]
class _WorkflowProgressPhases(TypedDict):
    queued: float
    running: float
    succeeded: float
    failed: float
    title: str
class _WorkflowProgressFailures(TypedDict):
    runId: NotRequired[str]
    label: str
    error: str
class WorkflowProgress(TypedDict):
    queued: float
    running: float
    succeeded: float
    failed: float
    phase: NotRequired[str]
    reused: float
    usage: Usage
    endsAt: NotRequired[float]
    phases: list[_WorkflowProgressPhases]
    failures: list[_WorkflowProgressFailures]
    log: list[str]
class _TaskEndedDataFiles(TypedDict):
    id: str
    name: str
    sizeBytes: float
    path: str
    sessionKey: str
    url: str
class _TaskEndedData(TypedDict):
    runId: str
    rootRunId: str
    parentRunId: NotRequired[str]
    rootSessionKey: str
    sessionKey: str
    sessionId: str
    requesterSessionKey: str
    user: NotRequired[str]
    agentId: str
    runtime: Literal["subagent", "acp", "workflow"]
    depth: float
    label: NotRequired[str]
    taskName: NotRequired[str]
    metadata: NotRequired[dict[str, Any]]
    task: str
    model: NotRequired[str]
    createdAt: float
    state: Literal["queued", "running", "waiting", "ended"]
    outcome: NotRequired[Literal["success", "error", "timeout", "killed", "unknown"]]
    usage: Usage
    steps: float
    waitingOn: NotRequired[str]
    activity: NotRequired[str]
    startedAt: NotRequired[float]
    endedAt: NotRequired[float]
    lastProgressAt: float
    lastError: NotRequired[str]
    nextRetryAt: NotRequired[float]
    progress: NotRequired[WorkflowProgress]
    value: NotRequired[Any]
    result: NotRequired[str]
    files: NotRequired[list[_TaskEndedDataFiles]]
    omittedFiles: NotRequired[float]
    filesError: NotRequired[str]
class TaskEnded(TypedDict):
    type: Literal["task.ended"]
    timestamp: str
    data: _TaskEndedData
class _CapReachedData(TypedDict):
    tenant: str
    percent: float
    setBy: Literal["tenant", "operator"]
    period: Literal["daily", "monthly"]
    unit: Literal["usd", "tokens"]
    limit: float
    used: float
    resetsAtMs: float
class CapReached(TypedDict):
    type: Literal["cap.reached"]
    timestamp: str
    data: _CapReachedData
class _ChannelEventMessageButtons(TypedDict):
    label: str
    command: str
class _ChannelEventMessageAttachments(TypedDict):
    name: str
    mimeType: str
    size: float
    url: str
class _ChannelEventMessage(TypedDict):
    type: Literal["message"]
    id: str
    conversationId: str
    threadId: NotRequired[str]
    text: str
    buttons: NotRequired[list[_ChannelEventMessageButtons]]
    attachments: NotRequired[list[_ChannelEventMessageAttachments]]
class _ChannelEventMessageEdit(TypedDict):
    type: Literal["message.edit"]
    id: str
    conversationId: str
    threadId: NotRequired[str]
    text: str
    buttons: NotRequired[list[_ChannelEventMessageButtons]]
    messageId: str
class _ChannelEventThreadCreate(TypedDict):
    type: Literal["thread.create"]
    id: str
    conversationId: str
    threadId: NotRequired[str]
    name: str
class _ChannelEventTyping(TypedDict):
    type: Literal["typing"]
    id: str
    conversationId: str
    threadId: NotRequired[str]
class _ChannelEventPing(TypedDict):
    type: Literal["ping"]
    id: str
ChannelEvent: TypeAlias = _ChannelEventMessage | _ChannelEventMessageEdit | _ChannelEventThreadCreate | _ChannelEventTyping | _ChannelEventPing
class _EntryUserPartsTextFilePdf(TypedDict):
    base64: str
    pages: float
class _EntryUserPartsTextFile(TypedDict):
    id: str
    name: str
    pdf: NotRequired[_EntryUserPartsTextFilePdf]
class _EntryUserPartsText(TypedDict):
    type: Literal["text"]
    text: str
    file: NotRequired[_EntryUserPartsTextFile]
    providerData: NotRequired[dict[str, dict[str, Any]]]
class _EntryUserPartsImage(TypedDict):
    type: Literal["image"]
    mediaType: str
    base64: str
class _EntryUserSourceUser(TypedDict):
    kind: Literal["user"]
    senderId: NotRequired[str]
    senderName: NotRequired[str]
class _EntryUserSourceAnnounce(TypedDict):
    kind: Literal["announce"]
    runId: str
    sessionKey: str
class _EntryUserSourceSession(TypedDict):
    kind: Literal["session"]
    sessionKey: str
class _EntryUserSource(TypedDict):
    kind: Literal["task", "steer", "summary", "runtime"]
class _EntryUserPreviousRun(TypedDict):
    runId: str
    outcome: Literal["success", "error", "timeout", "killed", "unknown"]
    error: NotRequired[str]
class _EntryUser(TypedDict):
    v: Literal[1]
    seq: int
    atMs: float
    runId: NotRequired[str]
    role: Literal["user"]
    parts: list[_EntryUserPartsText | _EntryUserPartsImage]
    source: _EntryUserSourceUser | _EntryUserSourceAnnounce | _EntryUserSourceSession | _EntryUserSource
    previousRun: NotRequired[_EntryUserPreviousRun]
class _EntryAssistantPartsThinking(TypedDict):
    type: Literal["thinking"]
    text: str
    providerData: NotRequired[dict[str, dict[str, Any]]]
class _EntryAssistantPartsToolCall(TypedDict):
    type: Literal["toolCall"]
    id: str
    name: str
    input: str
    providerData: NotRequired[dict[str, dict[str, Any]]]
class _EntryAssistant(TypedDict):
    v: Literal[1]
    seq: int
    atMs: float
    runId: NotRequired[str]
    role: Literal["assistant"]
    parts: list[_EntryUserPartsText | _EntryAssistantPartsThinking | _EntryAssistantPartsToolCall]
    model: NotRequired[str]
    usage: NotRequired[Usage]
    startedAtMs: NotRequired[float]
class _EntryTool(TypedDict):
    v: Literal[1]
    seq: int
    atMs: float
    runId: NotRequired[str]
    role: Literal["tool"]
    callId: str
    name: str
    parts: list[_EntryUserPartsText | _EntryUserPartsImage]
    isError: bool
    startedAtMs: NotRequired[float]
Entry: TypeAlias = _EntryUser | _EntryAssistant | _EntryTool
class _SessionEventMessage(TypedDict):
    type: Literal["message"]
    seq: int
    entry: Entry
class _SessionEventStep(TypedDict):
    type: Literal["step"]
    runId: str
    model: str
class _SessionEventDelta(TypedDict):
    type: Literal["delta"]
    runId: str
    text: str
class _SessionEventRun(TypedDict):
    type: Literal["run"]
    runId: str
    state: Literal["queued", "running", "waiting", "ended"]
    outcome: NotRequired[Literal["success", "error", "timeout", "killed", "unknown"]]
    error: NotRequired[str]
class _SessionEventNotice(TypedDict):
    type: Literal["notice"]
    text: str
class _SessionEventQueued(TypedDict):
    type: Literal["queued"]
class _SessionEventReset(TypedDict):
    type: Literal["reset"]
class _SessionEventIdle(TypedDict):
    type: Literal["idle"]
SessionEvent: TypeAlias = _SessionEventMessage | _SessionEventStep | _SessionEventDelta | _SessionEventRun | _SessionEventNotice | _SessionEventQueued | _SessionEventReset | _SessionEventIdle
class TaskSummary(TypedDict):
    runId: str
    rootRunId: str
    parentRunId: NotRequired[str]
    rootSessionKey: str
    sessionKey: str
    sessionId: str
    requesterSessionKey: str
    user: NotRequired[str]
    agentId: str
    runtime: Literal["subagent", "acp", "workflow"]
    depth: float
    label: NotRequired[str]
    taskName: NotRequired[str]
    metadata: NotRequired[dict[str, Any]]
    task: str
    model: NotRequired[str]
    createdAt: float
    state: Literal["queued", "running", "waiting", "ended"]
    outcome: NotRequired[Literal["success", "error", "timeout", "killed", "unknown"]]
    usage: Usage
    steps: float
    waitingOn: NotRequired[str]
    activity: NotRequired[str]
    startedAt: NotRequired[float]
    endedAt: NotRequired[float]
    lastProgressAt: float
    lastError: NotRequired[str]
    nextRetryAt: NotRequired[float]
    progress: NotRequired[WorkflowProgress]
    delivery: Literal["pending", "stored", "consumed", "answered", "undelivered", "dropped"]
    deliveryError: NotRequired[str]
    deliveryRetryAt: NotRequired[float]
    redeliveredAt: NotRequired[float]
    value: NotRequired[Any]
class _TreeEventTask(TypedDict):
    type: Literal["task"]
    task: TaskSummary
class _TreeEventReady(TypedDict):
    type: Literal["ready"]
    now: float
    complete: bool
TreeEvent: TypeAlias = _TreeEventTask | _TreeEventReady
class Task(TaskSummary):
    result: NotRequired[str]
    files: NotRequired[list[_TaskEndedDataFiles]]
    omittedFiles: NotRequired[float]
    filesError: NotRequired[str]
class SessionSummary(TypedDict):
    key: str
    sessionId: str
    user: NotRequired[str]
    agentId: str
    kind: Literal["main", "group", "cron", "hook", "node", "other"]
    ancestors: list[str]
    label: NotRequired[str]
    title: NotRequired[str]
    channel: NotRequired[str]
    model: NotRequired[str]
    state: Literal["idle", "queued", "running", "waiting"]
    busy: NotRequired[bool]
    usage: Usage
    contextTokens: float
    abortedLastRun: bool
    createdAt: float
    updatedAt: float
    archivedAt: NotRequired[float]
class Session(TypedDict):
    key: str
    sessionId: str
    user: NotRequired[str]
    agentId: str
    kind: Literal["main", "group", "cron", "hook", "node", "other"]
    ancestors: list[str]
    label: NotRequired[str]
    title: NotRequired[str]
    channel: NotRequired[str]
    model: NotRequired[str]
    state: Literal["idle", "queued", "running", "waiting"]
    busy: bool
    usage: Usage
    contextTokens: float
    abortedLastRun: bool
    createdAt: float
    updatedAt: float
    archivedAt: NotRequired[float]
    role: Literal["main", "orchestrator", "leaf"]
    sandboxed: bool
    runId: NotRequired[str]
    waitingOn: NotRequired[str]
    lastRun: NotRequired[_EntryUserPreviousRun]
    firstSeq: float
    lastSeq: float
    transcriptName: str
class _MessageAttachments(TypedDict):
    fileId: str
    name: str
class Message(TypedDict):
    seq: int
    role: Literal["user", "assistant"]
    text: str
    attachments: NotRequired[list[_MessageAttachments]]
class Approval(TypedDict):
    id: str
    sessionKey: str
    user: NotRequired[str]
    runId: str
    rootRunId: str
    tool: str
    args: str
    state: Literal["pending", "approved", "denied", "expired", "cancelled"]
    decidedBy: NotRequired[str]
    createdAt: float
    expiresAt: float
class _CronJobScheduleAt(TypedDict):
    kind: Literal["at"]
    at: str
class _CronJobScheduleEvery(TypedDict):
    kind: Literal["every"]
    everyMs: int
    anchorMs: int
class _CronJobScheduleCron(TypedDict):
    kind: Literal["cron"]
    expr: str
    tz: str
class _CronJobPayloadTools(TypedDict):
    allow: NotRequired[list[str]]
    deny: NotRequired[list[str]]
class _CronJobPayloadBudget(TypedDict):
    tokens: NotRequired[int]
    usd: NotRequired[float]
class _CronJobPayload(TypedDict):
    kind: NotRequired[Literal["agentTurn", "systemEvent"]]
    message: NotRequired[str]
    text: NotRequired[str]
    model: NotRequired[str]
    thinking: NotRequired[Literal["off", "minimal", "low", "medium", "high", "xhigh", "adaptive", "max"]]
    timeoutSeconds: NotRequired[float]
    toolsAllow: NotRequired[list[str]]
    tools: NotRequired[_CronJobPayloadTools]
    budget: NotRequired[_CronJobPayloadBudget]
    outputSchema: NotRequired[dict[str, Any]]
    runtime: NotRequired[Literal["subagent", "acp"]]
    sandbox: NotRequired[Literal["inherit", "require"]]
    cleanup: NotRequired[Literal["keep", "delete"]]
class _CronJobDelivery(TypedDict):
    mode: NotRequired[Literal["announce", "webhook", "none"]]
    channel: NotRequired[str | None]
    to: NotRequired[str | int]
    threadId: NotRequired[str | int | None]
    accountId: NotRequired[str | None]
class _CronJobStateRunning(TypedDict):
    runId: str
    sessionKey: str
    dueAtMs: float
    startedAtMs: float
    endedAtMs: NotRequired[float]
    outcome: NotRequired[Literal["success", "error", "timeout", "killed", "unknown"]]
    error: NotRequired[str]
    summary: NotRequired[str]
class _CronJobState(TypedDict):
    nextRunAtMs: NotRequired[float]
    running: NotRequired[_CronJobStateRunning]
    lastRun: NotRequired[_CronJobStateRunning]
    consecutiveErrors: int
class CronJob(TypedDict):
    id: str
    user: NotRequired[str]
    name: NotRequired[str]
    description: NotRequired[str]
    enabled: NotRequired[bool]
    schedule: _CronJobScheduleAt | _CronJobScheduleEvery | _CronJobScheduleCron
    payload: _CronJobPayload
    agentId: NotRequired[str]
    sessionTarget: NotRequired[str]
    delivery: NotRequired[_CronJobDelivery]
    callbackUrl: NotRequired[str]
    deleteAfterRun: NotRequired[bool]
    createdBy: NotRequired[str]
    createdAtMs: float
    updatedAtMs: float
    state: _CronJobState
class _TenantQuotas(TypedDict):
    maxConcurrent: int
    requestsPerMinute: int
    storedBytes: int
    runSteps: int
    runSeconds: int
    workflowAgents: int
class Tenant(TypedDict):
    id: str
    state: Literal["active", "suspended", "deleting"]
    createdAt: float
    version: float
    storedBytes: float
    quotas: _TenantQuotas
    providers: list[str]
    dailyCapUsd: NotRequired[float]
    monthlyCapUsd: NotRequired[float]
    allowPrivateUrls: bool
    jurisdiction: NotRequired[Literal["eu", "us", "fedramp", "fedramp-high"]]
class GetHealthResult(TypedDict):
    ok: bool
class _InvokeToolResultResultContentText(TypedDict):
    type: Literal["text"]
    text: str
class _InvokeToolResultResultContentImage(TypedDict):
    type: Literal["image"]
    mimeType: str
    data: str
class _InvokeToolResultResult(TypedDict):
    content: list[_InvokeToolResultResultContentText | _InvokeToolResultResultContentImage]
    details: NotRequired[Any]
    isError: NotRequired[bool]
class InvokeToolResult(TypedDict):
    ok: Literal[True]
    result: _InvokeToolResultResult
class InvokeToolBody(TypedDict):
    tool: str
    args: NotRequired[dict[str, Any] | None]
    action: NotRequired[str | None]
    sessionKey: NotRequired[str | None]
    idempotencyKey: NotRequired[str | None]
class ListSessionsQuery(TypedDict):
    after: NotRequired[str]
    limit: NotRequired[int]
    kind: NotRequired[Literal["main", "group", "cron", "hook", "node", "other"]]
    agentId: NotRequired[str]
    label: NotRequired[str]
    search: NotRequired[str]
    archived: NotRequired[bool]
    top: NotRequired[bool]
class DeleteSessionResult(TypedDict):
    key: str
    state: Literal["deleted", "deleting"]
class _SendMessageResult(TypedDict):
    reply: str
class _SendMessageResult_(TypedDict):
    runId: str
SendMessageResult: TypeAlias = _SendMessageResult | _SendMessageResult_
class _SendMessageBodyAttachments(TypedDict):
    fileId: NotRequired[str]
    name: NotRequired[str]
    content: NotRequired[str]
    encoding: NotRequired[Literal["utf8", "base64"]]
    mimeType: NotRequired[str]
class SendMessageBody(TypedDict):
    text: NotRequired[str]
    attachments: NotRequired[list[_SendMessageBodyAttachments]]
class ListSessionMessagesQuery(TypedDict):
    after: NotRequired[int | str]
    limit: NotRequired[int]
class FollowSessionQuery(TypedDict):
    after: NotRequired[int | str]
class ListTasksQuery(TypedDict):
    after: NotRequired[str]
    limit: NotRequired[int]
    search: NotRequired[str]
    metadata: NotRequired[str]
    state: NotRequired[Literal["queued", "running", "waiting", "ended"]]
    outcome: NotRequired[Literal["success", "error", "timeout", "killed", "unknown"]]
    delivery: NotRequired[Literal["pending", "stored", "consumed", "answered", "undelivered", "dropped"]]
    rootRunId: NotRequired[str]
    rootSessionKey: NotRequired[str]
    requesterSessionKey: NotRequired[str]
    sessionKey: NotRequired[str]
    label: NotRequired[str]
    parentRunId: NotRequired[str]
class CreateTaskResult(Task):
    warning: NotRequired[str]
class CreateTaskBody(TypedDict):
    task: str
    taskName: NotRequired[str]
    label: NotRequired[str]
    agentId: NotRequired[str]
    runtime: NotRequired[Literal["subagent", "acp"]]
    resumeSessionId: NotRequired[str]
    streamTo: NotRequired[Literal["parent"]]
    model: NotRequired[str]
    thinking: NotRequired[Literal["off", "minimal", "low", "medium", "high", "xhigh", "adaptive", "max"]]
    runTimeoutSeconds: NotRequired[float]
    thread: NotRequired[bool]
    mode: NotRequired[Literal["run", "session"]]
    cleanup: NotRequired[Literal["keep", "delete"]]
    sandbox: NotRequired[Literal["inherit", "require"]]
    context: NotRequired[Literal["isolated", "fork"]]
    budget: NotRequired[_CronJobPayloadBudget]
    tools: NotRequired[_CronJobPayloadTools]
    skills: NotRequired[list[str]]
    outputSchema: NotRequired[dict[str, Any]]
    attachments: NotRequired[list[_SendMessageBodyAttachments]]
    callbackUrl: NotRequired[str]
    metadata: NotRequired[dict[str, Any]]
class ExplainTaskResult(TypedDict):
    task: Task
    why: str
class GetLaneResult(TypedDict):
    held: float
    queued: float
    limit: float
    rateLimitedAt: NotRequired[float]
class _ListDoctorModelsResultData(TypedDict):
    model: str
    agentId: NotRequired[str]
class ListDoctorModelsResult(TypedDict):
    data: list[_ListDoctorModelsResultData]
class CheckModelResult(TypedDict):
    ok: bool
    summary: str
    advice: NotRequired[str]
class CheckModelBody(TypedDict):
    model: str
    agentId: NotRequired[str]
class _GetDoctorResultFindings(TypedDict):
    sessionKey: str
    runId: NotRequired[str]
    problem: str
    fixed: bool
class GetDoctorResult(TypedDict):
    atRest: bool
    pending: list[str]
    findings: list[_GetDoctorResultFindings]
    next: str | None
class GetDoctorQuery(TypedDict):
    after: NotRequired[str]
RunDoctorResult: TypeAlias = GetDoctorResult
RunDoctorQuery: TypeAlias = GetDoctorQuery
class MaintainTasksResult(TypedDict):
    findings: list[_GetDoctorResultFindings]
class MaintainTasksBody(TypedDict):
    apply: NotRequired[bool]
class ListAgentFilesRow(TypedDict):
    path: str
    sizeBytes: float
    modifiedAtMs: float
    writtenBy: NotRequired[str]
class ListAgentFilesQuery(TypedDict):
    after: NotRequired[str]
    limit: NotRequired[int]
    under: NotRequired[str]
PutAgentFileResult: TypeAlias = ListAgentFilesRow
class PutAgentFileQuery(TypedDict):
    executable: NotRequired[Literal["true", "false"]]
class DeleteAgentFileResult(TypedDict):
    path: str
ListSessionFilesRow: TypeAlias = ListAgentFilesRow
ListSessionFilesQuery: TypeAlias = ListAgentFilesQuery
class ListApprovalsQuery(TypedDict):
    after: NotRequired[str]
    limit: NotRequired[int]
    state: NotRequired[Literal["pending", "approved", "denied", "expired", "cancelled"]]
class DecideApprovalBody(TypedDict):
    decision: Literal["approve", "deny"]
class FollowTreeQuery(TypedDict):
    rootSessionKey: NotRequired[str]
    rootRunId: NotRequired[str]
    after: NotRequired[str]
class ListSessionStepsRow(TypedDict):
    seq: float
    runId: NotRequired[str]
    kind: Literal["model", "tool"]
    name: str
    startedAt: float
    endedAt: float
    usage: NotRequired[Usage]
    isError: NotRequired[bool]
class ListSessionStepsQuery(TypedDict):
    after: NotRequired[int | str]
    limit: NotRequired[int]
class ListSessionConversationsRow(TypedDict):
    sessionId: str
    title: str
    firstSeq: float
    lastSeq: float
    createdAt: float
class ListSessionConversationsQuery(TypedDict):
    after: NotRequired[str]
    limit: NotRequired[int]
ListSessionEntriesRow: TypeAlias = Any
class ListSessionEntriesQuery(TypedDict):
    after: NotRequired[int | str]
    limit: NotRequired[int]
    to: NotRequired[int]
    brief: NotRequired[bool]
class ListSessionQueueRow(TypedDict):
    kind: Literal["message", "steer"]
    runId: NotRequired[str]
    text: str
class GetMeResult(TypedDict):
    tenant: str
    keyId: str
    scope: Literal["read", "write", "admin", "hook", "runner"]
class _PutConfigResultWarnings(TypedDict):
    path: str
    message: str
class PutConfigResult(TypedDict):
    version: float
    warnings: list[_PutConfigResultWarnings]
class GetConfigResult(TypedDict):
    version: float
    config: dict[str, Any]
class GetConfigQuery(TypedDict):
    version: NotRequired[int]
class ListConfigVersionsRow(TypedDict):
    version: float
    createdAt: float
ListConfigVersionsQuery: TypeAlias = ListSessionConversationsQuery
RollbackConfigResult: TypeAlias = PutConfigResult
class RollbackConfigBody(TypedDict):
    version: int
class _CheckConfigResultProblems(TypedDict):
    message: str
    line: NotRequired[float]
class CheckConfigResult(TypedDict):
    problems: list[_CheckConfigResultProblems]
    remarks: list[_CheckConfigResultProblems]
class ListConfigProvidersRow(TypedDict):
    id: str
    secret: NotRequired[str]
    model: NotRequired[str]
class ListSecretsRow(TypedDict):
    name: str
    updatedAt: float
class PutSecretResult(TypedDict):
    name: str
class PutSecretBody(TypedDict):
    value: str
DeleteSecretResult: TypeAlias = PutSecretResult
class CreateKeyResult(TypedDict):
    id: str
    scope: Literal["read", "write", "admin", "hook", "runner"]
    name: str
    createdAt: float
    key: str
class CreateKeyBody(TypedDict):
    scope: NotRequired[Literal["read", "write", "admin", "hook", "runner"]]
    name: NotRequired[str]
class ListKeysRow(TypedDict):
    id: str
    scope: Literal["read", "write", "admin", "hook", "runner"]
    name: str
    createdAt: float
class DeleteKeyResult(TypedDict):
    id: str
class ListUsageRow(TypedDict):
    day: str
    agentId: str
    model: str
    payer: Literal["tenant", "operator"]
    calls: float
    input: float
    output: float
    cacheRead: float
    cacheWrite: float
    usd: float | None
ListUsageQuery = TypedDict("ListUsageQuery", {"after": NotRequired[str], "limit": NotRequired[int], "from": NotRequired[str], "to": NotRequired[str]})
class ListAdminUsageRow(TypedDict):
    tenant: str
    day: str
    model: str
    payer: Literal["tenant", "operator"]
    calls: float
    input: float
    output: float
    cacheRead: float
    cacheWrite: float
    usd: float | None
ListAdminUsageQuery = TypedDict("ListAdminUsageQuery", {"after": NotRequired[str], "limit": NotRequired[int], "from": NotRequired[str], "to": NotRequired[str], "tenant": NotRequired[str]})
class _ListUsersRowUsage(Usage):
    calls: float
class ListUsersRow(TypedDict):
    id: str
    createdAt: float
    usage: _ListUsersRowUsage
    today: _ListUsersRowUsage
ListUsersQuery: TypeAlias = ListSessionConversationsQuery
GetUserResult: TypeAlias = ListUsersRow
class DeleteUserResult(TypedDict):
    id: str
    state: Literal["deleted", "deleting"]
class CreateUserTokenResult(TypedDict):
    token: str
    expiresAtMs: float
class CreateUserTokenBody(TypedDict):
    expiresInSeconds: NotRequired[int]
    agentId: NotRequired[str]
class ImportTenantResult(TypedDict):
    sessions: float
    files: float
    tasks: float
    skippedSessions: list[str]
    missingSecrets: list[str]
    warnings: list[_PutConfigResultWarnings]
class CreateAdminTenantResult(TypedDict):
    version: float
    warnings: list[_PutConfigResultWarnings]
    id: str
    key: str
class _CreateAdminTenantBodyQuotas(TypedDict):
    maxConcurrent: NotRequired[int]
    requestsPerMinute: NotRequired[int]
    storedBytes: NotRequired[int]
    runSteps: NotRequired[int]
    runSeconds: NotRequired[int]
    workflowAgents: NotRequired[int]
class CreateAdminTenantBody(TypedDict):
    quotas: NotRequired[_CreateAdminTenantBodyQuotas]
    providers: NotRequired[list[str]]
    dailyCapUsd: NotRequired[float]
    monthlyCapUsd: NotRequired[float]
    allowPrivateUrls: NotRequired[bool]
    jurisdiction: NotRequired[Literal["eu", "us", "fedramp", "fedramp-high"]]
    config: NotRequired[str | dict[str, Any]]
    secrets: NotRequired[dict[str, str]]
    id: str
ListAdminTenantsQuery: TypeAlias = ListSessionConversationsQuery
class PutAdminTenantResult(TypedDict):
    version: float
    warnings: list[_PutConfigResultWarnings]
    id: str
class PutAdminTenantBody(TypedDict):
    quotas: NotRequired[_CreateAdminTenantBodyQuotas]
    providers: NotRequired[list[str]]
    dailyCapUsd: NotRequired[float]
    monthlyCapUsd: NotRequired[float]
    allowPrivateUrls: NotRequired[bool]
    jurisdiction: NotRequired[Literal["eu", "us", "fedramp", "fedramp-high"]]
    config: NotRequired[str | dict[str, Any]]
    secrets: NotRequired[dict[str, str]]
    key: NotRequired[str]
class DeleteAdminTenantResult(TypedDict):
    id: str
    state: Literal["deleted", "deleting"]
CreateAdminTenantKeyResult: TypeAlias = CreateKeyResult
CreateAdminTenantKeyBody: TypeAlias = CreateKeyBody
class ResealAdminTenantResult(TypedDict):
    secrets: float
    unreadable: list[str]
class ResealAdminTenantQuery(TypedDict):
    fingerprint: NotRequired[str]
class ListAdminTasksRow(TaskSummary):
    tenant: str
class ListAdminTasksQuery(TypedDict):
    after: NotRequired[str]
    limit: NotRequired[int]
    stuckMs: NotRequired[float]
class UploadFileResult(TypedDict):
    id: str
    name: str
    sizeBytes: float
    createdAt: float
    expiresAt: NotRequired[float]
class UploadFileQuery(TypedDict):
    name: NotRequired[str]
GetFileResult: TypeAlias = UploadFileResult
class DeleteFileResult(TypedDict):
    id: str
    deleted: Literal[True]
class FinishToolCallResult(TypedDict):
    callId: str
    status: Literal["accepted", "duplicate"]
class FinishToolCallBody(TypedDict):
    result: NotRequired[Any]
    error: NotRequired[str | None]
class _SetupChannelResultSteps(TypedDict):
    state: Literal["ok", "todo", "failed"]
    text: str
class SetupChannelResult(TypedDict):
    steps: list[_SetupChannelResultSteps]
    manifest: NotRequired[Any]
class SetupChannelBody(TypedDict):
    accountId: NotRequired[str]
    publicUrl: NotRequired[str]
class ListChannelsRow(TypedDict):
    channel: str
    accountId: str
    dmPolicy: str
class CallAgentHookResult(TypedDict):
    ok: Literal[True]
    runId: str
    sessionKey: str
class CallAgentHookBody(TypedDict):
    channel: NotRequired[str | None]
    to: NotRequired[str | int | None]
    threadId: NotRequired[str | int | None]
    accountId: NotRequired[str | None]
    message: str
    name: NotRequired[str | None]
    agentId: NotRequired[str | None]
    sessionKey: NotRequired[str | None]
    deliver: NotRequired[bool | None]
    model: NotRequired[str | None]
    thinking: NotRequired[Literal["off", "minimal", "low", "medium", "high", "xhigh", "adaptive", "max", None]]
    timeoutSeconds: NotRequired[float | None]
    idempotencyKey: NotRequired[str | None]
    waitForCompletion: NotRequired[Literal[False]]
class ListPairingRow(TypedDict):
    channel: str
    accountId: str
    senderId: str
    senderName: str | None
    code: str | None
    requestedAtMs: float
ApprovePairingResult: TypeAlias = ListPairingRow
class ApprovePairingBody(TypedDict):
    channel: NotRequired[str]
    code: str
class RevokePairingResult(TypedDict):
    ok: Literal[True]
class RevokePairingBody(TypedDict):
    channel: str
    senderId: str
ListCronJobsQuery: TypeAlias = ListSessionConversationsQuery
class _CreateCronJobBodySchedule(TypedDict):
    kind: NotRequired[Literal["at", "every", "cron"]]
    at: NotRequired[str]
    everyMs: NotRequired[int]
    anchorMs: NotRequired[int]
    expr: NotRequired[str]
    tz: NotRequired[str]
class CreateCronJobBody(TypedDict):
    name: NotRequired[str]
    description: NotRequired[str]
    enabled: NotRequired[bool]
    schedule: _CreateCronJobBodySchedule
    payload: _CronJobPayload
    agentId: NotRequired[str]
    sessionTarget: NotRequired[str]
    delivery: NotRequired[_CronJobDelivery]
    callbackUrl: NotRequired[str]
    deleteAfterRun: NotRequired[bool]
PutCronJobBody: TypeAlias = CreateCronJobBody
UpdateCronJobBody: TypeAlias = dict[str, Any]
class RunCronJobResult(TypedDict):
    runId: str
    sessionKey: str
    dueAtMs: float
    startedAtMs: float
    endedAtMs: NotRequired[float]
    outcome: NotRequired[Literal["success", "error", "timeout", "killed", "unknown"]]
    error: NotRequired[str]
    summary: NotRequired[str]
ListCronJobRunsRow: TypeAlias = RunCronJobResult
class ListRunnersRow(TypedDict):
    name: str
    connected: bool
    connectedAt: NotRequired[float]
    sandbox: NotRequired[str]
    offers: NotRequired[list[str]]
    commands: float
class ListAgentSkillsRow(TypedDict):
    name: str
    description: NotRequired[str]
    path: str
    status: Literal["ready", "missing", "off", "invalid"]
    reason: NotRequired[str]
class ListAuditRow(TypedDict):
    id: str
    atMs: int
    actor: str
    keyName: NotRequired[str]
    action: str
    target: str
    details: NotRequired[dict[str, Any]]
    imported: NotRequired[Literal[True]]
class ListAuditQuery(TypedDict):
    after: NotRequired[str]
    limit: NotRequired[int]
    actor: NotRequired[str]
    action: NotRequired[str]
    target: NotRequired[str]
    sinceMs: NotRequired[int]
class ListAdminAuditRow(ListAuditRow):
    tenant: str
class ListAdminAuditQuery(ListAuditQuery):
    tenant: NotRequired[str]
CreateWorkflowResult: TypeAlias = CreateTaskResult
class CreateWorkflowBody(TypedDict):
    agentId: NotRequired[str]
    budget: NotRequired[_CronJobPayloadBudget]
    label: NotRequired[str]
    metadata: NotRequired[dict[str, Any]]
    callbackUrl: NotRequired[str]
    concurrency: NotRequired[int]
    timeoutSeconds: NotRequired[float]
    script: str
    args: NotRequired[Any]
RerunWorkflowResult: TypeAlias = CreateTaskResult
class RerunWorkflowBody(TypedDict):
    budget: NotRequired[_CronJobPayloadBudget]
    label: NotRequired[str]
    metadata: NotRequired[dict[str, Any]]
    callbackUrl: NotRequired[str]
    concurrency: NotRequired[int]
    timeoutSeconds: NotRequired[float]
    script: NotRequired[str]
    args: NotRequired[Any]
    retries: NotRequired[int]
class SendWorkflowEventResult(TypedDict):
    status: Literal["accepted"]
SendWorkflowEventBody: TypeAlias = Any
CreateBatchResult: TypeAlias = CreateTaskResult
class _CreateBatchBodyDefaults(TypedDict):
    task: NotRequired[str]
    taskName: NotRequired[str]
    label: NotRequired[str]
    agentId: NotRequired[str]
    runtime: NotRequired[Literal["subagent", "acp"]]
    resumeSessionId: NotRequired[str]
    model: NotRequired[str]
    thinking: NotRequired[Literal["off", "minimal", "low", "medium", "high", "xhigh", "adaptive", "max"]]
    runTimeoutSeconds: NotRequired[float]
    cleanup: NotRequired[Literal["keep", "delete"]]
    sandbox: NotRequired[Literal["inherit", "require"]]
    budget: NotRequired[_CronJobPayloadBudget]
    tools: NotRequired[_CronJobPayloadTools]
    skills: NotRequired[list[str]]
    outputSchema: NotRequired[dict[str, Any]]
    attachments: NotRequired[list[_SendMessageBodyAttachments]]
    retries: NotRequired[int]
    phase: NotRequired[str]
    schema: NotRequired[dict[str, Any]]
class CreateBatchBody(TypedDict):
    agentId: NotRequired[str]
    budget: NotRequired[_CronJobPayloadBudget]
    label: NotRequired[str]
    metadata: NotRequired[dict[str, Any]]
    callbackUrl: NotRequired[str]
    concurrency: NotRequired[int]
    timeoutSeconds: NotRequired[float]
    items: list[dict[str, Any]]
    defaults: NotRequired[_CreateBatchBodyDefaults]
    retries: NotRequired[int]
class GetBatchResultsQuery(TypedDict):
    format: NotRequired[Literal["jsonl", "csv"]]
