import { z } from "zod";
import { sessionAddress } from "../../actor/address.ts";
import { skillListSchema } from "../../api/skills.ts";
import { askObject, createRouter, jsonResponse, route, scoped } from "../../http/kit.ts";
import { assertAgent, mainKey } from "../../objects/session/keys.ts";
import { listSkills } from "./session.ts";

export const skillRoutes = createRouter();

skillRoutes.openapi(
  route("GET /v1/agents/{id}/skills", "List an agent's skills, each with what it lacks", {
    ...scoped("read"),
    request: { params: z.object({ id: z.string() }) },
    responses: { 200: jsonResponse(skillListSchema, "All of them, as the agent's main session has them") },
  }),
  async (c) => {
    const { id } = c.req.valid("param");
    assertAgent(c.var.tenant.config, id);
    return c.json(await askObject(c, sessionAddress(mainKey(id)), listSkills, undefined), 200);
  },
);
