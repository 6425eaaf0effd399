import type { Command } from "./command.ts";
export const helpCommand: Command = {
  names: ["help", "commands"],
  help: [["/help", "Show this list"]],
  run: ({ parts }) =>
    parts.commands.flatMap(({ help }) => help.map(([usage, effect]) => `- \`${usage}\`: ${effect}`)).join("\n"),
};
