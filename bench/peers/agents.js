// The same delegation on Cloudflare's `agents` package: each child is a detached `runAgentTool` run of a Think agent.
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { Think } from "@cloudflare/think";
import { getAgentByName } from "agents";
import { hasToolCall, tool } from "ai";
import { z } from "zod";

const modelOf = (env) => createOpenAICompatible({ name: "mock", baseURL: env.MODEL_URL })("m");
const userMessage = (text) => ({ id: crypto.randomUUID(), role: "user", parts: [{ type: "text", text }] });

export class Child extends Think {
  getModel() {
    return modelOf(this.env);
  }

  beforeTurn() {
    return { activeTools: [] };
  }
}

export class Parent extends Think {
  initialState = { spawned: 0, results: [] };

  getModel() {
    return modelOf(this.env);
  }

  getTools() {
    return {
      sessions_spawn: tool({ inputSchema: z.object({ task: z.string() }), execute: ({ task }) => this.spawn(task) }),
      sessions_yield: tool({ inputSchema: z.object({}), execute: () => "ok" }),
    };
  }

  beforeTurn() {
    return { activeTools: ["sessions_spawn", "sessions_yield"], stopWhen: hasToolCall("sessions_yield") };
  }

  async say(text) {
    await this.saveMessages([userMessage(text)]);
  }

  spawn(input) {
    this.setState({ ...this.state, spawned: this.state.spawned + 1 });
    return this.runAgentTool(Child, { input, detached: { onFinish: "onChildDone" } });
  }

  /** The parent is woken once, by the last result. */
  async onChildDone(_run, { summary }) {
    const results = [...new Set([...this.state.results, summary])];
    this.setState({ ...this.state, results });
    if (results.length === this.state.spawned) await this.runTurn({ mode: "submit", input: results.join("\n") });
  }
}

export default {
  async fetch(request, env) {
    if (request.method === "GET") return new Response("ok");
    const { messages } = await request.json();
    await (await getAgentByName(env.PARENT, crypto.randomUUID())).say(messages[0].content);
    return new Response("ok");
  },
};
