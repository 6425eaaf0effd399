/** A backup is a gzipped tar file of this file and of the folder `STATE`. */
export const MANIFEST = "covey-backup.json";
export const STATE = "state";
export const FORMAT = 1;

export interface Manifest {
  format: number;
  takenAtMs: number;
  files: number;
}
