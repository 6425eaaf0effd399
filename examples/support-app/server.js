// Serves the page, signs people in, and answers the agent's tool calls. Only this program has Covey's key.
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { Covey, CoveyError, serveTools } from "covey/client";
import { tools } from "./orders.js";

const { COVEY_URL = "http://127.0.0.1:8787", COVEY_KEY, CALLBACK_SECRET, PORT = 8791 } = process.env;
if (!COVEY_KEY || !CALLBACK_SECRET) throw new Error("Set COVEY_KEY and CALLBACK_SECRET. README.md says how.");

const covey = new Covey({ url: COVEY_URL, key: COVEY_KEY });

const PEOPLE = [
  { id: "ann", name: "Ann", role: "customer" },
  { id: "bob", name: "Bob", role: "customer" },
  { id: "sam", name: "Sam", role: "staff" },
];
/** Who is signed in, by cookie. */
const visitors = new Map();

const cookieOf = (request) => request.headers.get("cookie")?.match(/\bvisitor=([\w-]+)/)?.[1];
const refusal = (status, message) => Response.json({ message }, { status });

/** A real shop would ask for a password here. */
async function signIn(request) {
  const { id } = await request.json();
  const person = PEOPLE.find((it) => it.id === id);
  if (!person) return refusal(404, "There is no such person.");
  const cookie = crypto.randomUUID();
  visitors.set(cookie, person);
  return Response.json(person, { headers: { "set-cookie": `visitor=${cookie}; HttpOnly; SameSite=Strict; Path=/` } });
}

function signOut(request) {
  visitors.delete(cookieOf(request));
  return Response.json({});
}

/** A route for those with this role, whose handler gives JSON. */
const only = (role, handle) => async (request) => {
  const person = visitors.get(cookieOf(request));
  return person?.role === role ? Response.json(await handle(person, request)) : refusal(403, `Sign in as ${role}.`);
};

const file = (path, type) => async () =>
  new Response(await readFile(new URL(path, import.meta.url)), {
    headers: { "content-type": `${type}; charset=utf-8` },
  });

const ROUTES = {
  "GET /": file("page/index.html", "text/html"),
  "GET /style.css": file("page/style.css", "text/css"),
  "GET /main.js": file("page/main.js", "text/javascript"),
  "GET /chat.js": file("page/chat.js", "text/javascript"),
  "GET /staff.js": file("page/staff.js", "text/javascript"),
  "GET /shared.js": file("page/shared.js", "text/javascript"),
  "GET /covey.js": file(import.meta.resolve("covey/client"), "text/javascript"),

  "GET /me": (request) => Response.json({ ...visitors.get(cookieOf(request)), coveyUrl: COVEY_URL }),
  "POST /sign-in": signIn,
  "POST /sign-out": signOut,

  "POST /token": only("customer", ({ id }) => covey.createUserToken(id, { expiresInSeconds: 900, agentId: "support" })),
  "DELETE /me": only("customer", ({ id }) => covey.deleteUser(id)),

  "GET /refunds": only("staff", () => covey.listApprovals({ state: "pending" }).all()),
  "POST /refunds": only("staff", async (_, request) => {
    const { id, decision } = await request.json();
    return covey.decideApproval(id, { decision });
  }),

  "POST /tools": serveTools(CALLBACK_SECRET, tools),
};

async function answer(incoming) {
  const { method, url, headers } = incoming;
  const route = ROUTES[`${method} ${url}`];
  if (!route) return refusal(404, "There is no such page.");
  const body = method === "POST" ? await buffer(incoming) : undefined;
  return route(new Request(new URL(url, "http://app"), { method, headers, body }));
}

function failure(error) {
  console.error(error);
  return error instanceof CoveyError ? refusal(502, error.message) : refusal(500, "Something went wrong.");
}

const server = createServer(async (incoming, outgoing) => {
  const response = await answer(incoming).catch(failure);
  outgoing.writeHead(response.status, Object.fromEntries(response.headers)).end(await response.text());
});
server.listen(PORT, "127.0.0.1", () => console.log(`The shop is at http://127.0.0.1:${server.address().port}`));
