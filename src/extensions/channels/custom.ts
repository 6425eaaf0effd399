import { z } from "zod";
import type { Adapter, Transport } from "../../api/adapter.ts";
import type { Channel } from "../../library/channel.ts";
import { messageOf, Refusal } from "../../refusal.ts";
import { quietly } from "./events.ts";
import { renderMessages } from "./markdown/split.ts";
import { commonStyle } from "./markdown/style.ts";
import { ChatFailure } from "./service.ts";

const DEFAULT_LENGTH = 4000;

/** An application's own channel as a whole adapter, with a default for all that it leaves out. */
export function openCustom(channel: Channel, settings: { textChunkLimit?: number }, transport: Transport): Adapter {
  const { name } = channel;
  const known = Object.keys(channel.settings.shape).map((key) => [key, settings[key as keyof typeof settings]]);
  const { data, error } = channel.settings.safeParse(Object.fromEntries(known));
  if (error)
    throw new Refusal(409, "channel_not_configured", `channels.${name} is incomplete. ${z.prettifyError(error)}`);
  const own = channel.open(data, transport);
  const lacks = (what: string): never => {
    throw new ChatFailure(`The channel ${name} cannot ${what}.`, { permanent: true });
  };
  const send: Adapter["send"] = (place, message) => asChatFailure(() => own.send(place, message));
  return {
    async receive(request) {
      const read = await own.receive(request);
      return read instanceof Response ? { acknowledge: () => read } : quietly(read);
    },
    download: (attachment) => asChatFailure(() => own.download?.(attachment) ?? lacks("download files")),
    render: (markdown) =>
      own.render?.(markdown) ?? renderMessages(markdown, commonStyle, settings.textChunkLimit ?? DEFAULT_LENGTH),
    send,
    edit: (place, id, message) =>
      asChatFailure(() => own.edit?.(place, id, message) ?? send(place, message).then(() => {})),
    sendFile: (place, file) => asChatFailure(() => own.sendFile?.(place, file) ?? lacks("send files")),
    showTyping: async (place) => own.showTyping?.(place),
    hideTyping: async (place) => own.hideTyping?.(place),
    typingEveryMs: own.typingEveryMs ?? 10_000,
    createThread: (place, thread) => asChatFailure(() => own.createThread?.(place, thread) ?? lacks("make threads")),
    setup: async (plan) =>
      own.setup?.(plan) ?? {
        steps: [{ state: "todo", text: `Post the service's events to ${plan.url ?? `/channels/<tenant>/${name}`}.` }],
      },
  };
}

async function asChatFailure<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const { permanent = error instanceof Refusal, retryAfterMs } = (error ?? {}) as Partial<ChatFailure>;
    throw new ChatFailure(messageOf(error), { permanent, retryAfterMs });
  }
}
