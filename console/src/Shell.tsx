// The frame around every page: navigation, keys and notices.

import {
  ArrowLeftRight,
  Boxes,
  Gauge,
  Layers,
  LogOut,
  MailWarning,
  Plug,
  ShieldX,
  SquareTerminal,
  SunMoon,
  Waypoints,
  Workflow,
} from "lucide-preact";
import { useEffect, useErrorBoundary, useMemo, useRef } from "preact/hooks";
import { LOGGED_OUT, REST, request } from "./api/http";
import type { Session } from "./api/types";
import { count } from "./format";
import { TYPES } from "./objects/labels";
import { Channels } from "./pages/Channels";
import { Connections } from "./pages/Connections";
import { Flows } from "./pages/Flows";
import { Network } from "./pages/Network";
import { Objects } from "./pages/Objects";
import { Overview } from "./pages/Overview";
import { DeadLetters, Queue } from "./pages/Queue";
import { Queues } from "./pages/Queues";
import { Refusals } from "./pages/Refusals";
import { Terminal } from "./pages/Terminal";
import { LiveContext, useLiveState } from "./state/live";
import { findProblems, type Problem } from "./state/problems";
import { href, useRoute } from "./state/route";
import { Button, Failure } from "./ui/parts";
import { switchTheme } from "./ui/theme";

const NOTICE_MS = 6000;

/** `key` follows `g` to go there. */
const PAGES = [
  { path: "", title: "Overview", key: "o", Icon: Gauge },
  { path: "queues", title: "Queues", key: "q", Icon: Layers },
  { path: "dead-letters", title: "Dead letters", key: "d", Icon: MailWarning },
  { path: "channels", title: "Channels", key: "c", Icon: ArrowLeftRight },
  { path: "map", title: "Map", key: "m", Icon: Waypoints },
  { path: "connections", title: "Connections", key: "n", Icon: Plug },
  { path: "refusals", title: "Refusals", key: "r", Icon: ShieldX },
  { path: "flows", title: "Flows", key: "f", Icon: Workflow },
  { path: "objects", title: "Objects", key: "b", Icon: Boxes },
  { path: "mqsc", title: "MQSC", key: "t", Icon: SquareTerminal },
];

export function Shell({ session }: { session: Session }) {
  const [page = "", name = ""] = useRoute();
  const live = useLiveState(session, page);
  const { overview, channels, runners, refusals, notice, notify } = live;
  const problems = useMemo(
    () =>
      overview.data
        ? findProblems(overview.data, channels.data ?? [], runners.data ?? [], refusals.data ?? [])
        : [],
    [overview.data, channels.data, runners.data, refusals.data],
  );
  const main = useRef<HTMLElement>(null);
  const place = name || (PAGES.find((it) => it.path === page)?.title ?? "Overview");
  const alarm = overview.error ? "(!) " : problems.length > 0 ? `(${problems.length}) ` : "";
  useEffect(() => {
    document.title = `${alarm}${place} · ${session.queueManager}`;
  }, [alarm, place, session]);
  useEffect(() => {
    if (place)
      (main.current?.querySelector<HTMLElement>("[data-first]") ?? main.current)?.focus({
        preventScroll: true,
      });
  }, [place]);
  useEffect(() => {
    const timer = notice && setTimeout(() => notify(undefined), NOTICE_MS);
    return () => clearTimeout(timer);
  }, [notice, notify]);
  useEffect(listenForKeys, []);
  const logOut = () =>
    request(`${REST}/login`, { method: "DELETE" }).then(
      () => dispatchEvent(new Event(LOGGED_OUT)),
      (error) => notify({ text: error.message }),
    );
  return (
    <LiveContext.Provider value={live}>
      <aside>
        <div class="brand">
          <img src="icon.svg" alt="" />
          <div>
            <b>{session.queueManager}</b>
            <span class={`pulse ${overview.error ? "bad" : "good"}`}>
              {overview.error ? "No answer" : "Live"}
            </span>
          </div>
        </div>
        <nav aria-label="Pages">
          {PAGES.map(({ path, title, key, Icon }) => (
            <a key={path} href={href(path)} aria-current={path === page ? "page" : undefined}>
              <Icon />
              {title}
              {!path && problems[0] && (
                <span class={`badge ${problems[0].tone}`}>{count(problems.length)}</span>
              )}
              <kbd>g {key}</kbd>
            </a>
          ))}
        </nav>
        <footer>
          <span>
            {session.user}
            {!live.mayChange && <span class="note"> · read-only</span>}
          </span>
          <Button look="quiet" label="Switch between light and dark" onClick={switchTheme}>
            <SunMoon />
          </Button>
          <Button look="quiet" label="Log out" onClick={logOut}>
            <LogOut />
          </Button>
        </footer>
      </aside>
      <main ref={main} tabIndex={-1}>
        <Failure
          error={
            overview.error &&
            new Error(`${overview.error.message} What is shown may be out of date.`)
          }
        />
        <Content key={`${page}/${name}`} page={page} name={name} problems={problems} />
        <Terminal isShown={page === "mqsc"} />
      </main>
      <div class="notice" role="status">
        {notice?.text}
      </div>
    </LiveContext.Provider>
  );
}

function Content({ page, name, problems }: { page: string; name: string; problems: Problem[] }) {
  const [error] = useErrorBoundary((fault) => console.error(fault));
  if (error) return <Failure error={error} />;
  switch (page) {
    case "queues":
      return name ? <Queue name={name} /> : <Queues />;
    case "dead-letters":
      return <DeadLetters />;
    case "channels":
      return <Channels />;
    case "map":
      return <Network />;
    case "connections":
      return <Connections />;
    case "refusals":
      return <Refusals />;
    case "flows":
      return <Flows />;
    case "objects":
      return <Objects type={Object.hasOwn(TYPES, name) ? name : "QUEUE"} />;
    case "mqsc":
      return null;
    default:
      return <Overview problems={problems} />;
  }
}

function listenForKeys() {
  let previous = "";
  const listener = (event: KeyboardEvent) => {
    const isTyping = (event.target as Element).closest(
      "input:not([type=checkbox]), textarea, select, dialog",
    );
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    const page = previous === "g" && PAGES.find((it) => it.key === event.key);
    previous = event.key;
    if (page) location.hash = href(page.path);
    else if (event.key === "/") document.querySelector<HTMLElement>("input[type=search]")?.focus();
    else return;
    event.preventDefault();
  };
  addEventListener("keydown", listener);
  return () => removeEventListener("keydown", listener);
}
