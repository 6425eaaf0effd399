/** What a console sends on its socket: a stream to follow under an id of its own, or an id alone to leave that one. */
export interface SocketRequest {
  id: number;
  path?: string;
  headers?: Record<string, string>;
}

/** The next piece of a stream of server-sent events, or its end with the status and body of its answer. */
export type SocketFrame = { id: number; text: string } | { id: number; status: number; body?: string };
