import { type Line, lineSchema } from "../../api/export.ts";
import { limits } from "../../limits/index.ts";
import { Refusal } from "../../refusal.ts";

async function* splitLines(body: ReadableStream<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let open = "";
  for await (const bytes of body.values({ preventCancel: true })) {
    const [first = "", ...others] = decoder.decode(bytes, { stream: true }).split("\n");
    open += first;
    if (open.length > limits.importLineChars) {
      throw new Refusal(
        413,
        "too_large",
        `A line of the import is over the limit of ${limits.importLineChars} characters.`,
      );
    }
    for (const next of others) {
      yield open;
      open = next;
    }
  }
  yield open;
}

function parseLine(text: string, number: number): Line {
  const refusal = (problem: string): Refusal =>
    new Refusal(400, "invalid_import", `Line ${number} is not that of a Covey export: ${problem}`);
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw refusal("it is not JSON. The file may have been cut off.");
  }
  const issue = lineSchema.safeParse(value).error?.issues[0];
  if (issue) throw refusal(`${issue.path.join(".")}: ${issue.message}`.slice(0, 400));
  // What was checked is kept as it was written, fields of newer versions included.
  return value as Line;
}

/** The lines between an export's header and its end, each checked. It throws if either is missing. */
export async function* readLines(body: ReadableStream<Uint8Array>): AsyncGenerator<{ line: Line; chars: number }> {
  let number = 0;
  let last: Line["type"] | undefined;
  for await (const text of splitLines(body)) {
    number++;
    if (text.trim() === "") continue;
    const line = parseLine(text, number);
    if (last === undefined && line.type !== "header") break;
    last = line.type;
    yield { line, chars: text.length };
  }
  if (last === undefined) throw new Refusal(400, "invalid_import", "The body does not start with an export's header.");
  if (last !== "end") {
    throw new Refusal(400, "invalid_import", "The export is cut off. Import the whole file to add what is missing.");
  }
}
