import { serveModel } from "./model.ts";
import { judge } from "./providers/verdict.ts";

/** A scripted model that refuses what a real server would. The benchmarks use `serveModel`, which spends no time on that. */
export async function startModel(script, port) {
  // Only a test with a model pays to compile the schema.
  const { compatible } = await import("./providers/chat.ts");
  return serveModel(script, port, ({ url, headers }, text) => judge(compatible, { url, headers, text }));
}
