import { healthSchema } from "../../api/doctor.ts";
import { createRoute, createRouter, jsonResponse } from "../kit.ts";

export const healthRoutes = createRouter().openapi(
  createRoute({
    method: "get",
    path: "/health",
    summary: "Whether the service is up",
    responses: { 200: jsonResponse(healthSchema, "It is") },
  }),
  (c) => c.json({ ok: true }, 200),
);
