import { Refusal } from "../../../refusal.ts";
import { parentOf } from "../paths.ts";
import type { Entry } from "../store.ts";
import type { Files } from "../user-view.ts";

export type Stream = "stdout" | "stderr";

export type ShellServices = Pick<Files, "find" | "children" | "makeFolder" | "remove" | "move" | "setAttributes"> & {
  read: Files["load"];
  write(path: string, bytes: Uint8Array, append: boolean): void;
  print(stream: Stream, text: string): void;
};

/** What a script may do in the workspace's object. */
export function shellServices(store: Files, print: ShellServices["print"]): ShellServices {
  const folder = (path: string): Entry => {
    const entry = store.entry(path);
    if (!entry.isFolder) throw new Refusal(409, "not_folder", `${path} is a file.`);
    return entry;
  };
  return {
    find: (path) => store.find(path),
    children: (path) => store.children(folder(path).path),
    read: (path) => store.load(path),
    write(path, bytes, append) {
      // The interpreter opens a file for `>>` by appending nothing, which is not worth a commit.
      if (append && bytes.length === 0 && store.find(path)?.isFolder === 0) return;
      folder(parentOf(path));
      store.write(path, bytes, { append });
    },
    makeFolder: (path) => store.makeFolder(path),
    remove: (path) => store.remove(path),
    move: (from, to) => store.move(from, to),
    setAttributes: (path, changes) => store.setAttributes(path, changes),
    print,
  };
}
