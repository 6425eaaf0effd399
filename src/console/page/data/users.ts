// Two end users can have a session or a job of the same name. So the console names a user's one `user/<id>/<name>`, in
// links and in paths, and a request for such a path goes out with that user's header.

export function ofUser({ user }: { user?: string }, name: string): string {
  return user === undefined ? name : `user/${encodeURIComponent(user)}/${name}`;
}

export function userIn(name: string): string | undefined {
  return forRequest(`/v1/sessions/${encodeURIComponent(name)}`).headers["x-covey-user"];
}

/** The path and the header that the API takes for a path with such a name in it. */
export function forRequest(path: string): { path: string; headers: Record<string, string> } {
  const [whole, start, id] =
    /^(\/v1\/(?:sessions\/|cron\/|tree\/events\?rootSessionKey=))user%2F(.+?)%2F/.exec(path) ?? [];
  if (!whole || !id) return { path, headers: {} };
  // It was encoded once for the name and once for the path. A link that someone has mistyped stays as it is.
  const user = new URLSearchParams(`id=${decodeURIComponent(id)}`).get("id") as string;
  return { path: start + path.slice(whole.length), headers: { "x-covey-user": user } };
}
