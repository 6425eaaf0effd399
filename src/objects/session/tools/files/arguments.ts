import { z } from "zod";

/** Names that models have learnt from other harnesses. */
const ALIASES: Record<string, string> = {
  file_path: "path",
  filePath: "path",
  old_string: "oldText",
  new_string: "newText",
  timeout: "timeoutSeconds",
};

export const pathArgument = z.string().describe("A path in the workspace, such as notes/plan.md.");

export function withAliases<Args>(schema: z.ZodType<Args>): z.ZodType<Args> {
  return z.preprocess((args) => {
    if (typeof args !== "object" || args === null) return args;
    const given = Object.entries(args).filter(([, value]) => value !== null);
    const renamed = given.map(([name, value]) => [Object.hasOwn(ALIASES, name) ? ALIASES[name] : name, value]);
    return Object.fromEntries([...renamed, ...given]);
  }, schema);
}
