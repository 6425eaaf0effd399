import type { Config } from "../config/schema.ts";
import type { Client } from "./client.ts";

/**
 * The default export of a file in `companions/`: work that Cloudflare would do for a deployed Worker, and that has to
 * be done beside a local one. It is called before the Worker starts, so it must be quick.
 */
export type StartCompanion = (host: CompanionHost) => Companion | Promise<Companion>;

export interface CompanionHost {
  stateFolder: string;
  /** Tells the user something, in one line. */
  log(line: string): void;
}

export interface Companion {
  /** Added to the Worker's variables. */
  variables?: Record<string, string>;
  /** Called each time a config has been accepted, the first included. An error is shown, and stops nothing. */
  configure?(loaded: LoadedTenant): void | Promise<void>;
  close?(): void | Promise<void>;
}

export interface LoadedTenant {
  tenant: string;
  /** Has the tenant's key. */
  client: Client;
  config: Config;
  /** The config as it was written, and the folder of its file. */
  text: string;
  configFolder: string;
  /** The values of the secrets that the config names, as far as they are set. */
  secrets: Record<string, string>;
}
