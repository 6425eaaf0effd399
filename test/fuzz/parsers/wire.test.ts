// What programs send: cursors, tokens, ids, exports, runners' files and models' streams.
import * as fc from "fast-check";
import { expect } from "vitest";
import { forUser, keyOf, sessionAddress, userOf } from "../../../src/actor/address.ts";
import { readCursor, toPage } from "../../../src/actor/paging.ts";
import { HEADER } from "../../../src/api/export.ts";
import { messageId, placeOf, responseId } from "../../../src/extensions/responses/ids.ts";
import { changesSchema, packFiles, unpackFiles } from "../../../src/extensions/runners/file-wire.ts";
import { download } from "../../../src/http/download.ts";
import { mintToken, readToken, tenantOfToken } from "../../../src/http/tokens.ts";
import { readLines } from "../../../src/http/transfer/read-lines.ts";
import { StreamedArguments } from "../../../src/models/apis/chat-arguments.ts";
import { chunksOf } from "../../../src/models/apis/chat-chunks.ts";
import { ModelError } from "../../../src/models/failure.ts";
import { Refusal } from "../../../src/refusal.ts";
import { assertUsable, problemWith } from "../../../src/text/output-schema.ts";
import { damaged, oddText } from "../cases.ts";
import { bodyOf, holds, inPieces, mixOf, unlessRefused } from "./properties.ts";

const storedText = oddText.map((it) => it.toWellFormed().slice(0, 200).toWellFormed());
const pieceSize = fc.integer({ min: 1, max: 300 });

holds(
  "a cursor gives back its place, and any other text a place or a refusal",
  300,
  [fc.array(storedText, { minLength: 1, maxLength: 3 }), mixOf(",", "%2C", "%e9")],
  (place, other) => {
    const { next } = toPage([1, 2], 1, () => place, String);
    expect(readCursor(new URLSearchParams(`${new URLSearchParams({ next })}`).get("next"), place.length)).toEqual(
      place,
    );
    expect(unlessRefused(() => readCursor(other, 2))?.length ?? 2).toBe(2);
  },
);

const user = fc.record({ id: storedText.filter(Boolean), generation: fc.nat() }, { noNullPrototype: true });
const [env, tenant] = [{ COVEY_MASTER_KEY: "master" }, { id: "acme-1", uid: "acme-1.x" }];
holds(
  "a token gives back its claims, and none once a character has changed",
  300,
  [user, fc.nat(), oddText],
  (user, place, text) => {
    const claims = { user, keyId: "k", expiresAtMs: 1 };
    const token = mintToken(env, tenant, claims);
    expect([tenantOfToken(token), readToken(env, tenant, token)]).toEqual([tenant.id, claims]);
    const at = place % token.length;
    const changed = token.slice(0, at) + text + token.slice(at + 1);
    if (changed !== token && tenantOfToken(changed) === tenant.id)
      expect(readToken(env, tenant, changed)).toBeUndefined();
  },
);

holds(
  "an address gives back its user and its key, and a response's id its place",
  200,
  [user, mixOf("user/a/1/", ":"), fc.uuid(), fc.uuid()],
  (user, rest, sessionId, runId) => {
    const address = forUser(sessionAddress(`agent:${rest}`), user);
    expect([userOf(address), keyOf(address)]).toEqual([user, `agent:${rest}`]);
    const id = responseId({ sessionId, runId });
    expect([placeOf("resp", id), placeOf("msg", messageId(id, 12))]).toEqual(Array(2).fill({ sessionId, runId }));
  },
);

holds("a download's header gives back the file's name, and adds no parameter", 200, [storedText], (name) => {
  const header = download({ name, bytes: new Uint8Array() }).headers.get("content-disposition");
  const [, encoded] = /^attachment; filename="[^"\\]*"; filename\*=UTF-8''([\w.!~%-]*)$/.exec(header);
  expect(decodeURIComponent(encoded)).toBe(name);
});

const outputLine = (text) => ({ type: "output", sessionId: "s", id: 1, text });
const exportOf = (lines, end = "\n") =>
  [HEADER, ...lines, { type: "end" }].map((line) => JSON.stringify(line)).join(end);
const linesIn = (text, size) => Array.fromAsync(readLines(bodyOf(text, size)), ({ line }) => line);
const lineEnd = fc.constantFrom("\n", "\r\n", "\n\n");
holds(
  "an export is read whole in pieces of any size, and refused if it is cut anywhere",
  100,
  [fc.array(storedText.map(outputLine), { maxLength: 3 }), lineEnd, pieceSize, fc.nat()],
  async (lines, end, size, cut) => {
    const text = exportOf(lines, end);
    expect((await linesIn(`\ufeff${text}`, size)).slice(1, -1)).toEqual(lines);
    await expect(linesIn(text.slice(0, cut % text.length), size)).rejects.toBeInstanceOf(Refusal);
  },
);

