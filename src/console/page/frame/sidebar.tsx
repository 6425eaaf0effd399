import type { SessionRecord } from "../../../api/records.ts";
import type { LaneLoad } from "../../../api/tasks.ts";
import { account, may } from "../data/account.ts";
import { forgetDrafts } from "../data/drafts.ts";
import { useOverview } from "../data/overview.ts";
import { ofUser } from "../data/users.ts";
import { ago, joined } from "../ui/format.ts";
import { Icon, IconButton, Logo } from "../ui/icons.tsx";
import { Button } from "../ui/widgets.tsx";
import { PAGES, type PageEntry } from "./pages.ts";
import { go, isTaskRequester, linkTo, sessionLink, usePlace } from "./places.ts";
import { switchTheme } from "./theme.ts";

const MOST_SLOT_CELLS = 24;

/** One line for each tree. Its topmost listed session names it. */
function RootLink({ rootKey, members }: { rootKey: string; members: SessionRecord[] }) {
  const [page, shownKey] = usePlace();
  const top = members.reduce((a, b) => (b.ancestors.length < a.ancestors.length ? b : a));
  const isBusy = members.some(({ state, busy }) => busy || state !== "idle");
  const age = ago(Date.now() - Math.max(...members.map(({ updatedAt }) => updatedAt)));
  const isShown = page === "sessions" && shownKey === rootKey;
  return (
    <a href={sessionLink(rootKey)} class={isBusy ? "busy" : undefined} aria-current={isShown ? "page" : undefined}>
      <span class="title">{top.label ?? top.title ?? rootKey}</span>
      <small>
        {joined(top.user, top.agentId, isTaskRequester(rootKey) ? "API task" : top.channel, isBusy ? "working" : age)}
      </small>
    </a>
  );
}

function Sessions() {
  const overview = useOverview();
  const { sessions, search } = overview;
  const roots = Map.groupBy(sessions?.data ?? [], (it) => ofUser(it, it.ancestors[0] ?? it.key));
  return (
    <>
      <h2>Sessions</h2>
      <input
        type="search"
        maxLength={200}
        placeholder="Search"
        aria-label="Search sessions"
        onInput={({ currentTarget }) => overview.find(currentTarget.value)}
      />
      <div class="roots">
        {[...roots].map(([key, members]) => (
          <RootLink key={key} rootKey={key} members={members} />
        ))}
        {sessions && roots.size === 0 && <p class="muted">{search ? "Nothing matches." : "No sessions yet."}</p>}
        {sessions?.next && (
          <Button kind="quiet" onClick={() => overview.showMoreSessions()}>
            Show more
          </Button>
        )}
      </div>
    </>
  );
}

function LaneMeter({ held, queued, limit }: LaneLoad) {
  const cells = Math.min(limit, MOST_SLOT_CELLS);
  return (
    <section class="lane" aria-label="Lane">
      <h2>Lane</h2>
      <span>{joined(`${held} of ${limit} slots`, queued > 0 && `${queued} queued`)}</span>
      <div class="slots" aria-hidden="true">
        {Array.from({ length: cells }, (_, at) => (
          <i key={at} class={at < (held / limit) * cells ? "held" : undefined} />
        ))}
      </div>
    </section>
  );
}

function signOut(): void {
  forgetDrafts();
  account.leave();
  go("#/");
}

export function Sidebar({ page, close }: { page?: PageEntry; close(): void }) {
  const { lane, approvals, undelivered = [] } = useOverview();
  const { tenant } = account.identity ?? {};
  const waiting = approvals.length + undelivered.length;
  const isShown = (it: PageEntry) => it === page || (it.group !== undefined && it.group === page?.group);
  return (
    <nav
      class="sidebar"
      aria-label="Console"
      onKeyDown={({ key }) => key === "Escape" && close()}
      onClick={({ target }) => (target as Element).closest("a") && close()}
    >
      <div class="brand">
        <Logo />
        Covey
      </div>
      <div class="pages">
        {PAGES.map(
          (it) =>
            it.icon &&
            may(it.needs) && (
              <a key={it.name} href={linkTo(it.name)} aria-current={isShown(it) ? "page" : undefined}>
                <Icon name={it.icon} />
                {it.group ?? it.title}
                {it.name === "attention" && waiting > 0 && <span class="badge">{waiting}</span>}
              </a>
            ),
        )}
      </div>
      {tenant ? <Sessions /> : <div class="roots" />}
      {lane && <LaneMeter {...lane} />}
      <footer>
        <span>
          {tenant ? (
            <>
              <span class="muted">Tenant </span>
              {tenant}
            </>
          ) : (
            "Operator"
          )}
        </span>
        <IconButton name="theme" label="Switch between light and dark" onClick={switchTheme} />
        <IconButton name="leave" label="Sign out" onClick={signOut} />
      </footer>
    </nav>
  );
}
