import { builtInDocument } from "../clients/document.ts";

const PARTS: [name: string, paths: RegExp][] = [
  ["operator", /^\/admin\//],
  ["chats", /^\/(channels|hooks|v1\/(channels|pairing))\b/],
  ["resources", /^\/v1\/(config|secrets|keys|agents|usage|audit|export|import)\b/],
  ["work", /^/],
];

const { paths } = builtInDocument();

function keyOf(needed: { key?: string[] } | undefined): string {
  if (!needed) return "none";
  return needed.key ? `\`${needed.key}\`` : "operator";
}

/** The routes of one part of the API. Each route is in exactly one. */
export default function routesTable(part: string): string[][] {
  const rows = Object.entries(paths)
    .filter(([path]) => PARTS.find(([, pattern]) => pattern.test(path))?.[0] === part)
    .flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, { summary, security }]) => [
        `\`${method.toUpperCase()} ${path}\``,
        keyOf(security?.[0]),
        `${summary}.`,
      ]),
    );
  return [["Route", "Key", "Does"], ...rows];
}
