import { assemble } from "../../src/assemble.ts";
import { defaultExtensions } from "../../src/extensions/defaults.ts";
export default function commandsTable(): string[][] {
  const forms = assemble(defaultExtensions).commands.flatMap(({ help }) => help);
  return [["Command", "Does"], ...forms.map(([usage, effect]) => [`\`${usage}\``, `${effect}.`])];
}
