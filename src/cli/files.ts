import { type Client, ServiceError } from "./client.ts";

/** The route of an agent's workspace, or of one file in it. */
export function fileRoute(agentId: string, path?: string): string {
  return ["/v1/agents", ...[agentId, "files", ...(path?.split("/") ?? [])].map(encodeURIComponent)].join("/");
}

export async function putFile(
  client: Client,
  agentId: string,
  path: string,
  body: Buffer<ArrayBuffer>,
  executable = false,
): Promise<void> {
  const route = fileRoute(agentId, path) + (executable ? "?executable=true" : "");
  await (await client.fetch(route, { method: "PUT", body })).arrayBuffer();
}

/** Whether the service refused just this file. Any other error would stop the next file too. */
export function isFileRefused(error: unknown): error is ServiceError {
  return error instanceof ServiceError && [400, 409, 413, 415].includes(error.status);
}
