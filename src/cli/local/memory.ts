// Beside workerd, this process has almost nothing to do once it has started, and should hold almost nothing.
import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { flushCompileCache } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { deserialize, serialize, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

/** Keeps a large value in an open file with no name, which no crash leaves behind and no cleaner can remove. */
export function setAside<T>(value: T): { read(): T; close(): void } {
  const path = join(tmpdir(), `covey-${randomUUID()}`);
  const file = openSync(path, "wx+", 0o600);
  unlinkSync(path);
  const size = write(file, value);
  return {
    read() {
      const bytes = Buffer.alloc(size);
      readSync(file, bytes, 0, size, 0);
      return deserialize(bytes);
    },
    close: () => closeSync(file),
  };
}

function write(file: number, value: unknown): number {
  const bytes = serialize(value);
  writeFileSync(file, bytes);
  return bytes.length;
}

/** Gives back what the start used. Node would otherwise keep the garbage, and write its compile cache only at exit. */
export function shedMemory(): void {
  flushCompileCache();
  setFlagsFromString("--expose-gc");
  runInNewContext("gc")({ type: "major", flavor: "last-resort" });
}
