import { account } from "./account.ts";
import { Store, useStore } from "./store.ts";

// What a person has typed outlasts the page that it was typed in, and a reload of the tab.

const PREFIX = "covey.draft";
const texts = new Map<string, string | undefined>();
const drafts = new Store();

const keyOf = (name: string): string => `${PREFIX}/${account.identity?.tenant ?? ""}/${name}`;

export function draftOf(name: string): string | undefined {
  const key = keyOf(name);
  return texts.has(key) ? texts.get(key) : (sessionStorage.getItem(key) ?? undefined);
}

/** A secret is held only in memory. */
export function setDraft(name: string, text: string | undefined, isSecret = false): void {
  const key = keyOf(name);
  texts.set(key, text);
  sessionStorage.removeItem(key);
  try {
    if (text !== undefined && !isSecret) sessionStorage.setItem(key, text);
  } catch {
    // One that is too large to store still lasts until the tab is reloaded.
  }
  drafts.changedNow();
}

export function useDraft(name: string, isSecret = false): [string | undefined, (text: string | undefined) => void] {
  useStore(drafts);
  return [draftOf(name), (text) => setDraft(name, text, isSecret)];
}

export function forgetDrafts(): void {
  texts.clear();
  for (const key of Object.keys(sessionStorage)) if (key.startsWith(PREFIX)) sessionStorage.removeItem(key);
}
