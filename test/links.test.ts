import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { marked } from "marked";
import { expect, test } from "vitest";
import { packageRoot } from "../src/cli/paths.ts";

function tokensOf(markdown: string, ...types: string[]) {
  return marked.walkTokens(marked.lexer(markdown), (token) => (types.includes(token.type) ? [token] : []));
}

/** As GitHub makes them: a heading that repeats gets a number. */
function anchorsOf(markdown: string): string[] {
  const slugs = tokensOf(markdown, "heading").map(({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length;
    return earlier ? `${slug}-${earlier}` : slug;
  });
}

function brokenLinks(page: string, markdown: string): string[] {
  const links = tokensOf(markdown, "link", "image").map(({ href }) => href);
  return links.filter((link) => {
    if (URL.canParse(link)) return false;
    const [file, anchor] = decodeURI(link).split("#");
    const target = resolve(packageRoot, dirname(page), file);
    if (file && !existsSync(target)) return true;
    return anchor !== undefined && !anchorsOf(file ? readFileSync(target, "utf8") : markdown).includes(anchor);
  });
}

test("every relative link in the manual leads to a file, and to a heading that it has", () => {
  const pages = globSync(["*.md", "{docs,examples,bench,test}/**/*.md"], {
    cwd: packageRoot,
    exclude: ["**/node_modules"],
  });
  const broken = pages.flatMap((page) =>
    brokenLinks(page, readFileSync(join(packageRoot, page), "utf8")).map((link) => `${page}: ${link}`),
  );

  expect(pages).toContain("README.md");
  expect(broken).toEqual([]);
});

test("a missing file or heading is found, in a table too, and a link in code is not one", () => {
  const markdown = "# `A` b\n[1](#a-b) [2](#c) `[3](x)` ![4](x.png)\n\n| h |\n| - |\n| [5](../README.md#none) |";

  expect(brokenLinks("docs/page.md", markdown)).toEqual(["#c", "x.png", "../README.md#none"]);
});
