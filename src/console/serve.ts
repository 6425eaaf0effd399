import { createHash } from "node:crypto";
import { Refusal } from "../refusal.ts";
import built from "./built.txt";

const FILES = new Map<string, string>(Object.entries(JSON.parse(built)));

const TYPES: Record<string, string> = {
  html: "text/html",
  css: "text/css",
  js: "text/javascript",
  svg: "image/svg+xml",
};

/** The page shows what models and strangers wrote. Trusted Types make the browser refuse to parse any string as HTML. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");

export function fileResponse(name: string, knownTag: string | undefined): Response {
  const text = FILES.get(name);
  if (text === undefined) throw new Refusal(404, "not_found", "The console has no such file. It is at /console.");
  const tag = `W/"${createHash("sha256").update(text).digest("hex").slice(0, 20)}"`;
  const headers = {
    "content-type": `${TYPES[name.split(".").at(-1) as string]}; charset=utf-8`,
    "content-security-policy": POLICY,
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-cache",
    etag: tag,
  };
  return knownTag === tag ? new Response(null, { status: 304, headers }) : new Response(text, { headers });
}
