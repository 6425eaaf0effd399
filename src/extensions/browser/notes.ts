const KEPT = 20;
const NOTE_CHARS = 500;

/** The latest things that happened beside the model's actions, until it is told of them. */
export class Notes {
  #notes: string[] = [];

  add(note: string): void {
    this.#notes = [...new Set([...this.#notes, note.slice(0, NOTE_CHARS)])].slice(-KEPT);
  }

  take(): string[] {
    return this.#notes.splice(0);
  }
}
