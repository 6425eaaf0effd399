import { EXCHANGE_ITEMS, type ExchangeAnswer, type ExchangeRequest, type Order, type Report } from "./wire.ts";

export interface Counterpart {
  /** It makes the request until there is an answer. */
  exchange(request: Omit<ExchangeRequest, "instance">): Promise<ExchangeAnswer>;
  running(): string[];
  obey(order: Order): void;
}

/** The runner's end of the exchange: it obeys each order once, and sends each report until that has been taken. */
export class Mailbox {
  readonly #counterpart: Counterpart;
  readonly #reports: ExchangeRequest["reports"] = [];
  #lastReport = 0;
  #lastOrder = 0;
  #isDue = false;
  #working: Promise<void> | undefined;

  constructor(counterpart: Counterpart) {
    this.#counterpart = counterpart;
  }

  report(report: Report): Promise<void> {
    this.#reports.push({ ...report, seq: ++this.#lastReport });
    return this.exchange();
  }

  /** Resolves when neither side has anything left to say. */
  exchange(): Promise<void> {
    this.#isDue = true;
    this.#working ??= this.#work();
    return this.#working;
  }

  async #work(): Promise<void> {
    const counterpart = this.#counterpart;
    try {
      while (this.#isDue) {
        this.#isDue = false;
        const reports = this.#reports.slice(0, EXCHANGE_ITEMS);
        const request = { lastOrder: this.#lastOrder, running: counterpart.running(), reports };
        const { orders, abandoned } = await counterpart.exchange(request);
        this.#reports.splice(0, reports.length);
        for (const id of abandoned) counterpart.obey({ id, type: "stop" });
        for (const order of orders) {
          this.#lastOrder = order.seq;
          counterpart.obey(order);
        }
        if (orders.length === EXCHANGE_ITEMS || this.#reports.length > 0) this.#isDue = true;
      }
    } finally {
      this.#working = undefined;
    }
  }
}
