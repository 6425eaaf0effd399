import * as fc from "fast-check";
import { expect, test } from "vitest";
import { sanitise } from "../../src/text/sanitise.ts";
import { isSilent, VisibleStream, visibleText } from "../../src/text/tokens.ts";

const HIDDEN = [
  "<think>SECRET</think>",
  '<THINKING depth="2">SECRET <think>SECRET</think> SECRET</THINKING >',
  "<thought>SECRET</thinking>",
  "<relevant-memories>\nSECRET\n</relevant-memories>",
  "<relevant_memories>SECRET</relevant_memories>",
  '<tool_call>{"name":"SECRET"}</tool_call>',
  "<tool_calls><tool_call>SECRET</tool_call>SECRET</tool_calls>",
  "<function_call>SECRET</function_call>",
  '<function_calls><invoke name="a">SECRET</invoke></function_calls>',
  '<invoke name="a"><parameter name="b">SECRET</parameter></invoke></minimax:tool_call>',
  '<minimax:tool_call><invoke name="a">SECRET</minimax:tool_call>',
  '[Tool Call: SECRET (ID: 1)]\nArguments: {"a": ["}\\"SECRET"]}',
  "[Tool Result for ID SECRET]",
  "[Historical context: SECRET [1]]",
  "<|assistant|>",
  "<｜end▁of▁sentence｜>",
  "</think>",
];

const KEPT = [
  "Write `<think>` or ``<tool_call> ` </tool_call>`` there.",
  "Like so:\n```xml\n<tool_call>x</tool_call>\n~~~\n<|user|>\n```\nDone.",
  "1. Run:\n   ~~~~\n   <think>\n   ~~~\n   <think>\n   ~~~~",
  "```\r\n[Tool Call: x]\r\n```\r\nok",
  "  a < b, x <| y |> z, <thinker>, <b>bold</b>, a[0], [Tool Results]  ",
  "See [Historical context of Rome](https://example.com).",
];

const streamed = (pieces) => {
  const stream = new VisibleStream();
  return [...pieces.map((piece) => stream.push(piece)), stream.end()];
};

test.each(HIDDEN)("%j is removed, and the text around it stays", (markup) => {
  expect(sanitise(`Before.${markup} After.`)).toBe("Before. After.");
  expect(sanitise(`${markup}\n\nAnswer`)).toBe("Answer");
});

test.each(["<think>SECRET", '<tool_call>{"a": "SECRET', "<function_calls>\nSECRET", '<invoke name="SECRET'])(
  "%j is removed though it never closes",
  (markup) => expect(sanitise(`Answer. ${markup}`)).toBe("Answer."),
);

test.each(KEPT)("%j is kept as it is", (text) => expect(sanitise(text)).toBe(text));

test("markup after code, or after a backtick that nothing closes, is still removed", () => {
  expect(sanitise("```\n<think>\n```\n<think>SECRET</think>ok")).toBe("```\n<think>\n```\nok");
  expect(sanitise("a ` b <think>SECRET</think>c\n`d`")).toBe("a ` b c\n`d`");
});

test("removing markup does not splice new markup together", () => {
  expect(sanitise("<thi<thi<|x|>nk></think>nk>SECRET</think><|assi<|x|>stant|>ok")).toBe("ok");
});

test.each([
  ["NO_REPLY\n", true],
  [" no_reply", true],
  ["ANNOUNCE_SKIP", true],
  ['{"action":"NO_REPLY"}', true],
  ["REPLY_SKIP", false],
  ["NO_REPLY, but", false],
  ["", false],
])("isSilent(%j) is %s", (text, silent) => expect(isSilent(text)).toBe(silent));

