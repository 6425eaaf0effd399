import { createReadStream, existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { finished, pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { extract } from "tar";
import { messageOf } from "../../refusal.ts";
import { cleanUpAtExit } from "../interrupt.ts";
import { lockFolder } from "../local/claim.ts";
import { readJson } from "../local/state.ts";
import { FORMAT, MANIFEST, type Manifest, STATE } from "./manifest.ts";

/** Inside the state folder, which may be a disk of its own. */
const DRAFT = "restoring";
const NO_DATA = ["lock", "lost+found", DRAFT];

export async function restore(file: string, stateFolder: string): Promise<Manifest> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) throw new Error(`There is no file ${file}.`);
  const isEmpty = !existsSync(stateFolder) || readdirSync(stateFolder).every((name) => NO_DATA.includes(name));
  const lock = isEmpty ? lockFolder(stateFolder) : undefined;
  if (!lock)
    throw new Error(`${stateFolder} is not empty, and a restore replaces nothing. Choose another with --state.`);

  const draft = join(stateFolder, DRAFT);
  const removeDraft = (): void => rmSync(draft, { recursive: true, force: true });
  removeDraft();
  cleanUpAtExit(removeDraft);
  mkdirSync(join(draft, STATE, "objects"), { recursive: true, mode: 0o700 });
  const manifest = await unpack(file, draft);
  for (const name of readdirSync(join(draft, STATE))) renameSync(join(draft, STATE, name), join(stateFolder, name));
  removeDraft();
  lock.close();
  return manifest;
}

/** gzip's checksum finds a file that is cut short or damaged. */
async function unpack(file: string, folder: string): Promise<Manifest> {
  const damaged = (cause: string): Error => new Error(`${file} is not a whole backup of Covey: ${cause}.`);
  let files = 0;
  const filter = (path: string, { type }: { type: string }): boolean => {
    const isWanted = type === "File" && (path === MANIFEST || path.startsWith(`${STATE}/`));
    if (isWanted && path !== MANIFEST) files++;
    return isWanted;
  };
  const gunzip = createGunzip();
  const read = async (): Promise<void> => {
    const input = gunzip.iterator({ destroyOnReturn: false });
    await extract({ input, cwd: folder, strict: true, preserveOwner: false, filter });
    // The checksum comes after the archive's end.
    await finished(gunzip.resume());
  };
  await Promise.all([pipeline(createReadStream(file), gunzip), read()]).catch((error: NodeJS.ErrnoException) => {
    throw error.syscall ? error : damaged(messageOf(error));
  });
  const manifest = readJson<Manifest>(folder, MANIFEST);
  if (!manifest) throw damaged(`it lacks ${MANIFEST}`);
  if (manifest.format !== FORMAT) throw new Error(`${file} was written by a later version of Covey. Upgrade this one.`);
  if (manifest.files !== files) throw damaged(`it has ${files} of ${manifest.files} files`);
  return manifest;
}
