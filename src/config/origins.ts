import type { Config } from "./schema.ts";

export function isOrigin(written: string): boolean {
  const url = URL.parse(written);
  return written === "*" || (Boolean(url?.host) && !written.includes("*") && ["", "/"].includes(url?.pathname ?? ""));
}

/** `http.allowedOrigins` as browsers send them: in small letters, with no slash and no default port. */
export function allowedOrigins(config: Config): string[] {
  return (config.http?.allowedOrigins ?? []).map((written) => {
    const url = URL.parse(written);
    return url ? `${url.protocol}//${url.host}` : written;
  });
}
