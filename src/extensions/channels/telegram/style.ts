import { escapeAngles, type Style } from "../markdown/style.ts";

/** Telegram's HTML, which unlike its Markdown has one rule for escaping. */
export const telegramStyle: Style = {
  text: escapeAngles,
  code: (raw) => `<code>${escapeAngles(raw)}</code>`,
  codeBlock: (raw, language) =>
    language
      ? `<pre><code class="language-${language}">${escapeAngles(raw)}</code></pre>`
      : `<pre>${escapeAngles(raw)}</pre>`,
  link: (inner, href) => `<a href="${escapeAngles(href).replaceAll('"', "&quot;")}">${inner}</a>`,
  bold: (inner) => `<b>${inner}</b>`,
  italic: (inner) => `<i>${inner}</i>`,
  strike: (inner) => `<s>${inner}</s>`,
  quote: (inner) => `<blockquote>${inner}</blockquote>`,
};
