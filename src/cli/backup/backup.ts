import { createWriteStream, existsSync, mkdtempSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { create } from "tar";
import { cleanUpAtExit } from "../interrupt.ts";
import { lockFolder } from "../local/claim.ts";
import { whilePaused } from "../local/pause.ts";
import { announcedService } from "../local/state.ts";
import { FORMAT, MANIFEST, type Manifest, STATE } from "./manifest.ts";
import { Mirror } from "./mirror.ts";

interface Taken {
  takenAtMs: number;
  /** Absent if no service was running. */
  pausedMs?: number;
}

export async function backUp(stateFolder: string, file: string): Promise<Taken & { files: number; leftOut: string[] }> {
  if (!existsSync(join(stateFolder, "objects"))) throw new Error(`${stateFolder} is no state folder. Pass --state.`);
  if (!existsSync(dirname(file))) throw new Error(`There is no folder ${dirname(file)}.`);
  if ((realpathSync(dirname(file)) + sep).startsWith(realpathSync(stateFolder) + sep)) {
    throw new Error(`Write the backup outside ${stateFolder}, or the next one would hold it.`);
  }
  const draft = mkdtempSync(`${file}.partial-`);
  cleanUpAtExit(() => rmSync(draft, { recursive: true, force: true }));

  const mirror = new Mirror(stateFolder, join(draft, STATE));
  const taken = await copyAtOneMoment(stateFolder, mirror);
  const manifest: Manifest = { format: FORMAT, takenAtMs: taken.takenAtMs, files: mirror.files };
  writeFileSync(join(draft, MANIFEST), JSON.stringify(manifest));
  const archive = join(draft, "archive");
  await pipeline(
    create({ cwd: draft, strict: true, portable: true }, mirror.files > 0 ? [MANIFEST, STATE] : [MANIFEST]),
    createGzip(),
    createWriteStream(archive, { mode: 0o600, flush: true }),
  );
  renameSync(archive, file);
  return { ...taken, files: mirror.files, leftOut: [...mirror.leftOut] };
}

/**
 * Objects send each other messages, so copies from different moments could lose or double one. The files of a paused
 * workerd are what a crash would leave, and Covey goes on from any crash.
 */
async function copyAtOneMoment(stateFolder: string, mirror: Mirror): Promise<Taken> {
  const lock = lockFolder(stateFolder);
  if (lock) {
    mirror.update();
    lock.close();
    return { takenAtMs: Date.now() };
  }
  const pause = announcedService(stateFolder)?.pause;
  if (!pause) throw new Error(`${stateFolder} is in use by a service that cannot be paused. Stop it first.`);
  // The first pass takes long, and the second catches up with it. That leaves little to copy in the pause.
  mirror.update();
  mirror.update();
  const takenAtMs = Date.now();
  await whilePaused(pause, async () => mirror.update());
  return { takenAtMs, pausedMs: Date.now() - takenAtMs };
}
