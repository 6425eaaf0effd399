import { escapeAngles, fenced, markedWith, quoteLines, type Style } from "../markdown/style.ts";

/** Slack's mrkdwn. Every mention starts with `<`, so escaping that is what keeps a text from pinging. */
export const slackStyle: Style = {
  text: escapeAngles,
  // There is no way to put a backtick in a code span, so it becomes the accent that looks like it.
  code: (raw) => `\`${escapeAngles(raw).replaceAll("`", "ˋ")}\``,
  // A language would show as the block's first line.
  codeBlock: (raw) => fenced(escapeAngles(raw)),
  link: (inner, href, bare) => `<${escapeAngles(href)}${bare ? "" : `|${inner.replaceAll("\n", " ")}`}>`,
  bold: markedWith("*"),
  italic: markedWith("_"),
  strike: markedWith("~"),
  quote: quoteLines,
};
