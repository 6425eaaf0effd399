import { type Router, rawResponse, route } from "../kit.ts";

const documentRoute = route("GET /openapi.json", "This document", {
  responses: { 200: rawResponse("application/json", "An OpenAPI 3.1 document") },
});

/** The document and its schemas are made at the first request for it, so that no start waits for them. */
export function serveOpenApi(app: Router): void {
  let document: string | undefined;
  app.openapi(documentRoute, async (c) => {
    const { describe } = await import("./document.ts");
    document ??= JSON.stringify(describe(app));
    return c.body(document, 200, { "content-type": "application/json" });
  });
}
