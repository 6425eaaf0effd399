import { randomUUID } from "node:crypto";
import type { Model } from "../test/support/model.ts";
import { say } from "../test/support/replies.ts";
import { TOKEN } from "./config.ts";
import { median } from "./measure.ts";

const WARM_UP_REQUESTS = 20;
const REQUESTS = 40;
/** The model goes on for this long after its first token, so that nothing at the end of a reply is counted. */
const REST_MS = 20;

export interface FirstToken {
  newSessionMs: number;
  sameSessionMs: number;
}

async function timeToToken(url: string, sessionKey: string): Promise<number> {
  const body = JSON.stringify({ model: "openclaw", stream: true, messages: [{ role: "user", content: "Hello" }] });
  const headers = {
    authorization: `Bearer ${TOKEN}`,
    "content-type": "application/json",
    "x-openclaw-session-key": `agent:main:${sessionKey}`,
  };
  const startMs = performance.now();
  const response = await fetch(`${url}/chat/completions`, { method: "POST", headers, body });
  let tookMs: number | undefined;
  for await (const text of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    if (text.includes("First")) tookMs ??= performance.now() - startMs;
  }
  if (tookMs === undefined) throw new Error(`${url} streamed no token, with the status ${response.status}.`);
  return tookMs;
}

/** What a system adds before the first token of a streamed answer, over asking the model directly. */
export async function measureFirstToken(url: string, model: Model): Promise<FirstToken> {
  model.script = () => say("First token", new Promise((resolve) => setTimeout(resolve, REST_MS)), ", and the rest.");
  const middle = async (base: string, keyOf: () => string): Promise<number> => {
    const times: number[] = [];
    while (times.length < WARM_UP_REQUESTS + REQUESTS) times.push(await timeToToken(base, keyOf()));
    return median(times.slice(WARM_UP_REQUESTS));
  };
  const directMs = await middle(model.url, randomUUID);
  return {
    newSessionMs: (await middle(`${url}/v1`, randomUUID)) - directMs,
    sameSessionMs: (await middle(`${url}/v1`, () => "same")) - directMs,
  };
}