test.each([
  ["NO_REPLY\n", ""],
  ["**NO_REPLY**", ""],
  ["NO_REPLY.", ""],
  ["NO_REPLYNO_REPLY", ""],
  ["<think>x</think>`REPLY_SKIP`", ""],
  ["NO_<|x|>REPLY", ""],
  ["NO_REPLY\n\nDone.", "Done."],
  ["NO_REPLYThe file is there.", "The file is there."],
  ["Done.ANNOUNCE_SKIP", "Done."],
  ["One. REPLY_SKIP\nTwo. NO_REPLY Three.", "One.\nTwo. Three."],
  [
    "Mail no_reply@example.com, set NO_REPLY_TO or MY_NO_REPLY.",
    "Mail no_reply@example.com, set NO_REPLY_TO or MY_NO_REPLY.",
  ],
  ["NO", "NO"],
  ['{"action":"NO_REPLY"}', ""],
  ['<think>x</think>\n{ "reply": "ANNOUNCE_SKIP" }\n', ""],
  ['```json\n{\n  "action": "NO_REPLY",\n  "reason": "Not for me."\n}\n```', ""],
  ["Done 👍 NO_REPLY", "Done 👍"],
  ...[
    "Reply with NO_REPLY to stay silent.",
    "To stay silent, say **NO_REPLY**.",
    "The word is: NO_REPLY",
    "`NO_REPLY` keeps it silent. ANNOUNCE_SKIP does too.",
    "Tokens:\n- NO_REPLY\n- REPLY_SKIP",
    '{"action":"NO_REPLY","count":2}',
    '{"action":"NO_REPLY"} is what it sent.',
    '["NO_REPLY", "REPLY_SKIP"]',
  ].map((text) => [text, text]),
  ["no_reply\nDone. no_reply", "Done."],
  ['The `no_reply` column is {"no_reply": true}.', 'The `no_reply` column is {"no_reply": true}.'],
  [
    '```py\nNO_REPLY = "NO_REPLY"\n\nsend(no_reply)\n```\nNO_REPLY',
    '```py\nNO_REPLY = "NO_REPLY"\n\nsend(no_reply)\n```',
  ],
])("of %j a person sees %j, whole or streamed by the letter", (text, visible) => {
  expect(visibleText(text)).toBe(visible);
  expect(streamed([...text]).join("")).toBe(visible);
});

test("a stream lets text through at once, and holds back only what may be hidden", () => {
  expect(streamed(["Hel", "lo, NO", "T so", " <th", "ink>x</think", "> fast"])).toEqual([
    "Hel",
    "lo,",
    " NOT so",
    "",
    "",
    "  fast",
    "",
  ]);
  expect(streamed(["ANNOU", "NCE_", "SKIP"])).toEqual(["", "", "", ""]);
});

const seeded = { seed: 7, numRuns: 1500 };
const cut = (text, sizes) => {
  const pieces = [];
  for (let at = 0; at < text.length; at += pieces.at(-1).length)
    pieces.push(text.slice(at, at + sizes[pieces.length % sizes.length]));
  return pieces;
};
const sizes = fc.array(fc.integer({ min: 1, max: 12 }), { minLength: 1, size: "small" });
const textOf = (...pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 14 });

test("where a stream is cut makes no difference to what is shown", async () => {
  const debris = [
    ...'<>[]`~|/*_.("\n -@',
    "```",
    "<think",
    "think>",
    "[Tool Call:",
    "Arguments:",
    "{",
    "}",
    "NO_",
    "REPLY",
    "NO_REPLY",
    "no_reply",
    '{"action":"NO_REPLY"}',
    " is",
    "\n```\n",
    "The",
    "x".repeat(1010),
  ];
  const property = fc.property(textOf(...HIDDEN, ...debris, ...debris, ...debris), sizes, (parts, lengths) => {
    const text = parts.join("");
    expect(streamed(cut(text, lengths)).join("")).toBe(visibleText(text));
  });
  await fc.assert(property, seeded);
});

test("any mix of words, markup and lines with a token shows all the words and nothing else", async () => {
  const words = ["Not", "ANNOUNCED", "é😀", "a<b", "`<think>`"];
  const property = fc.property(
    textOf(...HIDDEN, ...words, ...words, "\nNO_REPLY\n", "\nANNOUNCE_SKIP\n"),
    sizes,
    (parts, lengths) => {
      const shown = streamed(cut(parts.join(" "), lengths)).join("");
      expect(shown.split(/\s+/).filter(Boolean)).toEqual(parts.filter((part) => words.includes(part)));
    },
  );
  await fc.assert(property, seeded);
});

// Code that read the rest of the text again at each repeat would take about 10^11 steps on these.
test.each([
  "<",
  "<think>",
  "<think ",
  "<|",
  "[",
  "[Tool Call:",
  "[Tool Call:]Arguments:{",
  "`",
  "` ``",
  "\n```",
  " ",
  "NO_REPLY ",
])("a megabyte of %j is read to its end", (unit) => {
  const text = unit.repeat(1_000_000 / unit.length);
  expect(visibleText(`Start.\n${text}`).startsWith("Start.")).toBe(true);
});

test("a long thinking block can be streamed by the letter", () => {
  expect(streamed([...`<think>${"a <b ".repeat(100_000)}</think>ok`]).join("")).toBe("ok");
});
