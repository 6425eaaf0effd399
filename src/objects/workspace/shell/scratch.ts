import { InMemoryFs } from "just-bash/browser";
import { limits } from "../../../limits/index.ts";

export const NULL_DEVICE = "/dev/null";

/** All that the shell sees outside the workspace. */
export class ScratchFileSystem extends InMemoryFs {
  constructor() {
    super({ [NULL_DEVICE]: "" }, { maxTotalBytes: limits.fileBytes });
    this.mkdirSync("/tmp");
  }

  // To the library, the null device is a file like any other.
  override async writeFile(...args: Parameters<InMemoryFs["writeFile"]>): Promise<void> {
    if (args[0] !== NULL_DEVICE) await super.writeFile(...args);
  }

  override async appendFile(...args: Parameters<InMemoryFs["appendFile"]>): Promise<void> {
    if (args[0] !== NULL_DEVICE) await super.appendFile(...args);
  }
}
