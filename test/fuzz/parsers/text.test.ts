// What people and models write: commands, answers, Markdown, notes and skills.
import { DatabaseSync } from "node:sqlite";
import * as fc from "fast-check";
import { lexer } from "marked";
import { expect, test } from "vitest";
import { parse as fromYaml, stringify as toYaml } from "yaml";
import { channelsLimits } from "../../../src/extensions/channels/limits.ts";
import { renderMessages } from "../../../src/extensions/channels/markdown/split.ts";
import { commonStyle, escapeAngles } from "../../../src/extensions/channels/markdown/style.ts";
import { splitMedia } from "../../../src/extensions/channels/media/lines.ts";
import { plain } from "../../../src/extensions/channels/slack/blocks.ts";
import { slackStyle } from "../../../src/extensions/channels/slack/style.ts";
import { telegramStyle } from "../../../src/extensions/channels/telegram/style.ts";
import { whatsappStyle } from "../../../src/extensions/channels/whatsapp/content.ts";
import { alertIn, hasTasks } from "../../../src/extensions/cron/heartbeat/text.ts";
import { notesIn } from "../../../src/extensions/memory/notes/flush.ts";
import { linesOf, passagesOf } from "../../../src/extensions/memory/notes/passages.ts";
import { allWords, anyWord, indexedText, TOKENIZER } from "../../../src/extensions/memory/terms.ts";
import { splitSkill } from "../../../src/extensions/skills/file.ts";
import { parseSkill } from "../../../src/extensions/skills/header.ts";
import { limits } from "../../../src/limits/index.ts";
import { parseCommand } from "../../../src/objects/session/commands/parse.ts";
import { parseResult } from "../../../src/text/output-schema.ts";
import { VisibleStream, visibleText } from "../../../src/text/tokens.ts";
import { telegramText } from "../../channels/servers/telegram.ts";
import { oddText } from "../cases.ts";
import { filled, holds, inPieces, joined, mixOf } from "./properties.ts";

const command = mixOf("stop", "Sub-agents", "@bot", ":", "/", "K");
holds("a command that is written out again reads the same", 1000, [command], (text) => {
  const read = parseCommand(`/${text}`);
  if (read) expect(parseCommand(`/${read.name} ${read.rest}`)).toEqual(read);
});

const answer = mixOf(
  "<think>",
  "</think>",
  "<tool_call>",
  "<|end|>",
  "[Tool Call:",
  "NO_REPLY",
  "```",
  "~~~",
  ..."<>[]`|",
);
const pieceSize = fc.integer({ min: 1, max: 40 });
holds(
  "the sanitiser shows the same of any text, whole or in pieces, and adds nothing",
  1000,
  [answer, pieceSize],
  (text, size) => {
    const stream = new VisibleStream();
    const shown = inPieces(text, size)
      .map((piece) => stream.push(piece))
      .join("");
    expect(shown + stream.end()).toBe(visibleText(text));
    expect(shown.length).toBeLessThanOrEqual(text.length);
  },
);

const markdown = mixOf(
  "**",
  "~~",
  "```",
  "> ",
  "- ",
  "1. ",
  "# ",
  "](https://e.example)",
  "|-|\n",
  "&#0;",
  ..."*_`[]<>|\\",
);
const anyStyle = fc.constantFrom(telegramStyle, slackStyle, commonStyle, whatsappStyle);
const anyLimit = fc.integer({ min: 200, max: 900 });
holds(
  "any text becomes chat messages that fit, say something and are well formed",
  500,
  [markdown, anyStyle, anyLimit],
  (text, style, limit) => {
    for (const message of renderMessages(text, style, limit)) {
      expect(message.length).toBeLessThanOrEqual(limit);
      expect(message.isWellFormed()).toBe(true);
      expect((style === telegramStyle ? telegramText(message) : message)?.trim()).toBeTruthy();
    }
  },
);

const slackText = mixOf("&amp;", "&lt;", "https://e.example", "mailto:", ..."<>|&");
holds("a person's text and a link's label come back from Slack's markup as they were", 300, [slackText], (text) => {
  expect(plain(escapeAngles(text))).toBe(text);
  expect(plain(`<https://e.example/?a&amp;b|!${escapeAngles(text)}>`)).toBe(`!${text} (https://e.example/?a&b)`);
});

const fences = ["```", "````", "~~~", "```js", "~~~ `a`", "```a`", " ```", "``` ", "``", "", "words"];
const answerLines = fc.array(fc.constantFrom(...fences, "MEDIA:", " MEDIA: "), { maxLength: 12 });
holds(
  "a MEDIA line names a file unless Markdown has it in code, and all other lines stay",
  500,
  [answerLines, fc.constantFrom("\n", "\r\n")],
  (drawn, end) => {
    const lines = drawn.map((line, n) => (line.includes("MEDIA") ? `${line}file${n}.png` : line));
    const prose = lexer(lines.join("\n")).flatMap((token) => (token.type === "code" ? [] : token.raw));
    const { text, paths } = splitMedia(lines.join(end));
    expect(paths).toEqual(prose.join("\n").match(/file\d+\.png/g) ?? []);
    expect(text.trim()).toBe(
      lines
        .filter((line) => !paths.some((path) => line.endsWith(path)))
        .join(end)
        .trim(),
    );
  },
);

