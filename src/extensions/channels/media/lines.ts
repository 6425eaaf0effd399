const FENCE = /^ {0,3}(`{3,}|~{3,})(.*)/;
const MEDIA_LINE = /^ {0,3}MEDIA:(.*)/;
const QUOTED = /^(["'`])(.+)\1$/;

export function isLink(media: string): boolean {
  return /^https?:\/\//i.test(media);
}

/**
 * Takes the `MEDIA:<path>` lines out of an answer, as OpenClaw reads them: on a line of their own, and not in code.
 * An address stays in the text, as a link.
 */
export function splitMedia(answer: string): { text: string; paths: string[] } {
  if (!answer.includes("MEDIA:")) return { text: answer, paths: [] };
  const paths = new Set<string>();
  let fence = "";
  const lines = answer.split("\n").flatMap((line) => {
    const [, marks = "", rest = ""] = FENCE.exec(line) ?? [];
    if (!fence) fence = marks.startsWith("`") && rest.includes("`") ? "" : marks;
    else if (marks.startsWith(fence) && !rest.trim()) fence = "";
    const media = fence ? undefined : MEDIA_LINE.exec(line)?.[1]?.trim().replace(QUOTED, "$2");
    if (!media) return line;
    if (isLink(media)) return media;
    paths.add(media);
    return [];
  });
  return { text: lines.join("\n").trim(), paths: [...paths] };
}
