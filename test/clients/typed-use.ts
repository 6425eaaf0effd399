// What a user's compiler should find. Only `npm run check` reads this file.
import { Covey, serveTools, type TaskSummary, tool } from "covey/client";
import { z } from "zod";

const covey = new Covey({ url: "http://localhost", key: "key" });

(await covey.run({ task: "Rate it", schema: z.object({ stars: z.int() }) })) satisfies { stars: number };
(await covey.forUser("ann").run({ task: "Say hello" })) satisfies string;
(await covey.listTasks({ state: "ended" }).all()) satisfies TaskSummary[];
for await (const event of await covey.followSession("main")) if (event.type === "delta") event.text satisfies string;
serveTools("secret", { find_order: tool(z.object({ number: z.string() }), ({ number }) => number satisfies string) });

interface Row {
  id: number;
  task: string;
}
declare const rows: Row[];
await covey.createBatch({ items: [{ id: "1", task: "Rate it", budget: { usd: 1 } }] });
await covey.createBatch({ items: rows });

// @ts-expect-error
(await covey.run({ task: "Rate it", schema: z.object({ stars: z.int() }) })) satisfies { stars: string };
// @ts-expect-error
await covey.createTask({ label: "no task" });
// @ts-expect-error
covey.listTasks({ state: "over" });
// @ts-expect-error
await covey.createBatch({ items: [{ task: "no id" }] });
// @ts-expect-error
await covey.createBatch({ items: rows, defaults: { modle: "misspelt" } });
