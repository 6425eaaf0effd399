import { BUILT_IN } from "../../src/models/built-in.ts";

export default function providersTable(): string[][] {
  const rows = [...BUILT_IN].map(([name, { secret, api, baseUrl, defaultModel, contextWindow, maxTokens }]) => [
    `\`${name}\``,
    defaultModel ? `\`${secret}\`` : `\`${secret}\`, optional`,
    defaultModel ? `\`${defaultModel}\`` : "",
    `\`${api}\` at \`${new URL(baseUrl).host}\``,
    [contextWindow, maxTokens].map((tokens) => tokens.toLocaleString("en-US")).join(" / "),
  ]);
  return [["Provider", "Secret", "Default model", "Protocol", "Assumed context / output"], ...rows];
}
