/** The answer to each read. A read is a path, `<user> <path>` for an end user, or `billed` for the operator's usage. */
export async function readBack(covey, reads: string[]): Promise<Record<string, unknown>> {
  return Object.fromEntries(await Promise.all(reads.map(async (read) => [read, await answerTo(covey, read)])));
}

async function answerTo(covey, read: string): Promise<unknown> {
  if (read === "billed") return covey.admin.list("/admin/usage");
  const [path, user] = read.split(" ").reverse();
  const reader = path.startsWith("/admin/") ? covey.admin : user ? covey.as(user) : covey;
  const response = await reader.client.fetch(path);
  return response.headers.get("content-type")?.startsWith("application/json") ? response.json() : response.text();
}
