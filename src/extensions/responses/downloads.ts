import type { AppContext } from "../../http/context.ts";
import { admitWork } from "../../http/kit.ts";
import { fileIn, invalid, type Piece } from "../../http/openai/conversation.ts";
import { notForTokens } from "../../http/users.ts";
import { limits } from "../../limits/index.ts";
import { readUpTo } from "../../net/body.ts";
import { guardedFetch } from "../../net/fetch.ts";
import { messageOf, Refusal } from "../../refusal.ts";
import { responsesLimits } from "./limits.ts";

/** Fetches the files and images that one request names by URL. */
export class Downloads {
  readonly #c: AppContext;
  #count = 0;
  #bytesLeft: number = responsesLimits.responseUrlBytes;

  constructor(c: AppContext) {
    this.#c = c;
  }

  async fetch(url: string, filename?: string | null): Promise<Piece> {
    const { responseUrls, responseUrlBytes } = responsesLimits;
    if (this.#c.var.token) throw notForTokens("name a file by its URL");
    // The request itself is admitted only once its input has been read.
    if (this.#count === 0) admitWork(this.#c);
    if (++this.#count > responseUrls) throw invalid(`A request can name ${responseUrls} files and images by URL.`);
    const { bytes, isCut } = await this.#read(url);
    if (isCut)
      throw new Refusal(413, "too_large", `The files at a request's URLs have over ${responseUrlBytes} bytes.`);
    this.#bytesLeft -= bytes.length;
    const name = filename ?? (new URL(url).pathname.split("/").at(-1)?.slice(-limits.fileNameChars) || undefined);
    return fileIn({ filename: name, file_data: Buffer.from(bytes).toString("base64") });
  }

  async #read(url: string): ReturnType<typeof readUpTo> {
    const send = guardedFetch({ allowPrivate: this.#c.var.tenant.allowPrivateUrls });
    try {
      const response = await send(url, { signal: AbortSignal.timeout(limits.deliveryTimeoutMs) });
      if (response.ok) return await readUpTo(response, this.#bytesLeft);
      await response.body?.cancel();
      throw new Error(`It answered HTTP ${response.status}.`);
    } catch (error) {
      // The rest of a URL may hold a signature.
      throw invalid(`The file at ${URL.parse(url)?.host || "that URL"} could not be fetched. ${messageOf(error)}`);
    }
  }
}
