import { WEBHOOKS } from "../../src/api/event-schemas.ts";

/** What the webhook channel posts to its chat. */
export default function channelEventsTable(): string[][] {
  const rows = WEBHOOKS.ChannelEvent.schema.options.map(({ shape: { type, ...fields }, description }) => [
    `\`${type.value}\``,
    Object.keys(fields)
      .map((name) => `\`${name}\``)
      .join(", "),
    `${description}.`,
  ]);
  return [["`type`", "Fields", "Meaning"], ...rows];
}
