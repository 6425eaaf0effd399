import { healthSchema } from "../../api/doctor.ts";
import { createRouter, jsonResponse, route } from "../kit.ts";

export const healthRoutes = createRouter().openapi(
  route("GET /health", "Whether the service is up", {
    responses: { 200: jsonResponse(healthSchema, "It is") },
  }),
  (c) => c.json({ ok: true }, 200),
);
