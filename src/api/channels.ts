import { z } from "zod";

/** A stranger who has asked to talk to the agent, or has been let in. It lives in the `Tenant` object. */
export const pairingSchema = z.object({
  channel: z.string(),
  accountId: z.string(),
  senderId: z.string(),
  senderName: z.string().nullable(),
  code: z.string().nullable().describe("Null once it is approved"),
  requestedAtMs: z.number(),
});
export type Pairing = z.infer<typeof pairingSchema>;

export const channelAccountSchema = z.object({
  channel: z.string(),
  accountId: z.string(),
  dmPolicy: z.string().describe("What a stranger's direct message gets"),
});
export type ChannelAccount = z.infer<typeof channelAccountSchema>;
