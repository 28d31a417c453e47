// The dashboard's entry in the browser.
import { type JSX, render } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Inbox } from "../types.ts";
import { Problem } from "./controls.tsx";
import { CostsPage } from "./costs-page.tsx";
import { InboxPage } from "./inbox-page.tsx";
import { LiveRunPage } from "./live-run-page.tsx";
import { LIVE_MS, useData } from "./requests.ts";
import { RunsPage } from "./runs-page.tsx";

const INBOX_PAGE = 20;
const TABS = { "": "Inbox", runs: "Runs", costs: "Costs" };

function App(): JSX.Element {
  const [tab, id] = useRoute();
  const [limit, setLimit] = useState(INBOX_PAGE);
  const isInbox = tab !== "runs" && tab !== "costs";
  const { data: inbox, problem } = useData<Inbox>(`api/inbox?limit=${limit}`, isInbox ? LIVE_MS : 2 * LIVE_MS);
  const waiting = inbox?.total ?? 0;
  useEffect(() => {
    document.title = waiting > 0 ? `(${waiting}) larch` : "larch";
  }, [waiting]);

  // A new page takes the focus, as it would after a load.
  const main = useRef<HTMLElement>(null);
  const place = useRef(`${tab}/${id}`);
  useEffect(() => {
    if (place.current === `${tab}/${id}`) return;
    place.current = `${tab}/${id}`;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [tab, id]);

  return (
    <>
      <header>
        <nav aria-label="Pages">
          <span class="brand">larch</span>
          {Object.entries(TABS).map(([name, label]) => (
            <a key={name} href={`#/${name}`} aria-current={name === (isInbox ? "" : tab) ? "page" : undefined}>
              {label} {name === "" && waiting > 0 && <span class="count">{waiting}</span>}
            </a>
          ))}
        </nav>
      </header>
      <main ref={main} tabIndex={-1}>
        {isInbox && <h1>Inbox</h1>}
        {isInbox && <Problem problem={problem} />}
        {isInbox && inbox && <InboxPage inbox={inbox} onMore={() => setLimit(limit * 2)} />}
        {tab === "runs" && (id ? <LiveRunPage key={id} id={id} /> : <RunsPage />)}
        {tab === "costs" && <CostsPage />}
      </main>
    </>
  );
}

function useRoute(): [tab: string, id?: string] {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => addEventListener("hashchange", () => setHash(location.hash)), []);
  const [, tab = "", id] = /^#\/(\w*)(?:\/([\w.-]+))?/.exec(hash) ?? [];
  return [tab, id];
}

/** A link within a run's page must leave the run in the address. */
function followAnchor(event: MouseEvent): void {
  const href = (event.target as Element).closest("a")?.getAttribute("href") ?? "";
  const target = /^#\w/.test(href) && document.getElementById(href.slice(1));
  if (!target) return;
  event.preventDefault();
  for (let fold = target.closest("details"); fold; fold = fold.parentElement?.closest("details") ?? null)
    fold.open = true;
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
  target.scrollIntoView();
}

document.addEventListener("click", followAnchor);
document.body.replaceChildren();
render(<App />, document.body);
