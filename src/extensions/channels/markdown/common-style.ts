import { fenced, markedWith, quoteLines, type Style, ZERO_WIDTH_SPACE } from "./style.ts";

/** Markdown again, in the part of it that Discord and most other chats read alike. */
export const commonStyle: Style = {
  text: (raw) => raw.replace(/[\\*_~`|[\]<]|^[#>-]/gm, "\\$&"),
  code: (raw) => (raw.includes("`") ? `\`\` ${raw.replace(/`(?=`)/g, `\`${ZERO_WIDTH_SPACE}`)} \`\`` : `\`${raw}\``),
  codeBlock: fenced,
  link: (inner, href, bare) => (bare ? `<${href}>` : `[${inner}](<${href}>)`),
  bold: markedWith("**"),
  italic: markedWith("*"),
  strike: markedWith("~~"),
  quote: quoteLines,
};
