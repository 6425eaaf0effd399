/** The backend is out of reach, or the connection was lost. Unlike any other error, a later attempt may do better. */
export class Unreachable extends Error {}

/** The bridge runs as many harnesses as it may. */
export class Full extends Unreachable {}
