import type { Attachment, GivenFile, ProducedFiles } from "../../api/attachments.ts";
import type { Session } from "./session.ts";
import type { EndedRun } from "./state.ts";

/** A file as a model can take it. A PDF that is a scan has pages, and an empty text. */
export type Reading = { text: string; pages?: number } | { image: string };

export interface OpenedFile {
  id: string;
  name: string;
  reading: Reading;
  /** The bytes of an image, or of a PDF that goes to the model as it is. */
  base64?: string;
}

export interface Opening {
  /** A PDF of at most this many pages is also wanted as it is. */
  pdfPages: number;
  /** Only check that the file can be read, for work that has yet to start. */
  checkOnly?: boolean;
}

/** Stores files and reads documents. The extension `files` provides it. Each method may throw a `Refusal`. */
export interface Files {
  /** Stores the file if it is new, and reads it. */
  open(session: Session, file: GivenFile, opening: Opening): Promise<OpenedFile>;
  /** Stores a file without reading it, and keeps it. Gives its id. */
  store(session: Session, file: { name: string; bytes: Uint8Array }): Promise<string>;
  download(session: Session, id: string): Promise<{ name: string; bytes: Uint8Array }>;
  /** Keeps these files for as long as the session is kept. */
  keep(session: Session, ids: string[]): void;
  /** For an erasure that loses unsent messages: resolves once the store has let go of the session's files. */
  release(session: Session): Promise<void>;
  /** Whether the session has had a file, which it may pass on to a child. */
  canPassFiles(session: Session): boolean;
  /** Refuses attachments of `sessions_spawn` that the config does not allow. */
  assertMayPass(session: Session, files: Attachment[]): void;
  /** The text of a PDF, a Word file or a spreadsheet, or nothing if the bytes are none of these. */
  readDocument(session: Session, name: string, bytes: Uint8Array, signal: AbortSignal): Promise<string | undefined>;
  /** For a tool that writes to the workspace and is not built in. A task that never wrote costs no look there. */
  noteWrite(session: Session): void;
  /** What must be done to keep the files that a task wrote, before its result goes out. */
  collector(session: Session, run: EndedRun): (() => Promise<void>) | undefined;
  /** Gives the list for the task's result, and forgets it. */
  takeProduced(session: Session, run: EndedRun): ProducedFiles | undefined;
}
