import type { ConfiguredActor } from "./actor/configured-actor.ts";
import type { Handlers } from "./actor/handlers.ts";
import type { ConfigPart } from "./config/part.ts";
import type { Router } from "./http/kit.ts";
import type { Channel } from "./library/channel.ts";
import type { Chat } from "./objects/session/chat.ts";
import type { Command } from "./objects/session/commands/command.ts";
import type { Files } from "./objects/session/files.ts";
import type { DialProgram } from "./objects/session/programs.ts";
import type { Runtime } from "./objects/session/runtime.ts";
import type { Session } from "./objects/session/session.ts";
import type { Tool, ToolSource } from "./objects/session/tools/tool.ts";
/** A capability that can be left out. It imports the core, and meets other extensions only through it. */
export interface Extension {
  name: string;
  config?: ConfigPart;
  tools?: readonly Tool[];
  toolSource?: ToolSource;
  commands?: readonly Command[];
  routes?: readonly Router[];
  runtime?: Runtime;
  chat?: Chat;
  files?: Files;
  dialProgram?: DialProgram;
  /** For the extension that provides `chat`: itself, with an application's own channels too. */
  withChannels?(channels: readonly Channel[]): Extension;
  /** Its handlers in each kind of object. */
  session?: Handlers<Session>;
  tenant?: Handlers;
  registry?: Handlers;
  workspace?: Handlers<ConfiguredActor>;
  gateway?: Handlers<ConfiguredActor>;
}