const bareLine = fc.constantFrom(
  "# Title",
  "##",
  "- [ ]",
  "* [x]",
  "1.",
  "---",
  "```md",
  "<!-- a\nb -->",
  " ",
  "\ufeff",
);
const bareLines = joined(bareLine, 6, "\r\n");
holds(
  "a checklist has tasks just if a line holds one, and an alert is never longer than its answer",
  200,
  [bareLines, bareLines, mixOf("HEARTBEAT_OK", "**", ".")],
  (above, below, text) => {
    expect([hasTasks(`${above}\n${below}`), hasTasks(`${above}\n- [ ] Look\n${below}`)]).toEqual([false, true]);
    expect(alertIn(text).length).toBeLessThanOrEqual(text.length);
    expect(alertIn(`Fire! ${text.replaceAll("HEARTBEAT_OK", "")}`)).toContain("Fire!");
  },
);

const wrapping = fc.constantFrom(
  ["", ""],
  ["Here:\n```json\n", "\n```"],
  ["<think>{no}</think>", ""],
  ["It is ", ". Done."],
);
const typedResult = fc.dictionary(
  fc.string(),
  fc.oneof(fc.jsonValue({ maxDepth: 1 }), mixOf("```", "<think>", "</think>", "}")),
  { maxKeys: 3 },
);
holds(
  "a typed result is found whole in a fence, after thinking or within a sentence",
  300,
  [typedResult, wrapping],
  (value, [before, after]) => {
    const json = JSON.stringify(value);
    expect(parseResult({}, before + json + after)).toEqual({ value: JSON.parse(json) });
  },
);

const note = mixOf("\n# Heading\n", "\n- ", "\n1. ", "word ".repeat(70), "😀".repeat(350), "short").map((it) =>
  it.toWellFormed(),
);
holds("a note's passages hold all of its text, each near the lines that it names", 300, [note], (text) => {
  const [lines, passages] = [linesOf(text), passagesOf(text)];
  const inked = (it) => it.replace(/\s/g, "");
  for (const passage of passages)
    expect(passage.text.trim() && passage.text.isWellFormed() && passage.text.length < 1000).toBe(true);
  for (const [index, line] of lines.entries()) {
    const own = passages.filter(({ startLine, endLine }) => startLine <= index + 1 && index < endLine);
    // A long line goes on in further passages, each of which repeats the heading.
    const held = own.map((it, n) => (n > 0 || line.length > 120 ? it.text.replace(/^# Heading\n/, "") : it.text));
    if (!/^#{1,6} (?!Heading$)/m.test(text)) expect(inked(held.join(""))).toContain(inked(line));
  }
});

const sqlite = new DatabaseSync(":memory:");
sqlite.exec(`CREATE VIRTUAL TABLE notes USING fts5(words, ${TOKENIZER})`);
const [store, search] = ["REPLACE INTO notes (rowid, words) VALUES (1, ?)", "SELECT rowid FROM notes(?)"].map((it) =>
  sqlite.prepare(it),
);
const words = ["running", "café", "Собака", "Αθήνα", "北京", "猫", "ﾗｰﾒﾝ", "서울", "집", "ข้าว", "किताब", "القَهْوَة"];
const query = mixOf(...words, "NEAR(", " OR ", " AND ", ...'"*^:-');
holds(
  "SQLite takes any query, and a text is found by any word in it",
  150,
  [query, fc.constantFrom(...words), query],
  (before, word, after) => {
    const text = `${before} ${word} ${after}`;
    store.run(indexedText(text));
    for (const match of [anyWord(before), allWords(before)].filter(Boolean)) search.all(match);
    expect([search.all(anyWord(word)).length, search.all(allWords(word)).length]).toEqual([1, 1]);
  },
);

function readSkill(text: string) {
  return parseSkill({ path: "skills/folder/SKILL.md", ...splitSkill(new TextEncoder().encode(text)) });
}

const description = mixOf("Use when: ", "---", "# ", "- ", "'", "|", "yes").map(
  (it) => `A${it.replaceAll("\u00a0", " ").slice(0, 400).toWellFormed()}.`,
);
holds(
  "a skill's description is what the YAML library reads, under any line ends",
  150,
  [description, fc.constantFrom("\n", "\r\n", "\r")],
  (text, end) => {
    const yaml = toYaml({ name: 2048, description: text }).toWellFormed();
    const file = `\ufeff---\n${yaml}---\nBody\n---\n`.replaceAll("\n", end);
    expect(readSkill(file)).toMatchObject({
      name: "2048",
      description: fromYaml(yaml).description.replace(/\s+/g, " ").trim(),
    });
  },
);

const keys = [
  "name",
  "description",
  "user-invocable",
  "metadata",
  "  openclaw",
  "    requires",
  "      bins",
  "    os",
];
const values = [
  "a: b",
  "no",
  "[",
  "{",
  "&a x",
  "*a",
  "|",
  ">-",
  "!!set",
  "? x",
  '{"openclaw": {"os": 1}}',
  "[a, [b]]",
  "'{'",
];
const field = fc
  .tuple(fc.constantFrom(...keys), fc.oneof(fc.constantFrom("", ...values), oddText))
  .map((it) => it.join(": "));
holds(
  "any front matter gives a skill with a name and a description, or a problem in one line",
  120,
  [joined(field, 5, "\n")],
  (header) => {
    const skill = readSkill(`---\ndescription: Plain.\n${header}\n---`);
    if ("problem" in skill) expect(skill.problem).toMatch(/^(?!.*(Cannot read|is not a function))[^\n]{10,400}$/);
    else expect([skill.name, skill.description]).toEqual([expect.stringMatching(/\S/), expect.stringMatching(/\S/)]);
  },
);

test("a Slack message may open links without end", () => {
  const text = filled("<https:a|", channelsLimits.chatEventBytes);
  expect(plain(text)).toHaveLength(text.length);
});

test("a summary may open its notes without end", () => {
  expect(notesIn(filled("<notes>", limits.modelReplyChars))).toBe("");
});
