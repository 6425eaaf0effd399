import type { ComponentType } from "preact";
import type { Right } from "../data/account.ts";
import { SessionPage } from "../session/session-page.tsx";
import { AttentionPage } from "../tenant/attention.tsx";
import { StartPage } from "../tenant/start.tsx";
import { UsagePage } from "../tenant/usage.tsx";
import type { IconName } from "../ui/icons.tsx";

export interface PageEntry {
  /** The first part of its address. */
  name: string;
  title: string;
  needs: Right;
  View: ComponentType<{ place: string[] }>;
  /** It has a line in the sidebar. */
  icon?: IconName;
  /** The pages of a group share one line, and are tabs. */
  group?: "Settings" | "Operator";
}

/** A key starts at the first that it may see. */
export const PAGES: PageEntry[] = [
  { name: "", title: "New chat", needs: "write", View: StartPage, icon: "plus" },
  { name: "sessions", title: "Session", needs: "read", View: SessionPage },
  { name: "attention", title: "Needs you", needs: "read", View: AttentionPage, icon: "inbox" },
  { name: "usage", title: "Usage", needs: "read", View: UsagePage, icon: "chart" },
];
