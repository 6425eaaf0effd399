import { defineCall } from "../../actor/handlers.ts";
import type { FileInfo } from "../../api/files.ts";
import type { Page, Paging } from "../../api/pages.ts";

/** With `writtenBy`, only the files that this session changed last are seen. */
interface Reading {
  writtenBy?: string | undefined;
}

/** `by` is the key of the session that writes. */
interface Writing {
  by?: string;
}

export interface Replacement {
  oldText: string;
  newText: string;
}

export interface PatchSummary {
  added: string[];
  modified: string[];
  deleted: string[];
}

export interface Command {
  /** Names the command for `stopCommand`. */
  id: string;
  script: string;
  workdir?: string | undefined;
  env?: Record<string, string> | undefined;
  timeoutMs: number;
}

export interface CommandResult {
  stdout: string;
  stderr: string;
  exitCode: number;
}

/** The files at any depth, in the order of their paths. With `own`, a user's workspace leaves out the agent's. */
export const listFiles = defineCall<Paging & Reading & { under?: string | undefined; own?: boolean }, Page<FileInfo>>(
  "files.list",
);
/** It refuses a folder with the type `is_folder`, and a missing file with `not_found`. */
export const readFile = defineCall<{ path: string } & Reading, FileInfo & { bytes: Uint8Array; executable?: true }>(
  "files.read",
);
/** It makes the folders on the way. `settled` says that the `Tenant` has every change to a prompt file. */
export const writeFile = defineCall<
  { path: string; bytes: Uint8Array; executable?: boolean } & Writing,
  FileInfo & { settled: boolean }
>("files.write");
export const deleteFile = defineCall<{ path: string }, { path: string; settled: boolean }>("files.delete");
/** All of the replacements, or none. */
export const editFile = defineCall<{ path: string; edits: Replacement[] } & Writing, FileInfo>("files.edit");
/** All of the patch, or none. */
export const patchFiles = defineCall<{ patch: string } & Writing, PatchSummary>("files.patch");
/** The starts of the `PERSONAL_FILES`, by name. A missing one is empty. */
export const readPersonalFiles = defineCall<void, Record<string, string>>("files.personal");
export const runCommand = defineCall<Command & Writing, CommandResult>("shell.run");
export const stopCommand = defineCall<{ id: string }, void>("shell.stop");
