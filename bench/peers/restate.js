// The same delegation on Restate, with its defaults: each agent is a virtual object, and each model call a stored step.
import { spawn } from "node:child_process";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import * as restate from "@restatedev/restate-sdk";

const [port, modelUrl, folder] = process.argv.slice(2);
const [INGRESS, ADMIN] = ["http://127.0.0.1:8080", "http://127.0.0.1:9070"];

const post = (url, body) =>
  fetch(url, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) });

function askModel(ctx, messages) {
  return ctx.run("model", async () => {
    const response = await post(`${modelUrl}/chat/completions`, { model: "m", messages });
    return (await response.json()).choices[0].message;
  });
}

/** Adds the model's tool calls to `messages`, each with a result, and gives the calls. */
async function step(ctx, messages) {
  const reply = await askModel(ctx, messages);
  messages.push(reply, ...reply.tool_calls.map(({ id }) => ({ role: "tool", tool_call_id: id, content: "ok" })));
  return reply.tool_calls;
}

const agent = restate.object({
  name: "agent",
  handlers: {
    async lead(ctx, prompt) {
      const messages = [{ role: "user", content: prompt }];
      const results = (await step(ctx, messages)).map((call) =>
        ctx.objectClient(agent, ctx.rand.uuidv4()).work(JSON.parse(call.function.arguments).task),
      );
      await step(ctx, messages);
      messages.push({ role: "user", content: (await restate.RestatePromise.all(results)).join("\n") });
      return (await askModel(ctx, messages)).content;
    },
    work: async (ctx, task) => (await askModel(ctx, [{ role: "user", content: task }])).content,
  },
});

const server = join(import.meta.dirname, `node_modules/@restatedev/restate-server-${process.platform}-${process.arch}`);
spawn(join(server, "bin/restate-server"), ["--base-dir", folder], { stdio: "ignore" });
const uri = `http://127.0.0.1:${await restate.serve({ services: [agent], port: 9080 })}`;
while (!(await post(`${ADMIN}/deployments`, { uri }).catch(() => null))?.ok) await sleep(20);

// The benchmark speaks chat completions, so this passes each request on to Restate's ingress.
createServer(async (request, response) => {
  if (request.method === "GET") return response.end("ok");
  const { messages } = await json(request);
  const answer = await post(`${INGRESS}/agent/${crypto.randomUUID()}/lead`, messages[0].content);
  response.end(await answer.text());
}).listen(Number(port), "127.0.0.1");
