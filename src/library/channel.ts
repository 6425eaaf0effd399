import type { z } from "zod";
import type { Adapter, EventRequest, Incoming, Transport } from "../api/adapter.ts";

/** They are listed so that a new member of the built-in channels' `Adapter` does not become public by itself. */
type OptionalMembers =
  | "render"
  | "edit"
  | "download"
  | "sendFile"
  | "showTyping"
  | "hideTyping"
  | "typingEveryMs"
  | "createThread"
  | "setup";

/** One bot of an application's own chat service. It needs `receive` and `send`; the rest has defaults. */
export interface ChannelAdapter extends Partial<Pick<Adapter, OptionalMembers>> {
  /**
   * Checks that the request is the service's own, and reads its event. It gives a person's message, nothing for an
   * event that starts no work, or a `Response` to answer with, such as a 401 or a handshake's.
   */
  receive(request: EventRequest): Incoming | Response | undefined | Promise<Incoming | Response | undefined>;
  /** Gives the new message's id. It is tried again if it throws, unless the error has `permanent: true`. */
  send: Adapter["send"];
}

export interface Channel<Settings extends z.ZodObject = z.ZodObject> {
  /** Its key under `channels` in the config, and the end of its address, `/channels/<tenant>/<name>`. */
  name: string;
  /** Its own config keys, beside those that every channel has. They reach `open` with their secrets filled in. */
  settings: Settings;
  open(settings: z.output<Settings>, transport: Transport): ChannelAdapter;
}

/** Checks a channel for `createCovey`. */
export function defineChannel<Settings extends z.ZodObject>(channel: Channel<Settings>): Channel<Settings> {
  const { name, settings, open } = channel;
  if (!/^[a-z][a-z0-9-]{0,31}$/.test(name ?? "") || ["defaults", "last"].includes(name)) {
    throw new Error(
      `${JSON.stringify(name)} cannot name a channel. Use up to 32 small letters, digits and -, starting with a letter.`,
    );
  }
  if (settings?.def?.type !== "object") throw new Error(`The settings of the channel ${name} must be a z.object.`);
  if (typeof open !== "function") throw new Error(`The channel ${name} needs an open function.`);
  return channel;
}
