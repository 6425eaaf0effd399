import { createContext } from "preact";
import { useContext, useLayoutEffect } from "preact/hooks";
import { Store, useStore } from "../data/store.ts";

// The place in the console stands in the address's fragment, so that it can be linked to and gone back to.

const address = new Store();
addEventListener("hashchange", () => address.changedNow());

export function linkTo(...parts: (string | undefined)[]): string {
  return `#/${parts.flatMap((part) => (part ? encodeURIComponent(part).replaceAll("%3A", ":") : [])).join("/")}`;
}

export const sessionLink = (sessionKey: string, runId?: string): string => linkTo("sessions", sessionKey, runId);

export function go(link: string): void {
  history.pushState(null, "", link);
  address.changedNow();
}

/** The page's name, and then what it shows. */
export function usePlace(): string[] {
  useStore(address);
  return location.hash
    .split("/")
    .slice(1)
    .map((part) => {
      try {
        return decodeURIComponent(part);
      } catch {
        return part;
      }
    });
}

/** A task from `POST /v1/tasks` has a requester of its own, which has no model and no conversation. */
export const isTaskRequester = (sessionKey: string): boolean =>
  /^(user\/[^/]+\/)?agent:[^:]+:task:[\da-f-]{32,36}$/.test(sessionKey);

export type Title = [title: string, detail?: string];
export const TitleContext = createContext<(title: Title | undefined) => void>(() => {});

/** For a page whose title says more than its name in the menu. */
export function useTitle(title: string, detail?: string): void {
  const setTitle = useContext(TitleContext);
  useLayoutEffect(() => {
    setTitle([title, detail]);
    return () => setTitle(undefined);
  }, [title, detail, setTitle]);
}
