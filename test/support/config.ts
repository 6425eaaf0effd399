import { loadConfigParts } from "../../src/cli/modules.ts";
import { schemaWith } from "../../src/config/part.ts";

/** The schema of the built-in Worker's config. */
export const configSchema = schemaWith(await loadConfigParts());
