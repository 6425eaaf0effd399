/** Ends a program with a message, as the real one would end. */
export class Failure extends Error {
  readonly exitCode: number;

  constructor(message: string, exitCode = 1) {
    super(message);
    this.exitCode = exitCode;
  }
}

/** Names what the real program would do, and this one does not. It ends the whole script. */
export class Unsupported extends Error {}
