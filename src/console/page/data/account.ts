import type { KeyHolder } from "../../../api/credentials.ts";
import { Store } from "./store.ts";

export interface Credential {
  key: string;
  /** The tenant that the operator's key acts for. */
  tenant?: string;
}

/** The operator has no tenant until it opens one. */
export type Identity = Omit<KeyHolder, "tenant"> & { tenant?: string };

const STORED = "covey.credential";

/** Who is signed in. A tab keeps its own credential, whatever another stores meanwhile. */
class Account extends Store {
  credential: Credential | undefined =
    JSON.parse(sessionStorage.getItem(STORED) ?? localStorage.getItem(STORED) ?? "null") ?? undefined;
  identity: Identity | undefined;
  /** Why the last key was dropped. */
  reason = "";

  get isOperator(): boolean {
    return this.identity?.keyId === "operator";
  }

  enter(credential: Credential, identity: Identity, isRemembered = false): void {
    sessionStorage.setItem(STORED, JSON.stringify(credential));
    if (isRemembered) localStorage.setItem(STORED, JSON.stringify(credential));
    Object.assign(this, { credential, identity, reason: "" });
    this.changedNow();
  }

  /** For the operator. */
  actFor(tenant: string | undefined): void {
    if (this.credential && this.identity) this.enter({ ...this.credential, tenant }, { ...this.identity, tenant });
  }

  leave(reason = ""): void {
    for (const storage of [sessionStorage, localStorage]) storage.removeItem(STORED);
    Object.assign(this, { credential: undefined, identity: undefined, reason });
    this.changedNow();
  }
}

export const account = new Account();

// Signing out of a remembered key does so in every tab that has it.
addEventListener("storage", ({ key, oldValue, newValue }) => {
  if (key === STORED && oldValue && !newValue && JSON.parse(oldValue).key === account.credential?.key) account.leave();
});

export type Right = "read" | "write" | "admin" | "operator";
const SCOPES = ["read", "write", "admin"];

export function may(right: Right): boolean {
  const { identity, isOperator } = account;
  if (right === "operator") return isOperator;
  return identity?.tenant !== undefined && SCOPES.indexOf(identity.scope) >= SCOPES.indexOf(right);
}

export function headersOf(credential = account.credential): Record<string, string> {
  const { key, tenant } = credential ?? {};
  return { authorization: `Bearer ${key}`, ...(tenant && { "x-covey-tenant": tenant }) };
}
