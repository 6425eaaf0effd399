// Reads a skill's front matter. It is loaded only where there are skills, since it brings the YAML parser.
import JSON5 from "json5";
import { parse } from "yaml";
import { z } from "zod";
import { isTable } from "../../config/document.ts";
import { nameOf, parentOf } from "../../objects/workspace/paths.ts";
import { messageOf } from "../../refusal.ts";
import { VARIABLE_NAME } from "./config.ts";
import type { Indexed } from "./file.ts";

const YES = ["true", "yes", "on", "1"];
const NO = ["false", "no", "off", "0"];

/** The failsafe schema of YAML gives every value as text, so that a skill named 2048 keeps its name. */
const flag = z.union([z.boolean(), z.stringbool({ truthy: YES, falsy: NO })], "it must be true or false").optional();
const line = z.string("it must be text").transform((text) => text.replace(/\s+/g, " ").trim());
const names = z
  .union([z.array(line), line.transform((text) => text.split(/[ ,]+/).filter(Boolean))], "it must be a list of names")
  .default([]);

const gatesSchema = z.object({
  always: flag.describe("True checks only `os`"),
  os: names.describe("The runner must have one of these systems, such as `linux`"),
  skillKey: line.optional().describe("Its name under `skills.entries`, if that is not `name`"),
  primaryEnv: z
    .string()
    .regex(VARIABLE_NAME, "it must be the name of a variable")
    .optional()
    .describe("The variable that gets the `apiKey` of its settings"),
  requires: z
    .object({
      bins: names.describe("Programs that the agent's runner must have. Without a runner, the simulated shell's count"),
      anyBins: names.describe("Programs of which one is enough"),
      env: names.describe("Variables that the skill's settings must give"),
      config: names.describe("Keys of the config that must be set, and not false"),
    })
    .prefault({}),
});

export const headerSchema = z.object({
  name: line
    .pipe(z.string().max(64, "it may have 64 characters"))
    .optional()
    .describe("The default is the folder's name"),
  description: z
    .string("it is missing, or is not text")
    .pipe(line)
    .pipe(z.string().min(1, "it is empty"))
    .describe("It tells the model when to use the skill"),
  "user-invocable": flag.describe("With false, `/skill` does not start it"),
  "disable-model-invocation": flag.describe("With true, the prompt does not list it"),
  metadata: z.object({ openclaw: gatesSchema.prefault({}) }),
});

export interface Skill extends z.infer<typeof gatesSchema> {
  name: string;
  description: string;
  path: string;
  /** Whether `/skill` may start it. */
  forPeople: boolean;
  /** Whether the prompt lists it. */
  forModel: boolean;
}

export interface Broken {
  name: string;
  path: string;
  problem: string;
}

/** People write `description: Use when: …`, which YAML refuses. Other agents take the rest of the line, and so do we. */
function quoteFreeText(header: string): string {
  return header.replace(
    /^(name|description|summary|argument-hint|compatibility):[ \t]+([^\s"'|>].*(?:\n[ \t]+\S.*)*)/gm,
    (_, key: string, text: string) => `${key}: ${JSON.stringify(text)}`,
  );
}

function readYaml(written: string): unknown {
  // The empty line stands for the first ---, so that an error gives the file's line. Web pages paste no-break spaces.
  const header = `\n${written.replaceAll("\u00a0", " ")}`;
  const options = { schema: "failsafe", uniqueKeys: false, logLevel: "error" } as const;
  try {
    return parse(header, options);
  } catch {
    return parse(quoteFreeText(header), options);
  }
}

/** The Agent Skills format allows only text under `metadata`, so OpenClaw's part may be written as JSON. */
function fromJson(value: unknown): unknown {
  return typeof value === "string" && value.trimStart().startsWith("{") ? JSON5.parse(value) : value;
}

function readHeader(header: string): z.infer<typeof headerSchema> {
  const fields = readYaml(header);
  if (!isTable(fields)) throw new Error("it must be lines such as `description: What it is for`");
  const metadata = fromJson(fields.metadata);
  const openclaw = isTable(metadata) ? fromJson(metadata.openclaw ?? metadata.clawdbot) || undefined : undefined;
  const { data, error } = headerSchema.safeParse({ ...fields, metadata: { openclaw } });
  if (!data) throw new Error(error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`).join("; "));
  return data;
}

export function parseSkill(file: Indexed): Skill | Broken {
  const { path } = file;
  const folderName = nameOf(parentOf(path));
  if ("problem" in file) return { name: folderName, ...file };
  try {
    const fields = readHeader(file.header);
    return {
      ...fields.metadata.openclaw,
      name: fields.name || folderName,
      description: fields.description,
      path,
      forPeople: fields["user-invocable"] !== false,
      forModel: !fields["disable-model-invocation"],
    };
  } catch (error) {
    const cause = messageOf(error).split("\n", 1)[0]?.replace(/:$/, "").slice(0, 300);
    return { name: folderName, path, problem: `Its front matter is wrong: ${cause}.` };
  }
}
