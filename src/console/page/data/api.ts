import type { Page } from "../../../api/pages.ts";
import { account, type Credential, headersOf, type Identity } from "./account.ts";
import { forRequest } from "./users.ts";

const PATIENCE_MS = 30_000;
export const REFUSED = "That key is no longer accepted.";

export class ApiError extends Error {
  /** Zero if there was no answer. */
  readonly status: number;

  constructor(status: number, body = "") {
    super(status ? (causeIn(body) ?? `Covey answered HTTP ${status}.`) : "Covey cannot be reached.");
    this.status = status;
  }
}

function causeIn(body: string): string | undefined {
  try {
    return JSON.parse(body).error.message;
  } catch {
    return undefined;
  }
}

export const hasStatus = (error: unknown, status: number): boolean =>
  error instanceof ApiError && error.status === status;

/** Whether trying again would get the same refusal. */
export const isFinal = (error: unknown): boolean =>
  error instanceof ApiError && error.status >= 400 && error.status < 500 && error.status !== 429;

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

type Init = RequestInit & { headers?: Record<string, string> };

/** Throws an `ApiError` unless the answer is a success. */
export async function request(named: string, init: Init = {}, credential = account.credential): Promise<Response> {
  const { path, headers: user } = forRequest(named);
  const headers = { ...init.headers, ...user, ...headersOf(credential) };
  const response = await fetch(path, { ...init, headers, cache: "no-store" }).catch(() => {
    throw new ApiError(0);
  });
  if (response.ok) return response;
  if (response.status === 401 && account.identity && credential === account.credential) account.leave(REFUSED);
  throw new ApiError(response.status, await response.text().catch(() => ""));
}

export async function get<Answer>(path: string, credential = account.credential): Promise<Answer> {
  return (await request(path, { signal: AbortSignal.timeout(PATIENCE_MS) }, credential)).json();
}

/** Text and files go as they are, and any other body as JSON. */
export async function send<Answer>(
  method: "POST" | "PUT" | "PATCH" | "DELETE",
  path: string,
  value?: string | object,
  headers: Record<string, string> = {},
): Promise<Answer> {
  const isJson = typeof value === "object" && !(value instanceof Blob);
  const type = isJson ? "application/json" : "text/plain";
  const body = isJson ? JSON.stringify(value) : (value as string | Blob | undefined);
  const response = await request(path, {
    method,
    body,
    headers: { ...headers, ...(body !== undefined && { "content-type": type }) },
  });
  return response.status === 204 ? (undefined as Answer) : response.json();
}

export function post<Answer>(path: string, body?: string | object, idempotencyKey?: string): Promise<Answer> {
  return send("POST", path, body, idempotencyKey ? { "idempotency-key": idempotencyKey } : {});
}

export type Query = Record<string, string | number | boolean | undefined>;

/** The rows of a list, through as many pages as it takes to reach `most` or the end. */
export async function list<Row>(path: string, query: Query = {}, most = Infinity): Promise<Page<Row>> {
  const given = Object.entries({ limit: Math.min(most, 500), ...query }).filter(
    ([, value]) => String(value ?? "") !== "",
  );
  const params = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  const data: Row[] = [];
  for (;;) {
    const page = await get<Page<Row>>(`${path}?${params}`);
    data.push(...page.data);
    if (page.next === null || data.length >= most) return { data, next: page.next };
    params.set("after", page.next);
  }
}

export async function download(path: string, name: string): Promise<void> {
  const href = URL.createObjectURL(await (await request(path)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

export async function identify(credential: Credential): Promise<Identity> {
  try {
    return await get("/v1/me", credential);
  } catch (error) {
    if (!hasStatus(error, 401) && !hasStatus(error, 404)) throw error;
    // It may be the operator's key, with no tenant or with one that is gone.
    await get("/admin/tenants?limit=1", { key: credential.key }).catch(() => Promise.reject(error));
    return { keyId: "operator", scope: "admin" };
  }
}

export const sessionPath = (key: string): string => `/v1/sessions/${encodeURIComponent(key)}`;
export const taskPath = (runId: string): string => `/v1/tasks/${encodeURIComponent(runId)}`;

/** `crypto.randomUUID` is missing from a page that is served over plain HTTP to another machine. */
export function randomName(): string {
  return [...crypto.getRandomValues(new Uint32Array(3))].map((part) => part.toString(36)).join("");
}
