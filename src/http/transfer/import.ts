import { Buffer } from "node:buffer";
import {
  type Address,
  agentWorkspace,
  forUser,
  sandboxWorkspace,
  sessionAddress,
  TENANT,
  type User,
} from "../../actor/address.ts";
import { type ImportReport, type Line, type LineOf, PAGE_CHARS } from "../../api/export.ts";
import { limits } from "../../limits/index.ts";
import { type Content, importSession, importTasks } from "../../objects/session/transfer/sessions.ts";
import { putConfig, unsetSecretWarning } from "../../objects/tenant/config-versions.ts";
import { listSecrets } from "../../objects/tenant/secrets.ts";
import { listedKey } from "../../objects/tenant/session-directory.ts";
import { importRecord } from "../../objects/tenant/transfer.ts";
import { readUserStatus } from "../../objects/tenant/users.ts";
import { writeFile } from "../../objects/workspace/protocol.ts";
import { FILE_STORE, importStoredFile } from "../../objects/workspace/stored-files.ts";
import { Refusal } from "../../refusal.ts";
import type { Ask } from "./export.ts";
import { readLines } from "./read-lines.ts";

type FileLine = LineOf<"file" | "sandboxFile">;

function decode({ path, base64 }: FileLine): Uint8Array {
  const bytes = Buffer.from(base64, "base64");
  // Buffer skips what is not base64, which shows in the length.
  if (Math.ceil(bytes.length / 3) * 4 === base64.length) return bytes;
  throw new Refusal(400, "invalid_import", `The content of the file ${path.slice(0, 200)} is not base64.`);
}

/** Gathers the lines that go to one object into few calls. */
class Importer {
  readonly report: ImportReport = {
    sessions: 0,
    files: 0,
    tasks: 0,
    skippedSessions: [],
    missingSecrets: [],
    warnings: [],
  };
  readonly #ask: Ask;
  /** The keys of the sessions that came from this export. */
  readonly #taken = new Set<string>();
  #session: { line: LineOf<"session" | "requester">; contents: Content[]; isSent: boolean } | undefined;
  #heldChars = 0;
  /** The user of the latest line that had one. A user's lines stand together. */
  #user: User | undefined;

  constructor(ask: Ask) {
    this.#ask = ask;
  }

  async take(line: Line, chars: number): Promise<void> {
    const joinsOthers = ["entry", "output", "task", "runtimeRecord"].includes(line.type);
    if (!joinsOthers || this.#heldChars + chars > PAGE_CHARS) await this.#flush();
    this.#heldChars += chars;
    await this.#apply(line);
  }

  async #apply(line: Line): Promise<void> {
    const { report } = this;
    switch (line.type) {
      case "config": {
        const text = JSON.stringify(line.config);
        report.warnings = (await this.#ask(TENANT, putConfig, { text, isImported: true })).warnings;
        return;
      }
      case "secret":
        if (report.missingSecrets.length < limits.tenantSecrets) report.missingSecrets.push(line.name);
        return;
      case "file":
        return this.#write(agentWorkspace(line.agentId), line);
      case "sandboxFile":
        if (this.#taken.has(listedKey(line.user, line.sessionKey)))
          await this.#write(sandboxWorkspace(line.sessionKey), line);
        return;
      case "storedFile":
        if (await this.#ask(await this.#addressOf(line, FILE_STORE), importStoredFile, line)) report.files++;
        return;
      case "session":
      case "requester":
        this.#session = { line, contents: [], isSent: false };
        return;
      case "entry":
      case "output":
      case "task":
      case "runtimeRecord":
        if (!this.#session)
          throw new Refusal(400, "invalid_import", `A line of the type ${line.type} comes before any session.`);
        this.#session.contents.push(line);
        return;
      case "record":
        await this.#ask(TENANT, importRecord, { name: line.name, record: line.record });
        return;
      // Usage was billed where it happened, and importing it would count those calls twice.
      default:
    }
  }

  async #addressOf({ user: id }: { user?: string }, address: Address): Promise<Address> {
    if (id === undefined) return address;
    if (this.#user?.id !== id) this.#user = (await this.#ask(TENANT, readUserStatus, { id, counts: false })).user;
    return forUser(address, this.#user);
  }

  async #write(workspace: Address, line: FileLine): Promise<void> {
    const { path, writtenBy, executable } = line;
    await this.#ask(await this.#addressOf(line, workspace), writeFile, {
      path,
      bytes: decode(line),
      by: writtenBy,
      executable,
    });
    this.report.files++;
  }

  async #flush(): Promise<void> {
    this.#heldChars = 0;
    const session = this.#session;
    if (!session || (session.isSent && session.contents.length === 0)) return;
    const { line, isSent } = session;
    const contents = session.contents.splice(0);
    const tasks = contents.filter((content) => content.type === "task");
    session.isSent = true;
    if (line.type === "requester") {
      await this.#ask(await this.#addressOf(line, sessionAddress(line.key)), importTasks, tasks);
      this.report.tasks += tasks.length;
      return;
    }
    const { state, thread, branches } = line;
    const address = await this.#addressOf(line, sessionAddress(state.key));
    const isTaken = await this.#ask(address, importSession, { state, thread, branches, contents });
    if (isTaken) this.report.tasks += tasks.length;
    if (isSent) return;
    if (isTaken) this.report.sessions = this.#taken.add(listedKey(line.user, state.key)).size;
    else this.report.skippedSessions.push(listedKey(line.user, state.key));
  }
}

/** Adds an export to a tenant. It replaces the config and files of the same path, and never a session or a task. */
export async function importTenant(ask: Ask, body: ReadableStream<Uint8Array>): Promise<ImportReport> {
  const importer = new Importer(ask);
  for await (const { line, chars } of readLines(body)) await importer.take(line, chars);
  const stored = new Set((await ask(TENANT, listSecrets, undefined)).map((secret) => secret.name));
  const { report } = importer;
  const missingSecrets = report.missingSecrets.filter((name) => !stored.has(name));
  const saidTwice = new Set(missingSecrets.map((name) => unsetSecretWarning(name).message));
  return { ...report, missingSecrets, warnings: report.warnings.filter(({ message }) => !saidTwice.has(message)) };
}
