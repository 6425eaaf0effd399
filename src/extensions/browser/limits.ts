export const browserLimits = {
  /** Browser tabs of one session. */
  browserTabs: 8,
  /** Frames of a page that a snapshot shows. */
  browserFrames: 20,
  /** The longer side of a screenshot of a whole page. */
  screenshotPixels: 7500,
  /** The time of one browser action, unless it names its own. */
  browserActionMs: 30_000,
  /** The longest time that a browser action may name. */
  browserWaitMs: 120_000,
  /** The wait for a turn to start a browser on Cloudflare. */
  browserLaunchMs: 300_000,
  /** How long a session's browser tabs stay open without use. */
  browserIdleMs: 300_000,
} as const;
