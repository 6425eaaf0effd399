export const channelsLimits = {
  /** The size of one request from a chat service. */
  chatEventBytes: 8 * 1024 * 1024,
  /** How far a signed chat request's timestamp may be from now. */
  chatSignatureAgeSeconds: 300,
  /** How long one request to a chat service may take. One that carries a file may take twice as long. */
  chatRequestTimeoutMs: 20_000,
  /** The size of a chat service's answer to one request. */
  chatResponseBytes: 2 * 1024 * 1024,
  /** Messages of one person that are joined into one turn; further ones begin the next. */
  chatJoinedMessages: 100,
  /** How long the first of those messages waits, however steadily the person goes on writing. */
  chatJoinMs: 60_000,
  /** Files of one chat message, in either direction; the person is told of further ones. */
  chatAttachments: 10,
  /** Attempts to download or to upload a chat's file, before the person is told that it failed. */
  chatFileAttempts: 3,
  /** How long the address of a file in the webhook channel's event works. */
  chatFileLinkMs: 3_600_000,
  /** Buttons under one chat message. */
  chatButtons: 5,
  /** The size of the command behind a button, which is all that Telegram keeps. */
  chatButtonCommandBytes: 64,
  /** How long a message to a chat is tried again before it is given up. */
  chatDeliveryMs: 6 * 3_600_000,
  /** How long a message waits for its person to write again, once WhatsApp's 24-hour window has closed. */
  chatHeldMs: 30 * 24 * 3_600_000,
  /** The longest pause between attempts to send a message, unless the service asks for a longer one. */
  chatBackoffMs: 60_000,
  /** The text of one answer that goes to a chat; a longer one is cut with a mark. */
  chatAnswerChars: 200_000,
  /** Messages of one session that can still be edited in place. */
  chatEditableMessages: 200,
  /** Sub-agents that a progress message lists; earlier ones that have ended are only counted. */
  progressRows: 20,
  /** Finished progress messages of one session that a further spawn for the same request can still join. */
  progressMessages: 10,
  /** The name of a thread that Covey makes; a longer one is cut. */
  threadNameChars: 90,
  /** How long a pairing code holds. Its sender gets no other in that time. */
  pairingCodeMs: 3_600_000,
  /** Pairing codes that wait for approval on one bot; further strangers get no answer. */
  pendingPairings: 3,
  /** How often a Discord Gateway connection is checked, which also keeps its object alive. */
  gatewayCheckMs: 20_000,
  /** New Gateway sessions of one bot in a day. Discord resets the token at 1,000. */
  gatewayIdentifiesPerDay: 500,
} as const;
