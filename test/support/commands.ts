import { assemble } from "../../src/assemble.ts";
import { defaultExtensions } from "../../src/extensions/defaults.ts";

/** Every form of every chat command, as `[usage, effect]`. */
export const COMMANDS = assemble(defaultExtensions).commands.flatMap(({ help }) => help);
