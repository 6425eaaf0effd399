import { z } from "zod";
import type { Remark, Table } from "./document.ts";
import { section } from "./keys.ts";
import type { Config } from "./schema.ts";
import { coreSchema } from "./schema.ts";

type Keys = Record<string, z.ZodType>;

/** An extension's part of the config. It is the default export of its `config.ts`. */
export interface ConfigPart {
  /** Its keys at the top of the config, under `tools`, under an agent's `tools` and under `session`. */
  keys?: Keys;
  tools?: Keys;
  agentTools?: Keys;
  session?: Keys;
  /** Its keys that both `agents.defaults` and each agent have. */
  agent?: Keys;
  /**
   * Its keys that an earlier release stored and ignored, as dotted paths in which `*` is any key or index.
   * Each takes effect only once the config has been stored again, and a wrong value is only a warning: see `new-keys.ts`.
   */
  newKeys?: readonly string[];
  /** Faults that refuse a config even under one of `newKeys`. A config stored before that key is not asked. */
  refuse?(document: Table): Remark[];
  /** Rewrites, in place, what some version of OpenClaw spells otherwise, or what Covey cannot run. */
  translate?(input: Table): Remark[];
  /** Warns of settings that are valid each by itself, and together will not do what their author meant. */
  advise?(config: Config): Remark[];
}

const schemas = new WeakMap<readonly ConfigPart[], typeof coreSchema>();

function agentsWith(keys: object, toolKeys: object): typeof coreSchema.shape.agents {
  const { shape } = coreSchema.shape.agents.unwrap();
  const agent = shape.list.unwrap().element;
  const { tools } = agent.shape;
  const extended = agent.extend({
    ...keys,
    tools: tools
      .unwrap()
      .extend({ ...toolKeys })
      .optional()
      .meta({ ...tools.meta() }),
  });
  const defaults = section({ ...shape.defaults.unwrap().shape, ...keys });
  return section({ ...shape, defaults, list: z.array(extended).min(1).default(shape.list.def.defaultValue) });
}

/** The core's schema with the keys of these parts. */
export function schemaWith(parts: readonly ConfigPart[]): typeof coreSchema {
  const known = schemas.get(parts);
  if (known) return known;
  const keysAt = (place: "keys" | "tools" | "agent" | "agentTools" | "session"): object =>
    Object.assign({}, ...parts.map((part) => part[place]));
  const schema = coreSchema.extend({
    agents: agentsWith(keysAt("agent"), keysAt("agentTools")),
    tools: section({ ...coreSchema.shape.tools.unwrap().shape, ...keysAt("tools") }),
    session: section({ ...coreSchema.shape.session.unwrap().shape, ...keysAt("session") }),
    ...keysAt("keys"),
  });
  schemas.set(parts, schema);
  return schema;
}
