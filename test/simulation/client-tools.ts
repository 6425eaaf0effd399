import { isDeepStrictEqual } from "node:util";
import { sessionAddress } from "../../src/actor/address.ts";
import { textOf, textParts } from "../../src/api/entries.ts";
import { awaitsResults } from "../../src/objects/session/requests/completion.ts";
import { parseClientCallId } from "../../src/objects/session/tools/client-tools.ts";
import type { Client } from "./world/client.ts";
import { HOUR } from "./world/clock.ts";
import type { World } from "./world/world.ts";

export const CLIENT_TOOL = { name: "ask_user", description: "A tool.", parameters: { type: "object" } };
const KEY = "agent:main:openai";
const RULE = "the client's tools";

/** A program that brings its own tool to chat completions, and answers each call in its next request, or gives up. */
export class ToolClient {
  /** The words of the calls that it was handed, and those of them that it has answered. */
  #handed: string[] = [];
  #answered = new Set<string>();
  #requests = 0;
  #world: World;
  #client: Client;

  constructor(world: World, client: Client) {
    this.#world = world;
    this.#client = client;
  }

  async converse(): Promise<void> {
    const { clock, random } = this.#world;
    let { toolCalls } = await this.#request(textParts("Go."));
    while (toolCalls) {
      const words = toolCalls.map((call) => JSON.parse(call.arguments).word);
      this.#handed.push(...words);
      if (random.chance(0.1)) return this.#world.count("client's calls: left open");
      await clock.sleep(random.spread(1, HOUR));
      const identity = { seq: parseClientCallId(toolCalls[0].id).seq, key: "new", digest: "new", isRetry: false };
      if (!(await this.#client.ask(sessionAddress(KEY), awaitsResults, identity)))
        this.#world.violate(RULE, `The session does not wait for the results of ${words}.`);
      for (const word of words) this.#answered.add(word);
      this.#world.count("client's calls: answered");
      const results = toolCalls.map(({ id }, index) => ({
        role: "tool",
        callId: id,
        name: "",
        isError: false,
        parts: textParts(`${words[index]} by the client`),
      }));
      ({ toolCalls } = await this.#request([], results));
    }
  }

  /** Sometimes it sends the request twice. */
  async #request(parts, before?) {
    const { clock, random } = this.#world;
    const key = random.uuid();
    const extras = { clientTools: { specs: [CLIENT_TOOL], oneAtATime: random.chance(0.2) } };
    const item = { message: { role: "user", parts, source: { kind: "user" } }, extras };
    const send = () => this.#client.complete(KEY, { key, digest: key, history: [], before, item });
    this.#requests++;
    const [answer, again = answer] = await Promise.all([
      send(),
      random.chance(0.3) ? clock.sleep(random.spread(1, HOUR)).then(send) : undefined,
    ]);
    if (!isDeepStrictEqual(answer, again))
      this.#world.violate(RULE, `One key had the answers ${JSON.stringify([answer, again])}.`);
    return answer;
  }

  /** Compares its own record with the transcript. */
  async check(): Promise<void> {
    const world = this.#world;
    const entries = await this.#client.transcript(KEY);
    const runs = world.logs.filter(({ event, sessionKey }) => event === "run.ended" && sessionKey === KEY);
    if (runs.length !== this.#requests) world.violate(RULE, `${this.#requests} requests led to ${runs.length} runs.`);
    for (const { parts, runId } of entries) {
      for (const { id, input } of parts.filter(({ name }) => name === CLIENT_TOOL.name)) {
        const { word } = JSON.parse(input);
        const results = entries.filter(({ callId }) => callId === id).map(textOf);
        const times = this.#handed.filter((it) => it === word).length;
        const isDue = runs.find((run) => run.runId === runId)?.outcome === "success" && !/one at a time/.test(results);
        if (times !== Number(isDue)) world.violate(RULE, `The call ${word} was handed over ${times} times.`);
        if (isDue && !isDeepStrictEqual(results, this.#answered.has(word) ? [`${word} by the client`] : []))
          world.violate(RULE, `The call ${word} has the results ${JSON.stringify(results)}.`);
      }
    }
  }
}
