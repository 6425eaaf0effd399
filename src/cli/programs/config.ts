import { existsSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { z } from "zod";
import { SECRET_REFERENCE } from "../../config/secrets.ts";

/** A value in which `${NAME}` is a variable of this machine. */
export const localText = z.string().transform((value, context) =>
  value.replace(SECRET_REFERENCE, (reference, escaped: string, name: string) => {
    if (escaped) return reference.slice(1);
    if (process.env[name] === undefined) context.addIssue(`The variable ${name} is not set`);
    return process.env[name] ?? "";
  }),
);

/** People write a port or a switch without quotes. */
const word = z.union([z.string(), z.number(), z.boolean()]).transform(String).pipe(localText);

export const programsSchema = z.record(
  z.string(),
  z.strictObject({
    command: localText
      .refine((command) => command !== "", "It is empty")
      .describe("The program. It is started without a shell, once for each connection."),
    args: z.array(word).default([]).describe("Its arguments."),
    cwd: localText
      .default(".")
      .describe("Its folder, relative to this file. A session may ask for a folder below it. This is not a sandbox."),
    env: z
      .record(z.string(), word)
      .default({})
      .describe("Further variables. It also inherits the environment, without `COVEY_*`."),
  }),
);

export type ProgramConfig = z.infer<typeof programsSchema>[string];

export function withHome(path: string): string {
  return path.replace(/^~(?=$|\/)/, homedir);
}

export function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

/** The programs of a list in a file in `folder`, with their paths resolved. */
export function readPrograms(list: unknown, folder: string): [name: string, program: ProgramConfig][] {
  const { data, error } = programsSchema.safeParse(list);
  if (!data) throw new Error(z.prettifyError(error));
  return Object.entries(data).map(([name, program]) => {
    const cwd = resolve(folder, withHome(program.cwd));
    if (!isFolder(cwd)) throw new Error(`The cwd of ${name}, ${cwd}, is no folder.`);
    return [name, { ...program, command: withHome(program.command), cwd: realpathSync(cwd) }];
  });
}
