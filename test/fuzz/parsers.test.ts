import * as fc from "fast-check";
import { expect, test } from "vitest";
import { renderMessages } from "../../src/extensions/channels/markdown/split.ts";
import { commonStyle } from "../../src/extensions/channels/markdown/style.ts";
import { slackStyle } from "../../src/extensions/channels/slack/style.ts";
import { telegramStyle } from "../../src/extensions/channels/telegram/style.ts";
import { parseCommand } from "../../src/objects/session/commands/parse.ts";
import { agentIdIn, resolveKey, transcriptPath } from "../../src/objects/session/keys.ts";
import { applyHunks } from "../../src/objects/workspace/patch/hunks.ts";
import { parsePatch } from "../../src/objects/workspace/patch/parse.ts";
import { Refusal } from "../../src/refusal.ts";
import { VisibleStream, visibleText } from "../../src/text/tokens.ts";
import { telegramText } from "../channels/servers/telegram.ts";
import { configSchema } from "../support/config.ts";
import { oddText, SCALE, seeded } from "./cases.ts";

// Each parser's own tests draw from its grammar. These mix its syntax with any text at all.

const timeout = 120_000 * SCALE;
const SPACES = [" ", "\n", "\n\n", "\r\n", "\r", "\t", "\u00a0", "\u2028", "\u200b"];

function mixOf(...syntax: string[]) {
  const piece = fc.oneof({ weight: 4, arbitrary: fc.constantFrom(...syntax, ...SPACES) }, oddText);
  return fc.array(piece, { maxLength: 20, size: "max" }).map((pieces) => pieces.join(""));
}

function unlessRefused<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
  }
}

test("a command that is written out again reads the same", { timeout }, async () => {
  const property = fc.property(mixOf("stop", "Sub-agents", "@bot", ":", "/", "K"), (text) => {
    const command = parseCommand(`/${text}`);
    if (command) expect(parseCommand(`/${command.name} ${command.rest}`)).toEqual(command);
  });
  await fc.assert(property, seeded(1000));
});

test("a session key keeps its agent, and survives the path of its transcript", { timeout }, async () => {
  const config = configSchema.parse({});
  const pieces = fc.array(fc.oneof(fc.constantFrom("agent:", "MAIN", ":", "hook:", " "), oddText), { maxLength: 5 });
  const property = fc.property(pieces, (typed) => {
    const key = unlessRefused(() => resolveKey(config, typed.join("")));
    if (key === undefined) return;
    const inPath = decodeURIComponent(new URL(transcriptPath(key), "http://covey").pathname.split("/")[3]);
    expect(resolveKey(config, inPath, "other")).toBe(key);
    expect(agentIdIn(key) ?? key.slice(0, 5)).toMatch(/^[^A-Z]+$/);
  });
  await fc.assert(property, seeded(1000));
});

test("the sanitiser shows the same of any text, whole or in pieces, and adds nothing", { timeout }, async () => {
  const markup = [
    "<think>",
    "</think>",
    "<tool_call>",
    "<|end|>",
    "[Tool Call:",
    "NO_REPLY",
    "```",
    "~~~",
    ..."<>[]`|",
  ];
  const property = fc.property(mixOf(...markup), fc.integer({ min: 1, max: 40 }), (text, size) => {
    const stream = new VisibleStream();
    let shown = "";
    for (let at = 0; at < text.length; at += size) shown += stream.push(text.slice(at, at + size));
    expect(shown + stream.end()).toBe(visibleText(text));
    expect(shown.length).toBeLessThanOrEqual(text.length);
  });
  await fc.assert(property, seeded(1000));
});

test("any text becomes chat messages that fit, say something and are well formed", { timeout }, async () => {
  const markup = ["**", "~~", "```", "> ", "- ", "1. ", "# ", "](https://e.example)", "|-|\n", "&#0;", ..."*_`[]<>|\\"];
  const style = fc.constantFrom(telegramStyle, slackStyle, commonStyle);
  const property = fc.property(mixOf(...markup), style, fc.integer({ min: 200, max: 900 }), (text, style, limit) => {
    for (const message of renderMessages(text, style, limit)) {
      expect(message.length).toBeLessThanOrEqual(limit);
      expect(message.isWellFormed()).toBe(true);
      expect((style === telegramStyle ? telegramText(message) : message)?.trim()).toBeTruthy();
    }
  });
  await fc.assert(property, seeded(500));
});

test("any text between a patch's frame is refused or applied", { timeout }, async () => {
  const markup = ["\n*** Update File: f", "\n*** Add File: ", "\n*** Move to: ", "\n*** End of File", "\n@@", "a"];
  const body = mixOf(...markup, "\n+", "\n-", "\n ", "\n-a", "\n+b");
  const property = fc.property(mixOf("a\n"), body, (file, body) => {
    const operations = unlessRefused(() => parsePatch(`*** Begin Patch\n*** Update File: f${body}\n*** End Patch`));
    for (const { hunks = [] } of operations ?? []) {
      const changed = unlessRefused(() => applyHunks("f", file, hunks));
      const added = hunks.flatMap((hunk) => hunk.lines).filter((line) => line.mark === "+");
      if (changed !== undefined) for (const { text } of added) expect(changed).toContain(text);
    }
  });
  await fc.assert(property, seeded(1000));
});
