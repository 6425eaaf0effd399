import type { WebSocket } from "ws";

/**
 * The default export of a file in an extension's `cli/offers/`. It reads the list that has the file's name in a
 * runner's config. `folder` is that config's.
 */
export type ReadOffers = (list: unknown, folder: string) => Offers;

/** Programs that a machine's owner lets the service start, each for one WebSocket. */
export interface Offers {
  names: string[];
  /** Calls `accept` to get the socket, or throws a `Refusal`. */
  serve(
    name: string,
    parameters: Record<string, string>,
    accept: (use: (socket: WebSocket) => void) => void,
  ): Promise<void>;
  /** Ends those that are running. */
  close(): Promise<void>;
}
