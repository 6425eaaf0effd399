import { InMemoryFs } from "just-bash/browser";
import { limits } from "../../../limits/index.ts";
import { bufferOf } from "./file-system.ts";
import type { Stream } from "./services.ts";

export const NULL_DEVICE = "/dev/null";
/** What is written to these leaves the shell at once, and so outlasts a timeout. */
export const OUTLETS: Record<Stream, string> = { stdout: "/dev/.stdout", stderr: "/dev/.stderr" };

type Write = Parameters<InMemoryFs["writeFile"]>;
type Print = (stream: Stream, text: string) => Promise<void>;

/** All that the shell sees outside the workspace. To the library, a device is a file like any other. */
export class ScratchFileSystem extends InMemoryFs {
  readonly #print: Print;
  readonly #refuse: (what: string) => void;

  constructor(print: Print, refuse: (what: string) => void) {
    super({ [NULL_DEVICE]: "", "/dev/urandom": "", "/dev/random": "" }, { maxTotalBytes: limits.fileBytes });
    this.#print = print;
    this.#refuse = refuse;
    this.mkdirSync("/tmp");
  }

  override async readFileBuffer(path: string): Promise<Uint8Array> {
    if (/^\/dev\/(zero|u?random)$/.test(path)) this.#refuse(`bash: reading ${path} other than with head -c`);
    return super.readFileBuffer(path);
  }

  override async writeFile(...args: Write): Promise<void> {
    if (await this.#isFile(...args)) await super.writeFile(...args);
  }

  override async appendFile(...args: Write): Promise<void> {
    if (await this.#isFile(...args)) await super.appendFile(...args);
  }

  async #isFile(...[path, content, options]: Write): Promise<boolean> {
    const stream = path === OUTLETS.stdout ? "stdout" : path === OUTLETS.stderr && "stderr";
    if (stream) await this.#print(stream, bufferOf(content, options).toString());
    else await this.stat(path.slice(0, path.lastIndexOf("/") + 1));
    return !stream && path !== NULL_DEVICE;
  }
}
