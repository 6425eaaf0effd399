// The least that a delegation can cost on Durable Objects: one write for each session, and a call to one lane object
// as each child starts and ends. It keeps none of Covey's promises.
import { DurableObject } from "cloudflare:workers";

export class Lane extends DurableObject {
  #working = new Set();

  start(task) {
    this.#working.add(task);
  }

  end(task) {
    this.#working.delete(task);
  }
}

export class Agent extends DurableObject {
  async lead(prompt) {
    this.ctx.storage.kv.put("prompt", prompt);
    const messages = [{ role: "user", content: prompt }];
    const spawns = await this.#step(messages);
    const results = spawns.map((spawn) =>
      this.env.AGENT.getByName(crypto.randomUUID()).work(JSON.parse(spawn.function.arguments).task),
    );
    await this.#step(messages);
    messages.push({ role: "user", content: (await Promise.all(results)).join("\n") });
    return (await this.#askModel(messages)).content;
  }

  async work(task) {
    const lane = this.env.LANE.getByName("lane");
    this.ctx.storage.kv.put("prompt", task);
    await lane.start(task);
    const { content } = await this.#askModel([{ role: "user", content: task }]);
    await lane.end(task);
    return content;
  }

  /** Writes once, and relays the model's stream. */
  async fetch(request) {
    const body = await request.text();
    this.ctx.storage.kv.put("prompt", body);
    return fetch(`${this.env.MODEL_URL}/chat/completions`, { method: "POST", body });
  }

  /** Adds the model's tool calls to `messages`, each with a result, and gives the calls. */
  async #step(messages) {
    const reply = await this.#askModel(messages);
    messages.push(reply, ...reply.tool_calls.map(({ id }) => ({ role: "tool", tool_call_id: id, content: "ok" })));
    return reply.tool_calls;
  }

  async #askModel(messages) {
    const body = JSON.stringify({ model: "m", messages });
    const response = await fetch(`${this.env.MODEL_URL}/chat/completions`, { method: "POST", body });
    return (await response.json()).choices[0].message;
  }
}

export default {
  async fetch(request, env) {
    if (request.method === "GET") return new Response("ok");
    const body = await request.text();
    const { messages, stream } = JSON.parse(body);
    if (stream)
      return env.AGENT.getByName(request.headers.get("x-openclaw-session-key")).fetch(new Request(request, { body }));
    const content = await env.AGENT.getByName(crypto.randomUUID()).lead(messages[0].content);
    return Response.json({ choices: [{ message: { role: "assistant", content } }] });
  },
};
