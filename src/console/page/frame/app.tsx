import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { account, type Credential, may } from "../data/account.ts";
import { hasStatus, identify, REFUSED } from "../data/api.ts";
import { Overview, OverviewContext } from "../data/overview.ts";
import { useLoad } from "../data/reads.ts";
import { useOwnStore, useStore } from "../data/store.ts";
import { IconButton } from "../ui/icons.tsx";
import { Button, Empty, Trouble } from "../ui/widgets.tsx";
import { PAGES, type PageEntry } from "./pages.ts";
import { linkTo, type Title, TitleContext, usePlace } from "./places.ts";
import { Sidebar } from "./sidebar.tsx";
import { SignIn } from "./sign-in.tsx";

export function App() {
  const { credential, identity } = useStore(account);
  if (!credential) return <SignIn />;
  return identity ? <Frame key={identity.tenant ?? ""} /> : <Returning credential={credential} />;
}

/** Asks what a stored key may do. */
function Returning({ credential }: { credential: Credential }) {
  const reading = useLoad("identity", async () => {
    const identity = await identify(credential).catch((error) => {
      if (hasStatus(error, 401)) account.leave(REFUSED);
      throw error;
    });
    account.enter({ ...credential, tenant: credential.tenant && identity.tenant }, identity);
  });
  return (
    <main class="sign-in">
      <Trouble {...reading} />
      {reading.failure && <Button onClick={() => account.leave()}>Sign out</Button>}
    </main>
  );
}

/** The pages that share the current one's line in the sidebar. */
function Siblings({ page }: { page: PageEntry }) {
  const siblings = PAGES.filter(({ group, needs }) => group && group === page.group && may(needs));
  if (siblings.length === 0) return null;
  return (
    <nav class="siblings" aria-label={page.group}>
      {siblings.map(({ name, title }) => (
        <a key={name} href={linkTo(name)} aria-current={name === page.name ? "page" : undefined}>
          {title}
        </a>
      ))}
    </nav>
  );
}

function Content({ page, place }: { page?: PageEntry; place: string[] }) {
  if (!page)
    return (
      <Empty icon="alert" title="There is no such page">
        <a href="#/">Go to the start</a>
      </Empty>
    );
  if (may(page.needs)) return <page.View key={place.slice(0, 2).join("/")} place={place.slice(1)} />;
  if (account.isOperator)
    return (
      <Empty icon="tenants" title="This page is a tenant's">
        <a href="#/tenants">Open a tenant first</a>
      </Empty>
    );
  const needed = page.needs === "operator" ? "the operator's key" : `a key with the scope ${page.needs}`;
  return (
    <Empty icon="alert" title="This key may not see that">
      It needs {needed}.
    </Empty>
  );
}

function Frame() {
  const overview = useOwnStore((signal) => new Overview(signal));
  const place = usePlace();
  const page = place[0]
    ? PAGES.find(({ name }) => name === place[0])
    : PAGES.find(({ needs, icon }) => icon && may(needs));
  const [given, setTitle] = useState<Title | undefined>(undefined);
  const [title, detail] = given ?? [page?.title ?? "Not found"];
  useLayoutEffect(() => {
    document.title = `${title} · Covey`;
  }, [title]);

  // In a narrow window the sidebar is a drawer.
  const [isMenuOpen, setMenuOpen] = useState<boolean | undefined>(undefined);
  const main = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    if (isMenuOpen === undefined) return;
    document.querySelector<HTMLElement>(isMenuOpen ? ".sidebar a" : "main > header button")?.focus();
  }, [isMenuOpen]);
  const closeMenu = () => isMenuOpen && setMenuOpen(false);

  return (
    <OverviewContext.Provider value={overview}>
      <div class={isMenuOpen ? "frame menu-open" : "frame"}>
        <Button kind="skip" onClick={() => main.current?.focus()}>
          Skip to the content
        </Button>
        <Sidebar page={page} close={closeMenu} />
        <div class="shade" aria-hidden="true" onClick={closeMenu} />
        <main ref={main} tabIndex={-1} inert={isMenuOpen}>
          <header>
            <IconButton name="menu" label="Menu" onClick={() => setMenuOpen(true)} />
            <h1>{title}</h1>
            <span class="muted">{detail}</span>
          </header>
          {page && <Siblings page={page} />}
          <Trouble failure={overview.failure} />
          <div class="content">
            <TitleContext.Provider value={setTitle}>
              <Content page={page} place={place} />
            </TitleContext.Provider>
          </div>
        </main>
      </div>
    </OverviewContext.Provider>
  );
}