const ENTRY = {
  type: "entry",
  sessionId: "s",
  entry: { v: 1, seq: 1, atMs: 1, role: "user", source: { kind: "user" }, parts: [{ type: "text", text: "a" }] },
};
holds(
  "a damaged line of an export is kept as it was written, or refused by its number",
  200,
  [damaged(ENTRY)],
  async (line) => {
    const read = await linesIn(exportOf([line]), 10_000).catch((error) => error);
    if (read instanceof Error)
      expect(read).toMatchObject({ type: "invalid_import", message: expect.stringMatching(/^Line 2 /) });
    else expect(JSON.stringify(read[1])).toBe(JSON.stringify(line));
  },
);

const change = fc
  .tuple(oddText, fc.uint8Array())
  .map(([path, bytes]) => ({ path, kind: "file", sizeBytes: bytes.length, isExecutable: false, bytes }));
holds(
  "a runner's files come back from their body, and never from one that is cut",
  200,
  [fc.array(change, { maxLength: 4 }), fc.nat()],
  (files, cut) => {
    const body = Uint8Array.from([0, ...packFiles(files)]).subarray(1);
    expect(unpackFiles(body, changesSchema.parse)).toEqual(files);
    expect(() => unpackFiles(body.subarray(0, cut % body.length), changesSchema.parse)).toThrow("shorter than");
  },
);

const chunkOf = (content) => ({ choices: [{ delta: { content } }] });
const eventsOf = (chunks, end = "\n") => chunks.map((chunk) => `data: ${JSON.stringify(chunk)}${end}${end}`).join("");
holds(
  "a model's stream gives the same text in pieces of any size",
  100,
  [fc.array(storedText, { maxLength: 4 }), fc.constantFrom("\n", "\r\n"), pieceSize],
  async (texts, end, size) => {
    const chunks = await Array.fromAsync(chunksOf(bodyOf(eventsOf(texts.map(chunkOf), end), size)));
    expect(chunks.map(({ choices }) => choices[0].delta.content)).toEqual(texts);
  },
);

const CHUNKS = [
  {
    choices: [{ delta: { tool_calls: [{ index: 0, function: { name: "a", arguments: "{" } }] } }],
    usage: { prompt_tokens: 1 },
  },
  { error: { message: "No.", type: "invalid_request", code: 400 } },
  { base_resp: { status_code: 1, status_msg: "No." } },
];
holds(
  "a damaged event of a model is read, or is that model's failure",
  200,
  [fc.constantFrom(...CHUNKS).chain(damaged), fc.boolean()],
  async (chunk, isStream) => {
    const read = await Array.fromAsync(
      chunksOf(bodyOf(isStream ? eventsOf([chunk]) : JSON.stringify(chunk), 10_000)),
    ).catch((error) => error);
    if (!Array.isArray(read) && !(read instanceof ModelError)) throw read;
  },
);

const callArguments = fc.dictionary(
  fc.string(),
  fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.string({ unit: fc.constantFrom(...'{}"\\') })),
  { maxKeys: 3 },
);
holds(
  "a call's arguments are whole, and closed just at their end, whether a server sends pieces or all so far",
  300,
  [callArguments, fc.integer({ min: 1, max: 9 })],
  (value, size) => {
    const json = JSON.stringify(value);
    const pieces = inPieces(json, size);
    const [added, repeated] = [new StreamedArguments(), new StreamedArguments()];
    for (const [n, piece] of pieces.entries()) {
      expect(added.isClosed).toBe(false);
      added.append(piece);
      repeated.append(pieces.slice(0, n + 1).join(""));
    }
    expect([added.text(), added.isClosed, repeated.text()]).toEqual([json, true, json]);
  },
);

const SCHEMA = {
  type: "object",
  required: ["a"],
  properties: { a: { type: "string", pattern: "^a+$", enum: ["a"] }, b: { $ref: "#/$defs/list" } },
  $defs: { list: { type: "array", items: { anyOf: [{ type: "number" }] } } },
};
holds("a damaged output schema is refused, or can check a result", 300, [damaged(SCHEMA)], (damagedSchema) => {
  const json = JSON.stringify({ properties: { result: damagedSchema }, $defs: SCHEMA.$defs });
  // The validator makes an address of each name, which half a character cannot be part of.
  const schema = JSON.parse(json.replace(/(?<!\\)\\ud[89a-f]\w\w/g, "x"));
  unlessRefused(() => {
    assertUsable(schema);
    expect(problemWith(schema, { result: { a: "a", b: [1] } }) ?? "").not.toContain("could not be checked");
  });
});
