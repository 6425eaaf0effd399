import type { WebSocket } from "ws";
import { loadModule, moduleNames } from "../../../cli/modules.ts";
import type { Offers, ReadOffers } from "../../../cli/programs/offer.ts";
import type { Table } from "../../../config/document.ts";
import { messageOf, Refusal } from "../../../refusal.ts";
import type { Signal } from "../wire.ts";

/** Each list of programs is read by the extension that speaks their protocol. */
export async function readOffers(lists: Table, folder: string): Promise<Map<string, Offers>> {
  const offers = new Map<string, Offers>();
  for (const [kind, list] of Object.entries(lists)) {
    if (!moduleNames("offers").includes(kind)) throw new Error(`A runner has no setting "${kind}".`);
    offers.set(kind, (await loadModule<ReadOffers>("offers", kind))(list, folder));
  }
  return offers;
}

export function namesOf(offers: Map<string, Offers>): string[] {
  return [...offers].flatMap(([kind, { names }]) => names.map((name) => `${kind}/${name}`));
}

/** Starts the program that the service asks for, if the owner has listed it, or says on the socket why not. */
export async function answerDial(
  offers: Map<string, Offers>,
  { kind, name, parameters }: Extract<Signal, { type: "dial" }>,
  socket: WebSocket,
): Promise<void> {
  try {
    const listed = offers.get(kind);
    if (!listed?.names.includes(name)) {
      const message = `The runner has no "${name}" among its ${kind}. It has: ${listed?.names.join(", ") || "none"}.`;
      throw new Refusal(404, "not_found", message);
    }
    await listed.serve(name, parameters, (use) => {
      if (socket.readyState !== socket.OPEN) return;
      socket.send(JSON.stringify({ status: 101 }));
      use(socket);
    });
  } catch (error) {
    const status = error instanceof Refusal ? error.status : 500;
    socket.send(JSON.stringify({ status, message: messageOf(error).slice(0, 1000) }));
    socket.close();
  }
}
