import type { ComponentType } from "preact";
import type { Right } from "../data/account.ts";
import { StuckPage } from "../operator/stuck.tsx";
import { TenantsPage } from "../operator/tenants.tsx";
import { SessionPage } from "../session/session-page.tsx";
import { AttentionPage } from "../tenant/attention.tsx";
import { AuditPage, OperatorAuditPage } from "../tenant/audit.tsx";
import { ChannelsPage } from "../tenant/channels.tsx";
import { ConfigPage } from "../tenant/config.tsx";
import { FilesPage } from "../tenant/files.tsx";
import { FirstRunPage } from "../tenant/first-run.tsx";
import { KeysPage } from "../tenant/keys.tsx";
import { RunnersPage } from "../tenant/runners.tsx";
import { SchedulesPage } from "../tenant/schedules.tsx";
import { SecretsPage } from "../tenant/secrets.tsx";
import { StartPage } from "../tenant/start.tsx";
import { TasksPage } from "../tenant/tasks.tsx";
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
  { name: "tasks", title: "Tasks", needs: "read", View: TasksPage, icon: "list" },
  { name: "schedules", title: "Schedules", needs: "read", View: SchedulesPage, icon: "clock" },
  { name: "files", title: "Files", needs: "read", View: FilesPage, icon: "file" },
  { name: "usage", title: "Usage", needs: "read", View: UsagePage, icon: "chart" },

  { name: "setup", title: "Model", needs: "admin", View: FirstRunPage, group: "Settings", icon: "sliders" },
  { name: "config", title: "Config", needs: "admin", View: ConfigPage, group: "Settings" },
  { name: "secrets", title: "Secrets", needs: "admin", View: SecretsPage, group: "Settings" },
  { name: "keys", title: "Keys", needs: "admin", View: KeysPage, group: "Settings" },
  { name: "channels", title: "Channels", needs: "admin", View: ChannelsPage, group: "Settings" },
  { name: "runners", title: "Runners", needs: "admin", View: RunnersPage, group: "Settings" },
  { name: "audit", title: "Audit log", needs: "admin", View: AuditPage, group: "Settings" },

  { name: "tenants", title: "Tenants", needs: "operator", View: TenantsPage, group: "Operator", icon: "tenants" },
  { name: "stuck", title: "Stuck work", needs: "operator", View: StuckPage, group: "Operator" },
  { name: "operator-audit", title: "Audit log", needs: "operator", View: OperatorAuditPage, group: "Operator" },
];
