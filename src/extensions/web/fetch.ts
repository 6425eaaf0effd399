import { z } from "zod";
import { compute } from "../../compute/run.ts";
import { fillSecrets } from "../../config/secrets.ts";
import type { TenantSnapshot } from "../../config/snapshot.ts";
import { limits } from "../../limits/index.ts";
import { readUpTo } from "../../net/body.ts";
import { withDeadline } from "../../net/deadline.ts";
import { guardedFetch } from "../../net/fetch.ts";
import { policyFor, whyRefused } from "../../net/guard.ts";
import { fetchFor } from "../../net/private-network.ts";
import { USER_AGENT } from "../../net/user-agent.ts";
import type { Session } from "../../objects/session/session.ts";
import { defineTool, textResult } from "../../objects/session/tools/tool.ts";
import { Refusal } from "../../refusal.ts";
import { wholeCharacters } from "../../text/cut.ts";
import { markUntrusted } from "../../text/untrusted.ts";
import { DEFAULT_RESPONSE_BYTES } from "./config.ts";

const ERROR_PAGE_CHARS = 2000;

const DOCUMENT_TYPE = /^application\/(pdf|vnd\.openxmlformats)/i;

const pageJob = { name: "page", load: () => import("./jobs/page.ts") };

interface Download {
  finalUrl: string;
  status: number;
  contentType: string;
  bytes: Uint8Array;
  isCut: boolean;
}

export const webFetchTool = defineTool({
  name: "web_fetch",
  brief: { description: "Read a web page by its URL." },
  description: "Read a web page, a PDF or a text file by its URL. It runs no JavaScript.",
  parameters: z.object({
    url: z.string().max(limits.urlChars),
    extractMode: z.enum(["markdown", "text"]).optional(),
    maxChars: z.int().min(0).optional(),
  }),
  available: (session) => session.config.tools.web.fetch.enabled,
  repeatable: true,
  parallel: true,
  async execute({ url, extractMode = "markdown", maxChars }, { session, signal }) {
    const { host, tenant } = session;
    const settings = tenant.config.tools.web.fetch;
    const page = await withDeadline(host, signal, settings.timeoutSeconds * 1000, (it) => download(tenant, url, it));
    const { finalUrl, status, contentType, bytes } = page;
    const extraction = { bytes, contentType, url: finalUrl, format: extractMode, mainOnly: settings.readability };
    const failed = status >= 400;
    const document = await documentText(session, page, signal);
    const { text, title } = document ?? (await compute(host, pageJob, extraction, { tenant: tenant.uid, signal }));
    const wanted = failed ? ERROR_PAGE_CHARS : maxChars || settings.maxChars || limits.pageChars;
    const kept = text.slice(0, wholeCharacters(text, Math.min(wanted, settings.maxCharsCap ?? Infinity)));
    const notes = [
      `HTTP ${status}`,
      ...(page.isCut ? [`Only the first ${bytes.length} bytes were downloaded.`] : []),
      ...(kept.length < text.length ? [`Cut after ${kept.length} of ${text.length} characters, by maxChars.`] : []),
    ];
    const heading = `URL: ${finalUrl}\n${title ? `Title: ${title}\n` : ""}`;
    const framed = markUntrusted(`${heading}\n${kept}`, host.uuid());
    const size = { truncated: notes.length > 1, length: framed.length, rawLength: text.length };
    const details = { url, finalUrl, status, contentType, title, extractMode, ...size, text: framed };
    return { ...textResult([...notes, framed].join("\n"), failed), details };
  },
});

/** The text of a PDF, a Word file or a spreadsheet. Unlike a page, it cannot be read from its start alone. */
async function documentText(
  session: Session,
  page: Download,
  signal: AbortSignal,
): Promise<{ text: string; title?: undefined } | undefined> {
  const { files } = session.parts;
  if (files && page.isCut && DOCUMENT_TYPE.test(page.contentType)) {
    const message = `The document is over ${page.bytes.length} bytes, and cannot be read in part.`;
    throw new Refusal(413, "too_large", message);
  }
  const text = page.isCut
    ? undefined
    : await files?.readDocument(session, page.finalUrl.slice(0, 200), page.bytes, signal);
  return text === undefined ? undefined : { text };
}

async function download(tenant: TenantSnapshot, url: string, signal: AbortSignal): Promise<Download> {
  const settings = tenant.config.tools.web.fetch;
  const visited: string[] = [];
  const send: typeof fetch = (input, init) => {
    const reason =
      visited.push(String(input)) > settings.maxRedirects + 1
        ? `The address redirects more than ${settings.maxRedirects} times.`
        : whyRefused(String(input), settings.ssrfPolicy, tenant.allowPrivateUrls);
    if (reason) throw new Refusal(403, "blocked_url", reason);
    return fetchFor(policyFor(String(input), settings.ssrfPolicy, tenant.allowPrivateUrls))(input, init);
  };
  const headers = new Headers(
    Object.entries(settings.headers ?? {}).map(([name, value]) => [name, fillSecrets(value, tenant)]),
  );
  headers.set("accept", "text/markdown, text/html;q=0.9, */*;q=0.5");
  headers.set(
    "user-agent",
    settings.userAgent ?? headers.get("user-agent") ?? `Mozilla/5.0 (compatible; ${USER_AGENT})`,
  );
  const response = await guardedFetch({ allowPrivate: tenant.allowPrivateUrls }, send)(url, { headers, signal });
  const contentType = response.headers.get("content-type") ?? "";
  // Many ordinary PDFs are larger than a page may be. A limit that the tenant has lowered still holds.
  const isRaised = DOCUMENT_TYPE.test(contentType) && settings.maxResponseBytes >= DEFAULT_RESPONSE_BYTES;
  return {
    finalUrl: visited.at(-1) ?? url,
    status: response.status,
    contentType,
    ...(await readUpTo(response, isRaised ? limits.fileBytes : settings.maxResponseBytes)),
  };
}
