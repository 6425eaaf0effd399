import { agentWorkspace } from "../../actor/address.ts";
import { type ContentPart, textParts } from "../../api/entries.ts";
import { askModel, type Command } from "../../objects/session/commands/command.ts";
import { firstWord } from "../../objects/session/commands/parse.ts";
import type { Session } from "../../objects/session/session.ts";
import { parentOf } from "../../objects/workspace/paths.ts";
import { readFile } from "../../objects/workspace/protocol.ts";
import { Refusal } from "../../refusal.ts";
import { nearMiss } from "../../text/near-miss.ts";
import { type Catalog, loadCatalog } from "./catalog.ts";
import { splitSkill } from "./file.ts";
import type { Skill } from "./header.ts";

/** Chats' menus spell `release-notes` as `release_notes`. */
const plain = (name: string): string => name.toLowerCase().replace(/[\s_]/g, "-");

function overview({ ready }: Catalog): string {
  const names = ready.filter((skill) => skill.forPeople).map(({ name }) => `\`${plain(name)}\``);
  return names.length > 0 ? `Skills: ${names.join(", ")}. Use \`/skill <name> [input]\`.` : "No skill is ready here.";
}

function choose(catalog: Catalog, typed: string): Skill {
  const isMeant = ({ name }: { name: string }): boolean => plain(name) === plain(typed);
  const skill = catalog.ready.find(isMeant);
  if (skill?.forPeople) return skill;
  const reason = skill ? "Only the model may start it." : catalog.statuses.find(isMeant)?.reason;
  if (reason) throw new Refusal(409, "skill_unavailable", `That skill cannot be used here. ${reason}`);
  const meant = nearMiss(
    typed,
    catalog.ready.filter((it) => it.forPeople).map(({ name }) => name),
  );
  throw new Refusal(
    404,
    "not_found",
    `There is no such skill. ${meant ? `Did you mean \`${meant}\`?` : overview(catalog)}`,
  );
}

async function instructionsOf(session: Session, { path }: Skill): Promise<string> {
  const parts = splitSkill((await session.ask(agentWorkspace(session.state.agentId), readFile, { path })).bytes);
  if ("problem" in parts) throw new Refusal(409, "skill_unavailable", `That skill cannot be used. ${parts.problem}`);
  return parts.body.replaceAll("{baseDir}", () => parentOf(path));
}

/** The message holds the instructions, so that they are followed whichever tools the session has. */
function messageFor({ name, path }: Skill, instructions: string, request: string): ContentPart[] {
  return [
    ...textParts(`Use the skill "${name}"${request ? ` for this: ${request}` : "."}`),
    ...textParts(`[The skill's instructions. Its files are in ${parentOf(path)}.]\n${instructions}`),
  ];
}

export const skillCommand: Command = {
  names: ["skill", "skills"],
  help: [["/skill [name] [input]", "Use a skill, or list them"]],
  async run(session, rest, input) {
    const [typed, request] = firstWord(rest);
    const { epoch } = session.state;
    const catalog = await loadCatalog(session);
    if (!typed) return overview(catalog);
    const skill = choose(catalog, typed);
    const message = messageFor(skill, await instructionsOf(session, skill), request);
    if (session.state.epoch !== epoch) return "The session was stopped, so the skill was not started.";
    askModel(session, input, message);
    return `Using the skill \`${plain(skill.name)}\`.`;
  },
};
