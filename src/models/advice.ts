import { BUILT_IN } from "./built-in.ts";
import type { ModelFailure, ModelInfo } from "./types.ts";

/** What to change after a call failed for this reason. The first row that matches gives it. */
export function adviceFor({ provider, id, payer }: ModelInfo, reason: string, kind: ModelFailure["kind"]): string {
  if (payer === "operator") return "The operator provides this model. Tell them the reason.";
  const settings = `models.providers.${provider}`;
  const secret = BUILT_IN.get(provider)?.secret;
  const key = `${secret ? `the secret ${secret}, ` : ""}${settings}.apiKey or the agent's auth profile`;
  const rows: [boolean, string][] = [
    [/baseUrl cannot be used/.test(reason), `Set ${settings}.baseUrl to an address that this service may reach.`],
    [/does not speak the api/.test(reason), `Set ${settings}.api to one of those.`],
    [
      /secret.* is not set/i.test(reason),
      "Under `covey dev`, a variable of that name in the environment or in .env works too.",
    ],
    [kind === "context", "Give the server a larger context, and set the model's contextWindow to match."],
    [/stream_options|include_usage/.test(reason), "Set the model's compat.supportsUsageInStreaming to false."],
    [
      /max_completion_tokens.* instead/.test(reason),
      `Set the model's compat.maxTokensField to "max_completion_tokens".`,
    ],
    [
      /^HTTP 4(00|22).*max_?(\w+_)?(output)?tokens/i.test(reason),
      "Lower the model's maxTokens, or check compat.maxTokensField.",
    ],
    [
      /^HTTP 402/.test(reason) || (kind === "final" && /^HTTP 429|credit|billing|usage limit/i.test(reason)),
      "Add credit, or raise the account's limit, at the provider.",
    ],
    [/^HTTP 429/.test(reason), "The account is over its rate limit. Try again in a minute."],
    [
      /territory not supported|location is not supported/i.test(reason),
      "The provider does not serve the region where this call was made. On Cloudflare that is a data centre near the caller.",
    ],
    [/^HTTP 40[13]|api.?key/i.test(reason), `Check the key, and that it may use this model. It comes from ${key}.`],
    [
      /tool|jinja|function.?call/i.test(reason),
      "Choose a model that calls tools, or start its server with the option that the reason names.",
    ],
    [/^HTTP 404/.test(reason) && provider === "ollama", `Run \`ollama pull ${id}\`, or check ${settings}.baseUrl.`],
    [
      /^HTTP 40[45]|baseUrl|model.*(not found|not exist)|(invalid|valid|unknown) model/i.test(reason),
      `Check the model's id, and ${settings}.baseUrl, which often ends in /v1.`,
    ],
    [/^The connection failed/.test(reason), `Check that the server is running at ${settings}.baseUrl.`],
    [
      kind === "aborted" || /sent nothing/.test(reason),
      `Try again once the model has loaded, or check ${settings}.timeoutSeconds.`,
    ],
    [/^HTTP 5/.test(reason), "The fault is at the provider. Try again later, or read the server's log."],
  ];
  return rows.find(([matches]) => matches)?.[1] ?? `Check ${settings}.api and the model's compat against the reason.`;
}
