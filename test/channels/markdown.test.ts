import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseBlocks, plainText } from "../../src/extensions/channels/markdown/blocks.ts";
import { renderMessages } from "../../src/extensions/channels/markdown/split.ts";
import { commonStyle } from "../../src/extensions/channels/markdown/style.ts";
import { slackStyle } from "../../src/extensions/channels/slack/style.ts";
import { telegramStyle } from "../../src/extensions/channels/telegram/style.ts";
import { telegramText } from "./servers/telegram.ts";

const SAMPLE = `# Plan

Some **bold _and_ more**, ~~gone~~, ~5 to ~9, \`a<b\` and [a link](https://e.example/?a=1&b=2).

1. one
   - [x] inner
2. two

> quoted

| a | long |
| - | - |
| 123 | 4 |

\`\`\`ts
a < b
\`\`\``;

test.each([
  ["Telegram", telegramStyle],
  ["Slack", slackStyle],
  ["Discord", commonStyle],
])("Markdown is rendered for %s", (_, style) => {
  expect(renderMessages(SAMPLE, style, 2000)).toMatchSnapshot();
});

test("a code block that is too long is cut between lines, and each part is fenced", () => {
  const lines = Array.from({ length: 300 }, (_, line) => `  line(${line});`);
  const messages = renderMessages(`\`\`\`js\n${lines.join("\n")}\n\`\`\``, commonStyle, 500);
  expect(messages.flatMap((text) => text.match(/^```js\n(.*)\n```$/s)[1].split("\n"))).toEqual(lines);
});

test("text without spaces is cut between characters as people see them", () => {
  const family = "👨‍👩‍👧";
  for (const text of renderMessages(family.repeat(200), slackStyle, 203)) expect(text.replaceAll(family, "")).toBe("");
});

test("nesting beyond the parser's depth is sent as plain text", () => {
  expect(renderMessages(`${">".repeat(20_000)} deep`, telegramStyle, 4096).at(-1)).toContain("deep");
});

const pieces = [
  ...[
    "**",
    "*",
    "_",
    "~~",
    "`",
    "```",
    "\n```js\n",
    "\n```\n",
    "\n",
    "\n\n",
    "\n> ",
    "\n- ",
    "\n1. ",
    "\n# ",
    " ",
    "\\",
  ],
  ...[
    "<",
    ">",
    "&",
    "&amp;",
    "<b>",
    "</a>",
    "<!channel>",
    "@everyone",
    "[",
    "]",
    "](tg://user?id=1)",
    "](https://e.example/a_b)",
  ],
  ...[
    "https://e.example/?a=1&b=2",
    `](https://e.example/${"&".repeat(150)})`,
    "\n| a | b |\n|-|-|\n",
    "|",
    "😀",
    "\ud83d",
    "word",
    "é",
  ],
  ...["long ".repeat(60), "x".repeat(450), "<".repeat(90)],
];
const markdown = fc.array(fc.constantFrom(...pieces), { maxLength: 60, size: "max" }).map((parts) => parts.join(""));
const forAll = (check) =>
  fc.assert(fc.property(markdown, fc.integer({ min: 200, max: 900 }), check), { seed: 7, numRuns: 300 });
const isSubsequence = (part, whole) =>
  [...whole].reduce((at, char) => (part.startsWith(char, at) ? at + char.length : at), 0) === part.length;

describe.each([
  ["Telegram", telegramStyle],
  ["Slack", slackStyle],
  ["Discord", commonStyle],
])("any Markdown, for %s,", (_, style) => {
  test("gives messages that fit, are not blank and hold whole characters", () =>
    forAll((source, limit) => {
      for (const text of renderMessages(source, style, limit)) {
        expect(text.length).toBeLessThanOrEqual(limit);
        expect(text.trim() && text.isWellFormed()).toBe(true);
      }
    }));

  test("keeps every word, in order", () =>
    forAll((source, limit) => {
      const letters = (text) => text.replace(/[^\p{L}\p{N}]/gu, "");
      const written = parseBlocks(source).map((block) => plainText(block.spans));
      expect(isSubsequence(letters(written.join("")), letters(renderMessages(source, style, limit).join("")))).toBe(
        true,
      );
    }));
});

test("any Markdown gives HTML that Telegram parses, with links only to the web", () =>
  forAll((source, limit) => {
    for (const html of renderMessages(source, telegramStyle, limit)) {
      expect(telegramText(html)?.trim()).toBeTruthy();
      expect(html).not.toMatch(/<a href="(?!https?:|mailto:)/);
    }
  }));

test("any Markdown gives Slack no angle bracket but a link's", () =>
  forAll((source, limit) => {
    for (const text of renderMessages(source, slackStyle, limit)) expect(text).not.toMatch(/<(?!https?:|mailto:)/);
  }));

test("any Markdown leaves no fence open on Discord", () =>
  forAll((source, limit) => {
    for (const text of renderMessages(source, commonStyle, limit))
      expect((text.match(/^```/gm) ?? []).length % 2).toBe(0);
  }));
