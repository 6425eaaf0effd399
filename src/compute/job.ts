export interface Timers {
  after(delayMs: number, callback: () => void): () => void;
}

/** What a job may ask of the object that started it. Arguments and results are JSON, and may hold bytes. */
export type Services = Record<string, (...args: never[]) => unknown>;

export type Remote<Own extends Services> = {
  [Name in keyof Own]: (...args: Parameters<Own[Name]>) => Promise<Awaited<ReturnType<Own[Name]>>>;
};

export interface Surroundings<Own extends Services> {
  services: Remote<Own>;
  signal: AbortSignal;
  /** Given where the job runs among the sessions, and so must bound its own steps and make pauses. */
  sharedHost?: Timers | undefined;
}

/** The default export of a file in a `jobs/` folder: computing whose time and memory depend on a tenant's input. */
export type Work<Input, Output, Own extends Services = Services> = (
  input: Input,
  surroundings: Surroundings<Own>,
) => Output | Promise<Output>;

export interface Job<Input, Output, Own extends Services> {
  /** That of its file. */
  name: string;
  load(): Promise<{ default: Work<Input, Output, Own> }>;
}
