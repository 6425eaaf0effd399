import { existsSync, globSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { MOUNT } from "../../../../objects/workspace/paths.ts";
import type { OwnerSettings } from "../config.ts";

export const HOME = "/home/covey";
/** Where a command sees the folder with its script and its proxy's socket. */
export const RUN = "/run/covey";

/** The system's programs, and the parts of /etc that they need and that hold no secret. */
const SYSTEM = [
  "/{usr,bin,sbin,lib,lib32,lib64}",
  "/nix/store",
  "/etc/{alternatives,ld.so.*,localtime,os-release,mime.types,protocols,services,terminfo,fonts,perl,python3*,java*}",
  "/etc/{ssl/certs,ssl/cert.pem,ssl/openssl.cnf,ca-certificates,crypto-policies,pki/ca-trust,pki/tls/certs}",
];

const ETC = {
  passwd: `covey:x:1000:1000:Covey:${HOME}:/bin/bash\n`,
  group: "covey:x:1000:\n",
  hosts: "127.0.0.1 localhost covey\n::1 localhost\n",
  gitconfig: "[user]\n\tname = Covey\n\temail = covey@localhost\n",
};

export interface Layout {
  files: string;
  home: string;
  temp: string;
  /** An empty folder, which becomes `RUN`. */
  run: string;
  privateFolders: string[];
}

/** Looks on the runner's own `PATH`, which no command is given. */
export function findProgram(name: string): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter).filter((folder) => folder.startsWith("/"));
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path) && statSync(path).isFile());
}

function readOnlyMounts({ readOnlyPaths }: OwnerSettings, privateFolders: string[]): string[] {
  const shown = [...globSync(SYSTEM), ...readOnlyPaths].filter(existsSync);
  const secret = [homedir(), ...privateFolders].filter(existsSync).map((path) => realpathSync(path));
  const hidden = shown.flatMap((path) => {
    const real = join(realpathSync(path), "/");
    return secret.filter((it) => it.startsWith(real)).map((it) => join(path, it.slice(real.length)));
  });
  const mounts = [...shown.map((path) => ["--ro-bind", path, path]), ...hidden.map((path) => ["--tmpfs", path])];
  // What lies deeper is mounted later, and so wins.
  const ordered = mounts.sort(([, a = ""], [, b = ""]) => a.length - b.length).flat();
  return [...ordered, ...hidden.flatMap((path) => ["--remount-ro", path])];
}

/** bubblewrap's options for a new, empty root, with no network, no other process and no right of the runner's. */
export function bubblewrapOptions(
  settings: OwnerSettings,
  { files, home, temp, run, privateFolders }: Layout,
): string[] {
  const etc = Object.entries(ETC).flatMap(([name, text]) => {
    writeFileSync(join(run, name), text);
    return ["--ro-bind", join(run, name), `/etc/${name}`];
  });
  return [
    ["--unshare-all", "--unshare-user", "--uid", "1000", "--gid", "1000", "--cap-drop", "ALL", "--hostname", "covey"],
    ["--die-with-parent", "--new-session"],
    ["--proc", "/proc", "--dev", "/dev", "--size", String(256 * 1024 * 1024), "--tmpfs", "/dev/shm"],
    ["--bind", files, MOUNT, "--bind", home, HOME, "--bind", temp, "/tmp", "--symlink", "/tmp", "/var/tmp"],
    ["--ro-bind", run, RUN, ...etc, ...readOnlyMounts(settings, privateFolders)],
    // Under a runner that is root, the kernel would let a command write to /proc/sys without any capability.
    ["--remount-ro", "/proc", "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", MOUNT],
  ].flat();
}
