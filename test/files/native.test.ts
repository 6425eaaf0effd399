import { expect, test } from "vitest";
import { resolveModel } from "../../src/models/catalog.ts";
import { tenantWith, user } from "../models/support/calls.ts";
import { exchange, server } from "../models/support/exchange.ts";
import { refusing, streaming, WIRES } from "../models/support/wires.ts";
import { inline } from "./support.ts";

const base64 = inline("form.pdf").content;
const file = { id: "file_1", name: "form.pdf", pdf: { base64, pages: 1 } };
const messages = [{ ...user(""), parts: [{ type: "text", text: '[Attachment "form.pdf"]\nITS TEXT', file }] }];

test.each([
  ["anthropic", '"type":"document"'],
  ["responses", '"type":"input_file"'],
  ["chat", '"file_data"'],
  ["compatible", '"file_data"'],
  ["openrouter", '"file_data"'],
  ["google", '"inlineData"'],
])("%s takes a PDF as it is, under its name and without its text", async (name, form) => {
  const { reply, sent } = await exchange(WIRES[name], { messages }, { model: { input: ["text", "pdf"] } });
  expect(reply.ok).toBe(true);
  for (const part of [form, base64, "form.pdf"]) expect(sent.text).toContain(part);
  expect(sent.text).not.toContain("ITS TEXT");
});

test("a provider that refuses the PDF gets its text at once", async () => {
  const refuse = refusing(400, {
    type: "error",
    error: { type: "invalid_request_error", message: "The PDF specified was not valid." },
  });
  const respond = (response) => (server.requests.length === 1 ? refuse : streaming(WIRES.anthropic))(response);
  const { reply, sent } = await exchange(WIRES.anthropic, { messages }, { respond, requests: 2 });
  expect([reply.ok, sent.text.includes("ITS TEXT"), sent.text.includes(base64)]).toEqual([true, true, false]);
});

test.each([
  [true, "anthropic", {}, {}],
  [undefined, "anthropic", {}, { input: ["text", "image"] }],
  [undefined, "anthropic", { baseUrl: "https://proxy.example.com" }, {}],
  [true, "local", { baseUrl: "https://proxy.example.com" }, { input: ["pdf"] }],
  [undefined, "ollama", {}, { input: ["pdf"] }],
])("takesPdf is %s for %s with %o and %o", (expected, name, provider, model) => {
  const models = [{ id: "m", contextWindow: 100_000, cost: { input: 1, output: 1 }, ...model }];
  const tenant = tenantWith({ models: { providers: { [name]: { ...provider, models } } } });
  expect(resolveModel(tenant, `${name}/m`).takesPdf).toBe(expected);
});
