// The built-in Worker, with one more route that uses the client from inside workerd.
import { z } from "zod";
import { Covey } from "../../src/client/index.ts";
import worker from "../../src/worker.ts";

export * from "../../src/worker.ts";

async function useClient(settings) {
  const covey = new Covey(settings);
  const review = await covey.run({ task: "STARS 4", schema: z.object({ stars: z.int() }) });
  const events = await covey.followSession("worker");
  await covey.sendMessage("worker", { text: "Hello" });
  let text = "";
  for await (const event of events) {
    if (event.type === "delta") text += event.text;
    if (event.type === "run" && event.state === "ended") break;
  }
  return Response.json({ stars: review.stars, text });
}

export default {
  fetch: async (request, ...rest) =>
    request.url.endsWith("/use-client") ? useClient(await request.json()) : worker.fetch(request, ...rest),
};
