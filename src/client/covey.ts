import type { CreateTaskBody, Task } from "./generated.ts";
import { Operations } from "./operations.ts";
import { check, jsonSchemaOf, type Schema } from "./schema.ts";
import { sleep } from "./time.ts";
import type { KeyedOptions, Options } from "./transport.ts";

const FIRST_POLL_MS = 100;
const LONGEST_POLL_MS = 2000;

/** A task did not succeed, or its result does not fit the schema. */
export class TaskError extends Error {
  override name = "TaskError";
  readonly task: Task;

  constructor(task: Task, message: string) {
    super(message);
    this.task = task;
  }
}

/** Covey's HTTP API. Each operation of the OpenAPI document is a method. */
export class Covey extends Operations {
  /** The same client, acting for one of the application's users. */
  forUser(id: string): Covey {
    if (!id) throw new TypeError("A user's id cannot be empty.");
    return new Covey({ ...this.settings, headers: { ...this.settings.headers, "x-covey-user": id } });
  }

  /** Runs a task to its end. With a `schema` it gives a value of that type, and otherwise the text. */
  run<Value>(task: CreateTaskBody & { schema: Schema<Value> }, options?: KeyedOptions): Promise<Value>;
  run(task: CreateTaskBody, options?: KeyedOptions): Promise<string>;
  async run(
    { schema, ...body }: CreateTaskBody & { schema?: Schema<unknown> },
    { idempotencyKey, ...options }: KeyedOptions = {},
  ): Promise<unknown> {
    const typed = schema ? { ...body, outputSchema: jsonSchemaOf(schema) } : body;
    const { runId } = await this.createTask(typed, { idempotencyKey, ...options });
    const task = await this.waitForTask(runId, options);
    if (task.outcome !== "success") {
      throw new TaskError(task, `The task's outcome is ${task.outcome}. ${task.lastError ?? ""}`.trim());
    }
    if (!schema) return task.result ?? "";
    const checked = await check(schema, task.value);
    if ("problem" in checked) throw new TaskError(task, `The task's result does not fit: ${checked.problem}`);
    return checked.value;
  }

  /** Gives a task, a workflow or a batch once it has ended, with any outcome. Aborting leaves the task running. */
  async waitForTask(runId: string, options: Options = {}): Promise<Task> {
    for (let pauseMs = FIRST_POLL_MS; ; pauseMs = Math.min(1.5 * pauseMs, LONGEST_POLL_MS)) {
      const task = await this.getTask(runId, options);
      if (task.state === "ended") return task;
      await sleep(pauseMs, options.signal);
    }
  }
}
