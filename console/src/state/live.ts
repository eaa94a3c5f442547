// What every page shares: the session, and the state of the queue manager as last seen.

import { createContext } from "preact";
import { useContext, useMemo, useState } from "preact/hooks";
import { get } from "../api/http";
import { Mqsc } from "../api/mqsc";
import type { Overview, Refusal, Runner, Session } from "../api/types";
import { History } from "./history";
import { usePoll } from "./poll";

export const OFTEN_MS = 2000;
export const SELDOM_MS = 10_000;
export const STATUS_TOPICS = "flows/status/#";

export function useLiveState(session: Session, page: string) {
  const [history] = useState(() => new History());
  const mqsc = useMemo(() => new Mqsc(session.queueManager), [session]);
  const [topic, setTopic] = useState(localStorage.getItem("topic") || STATUS_TOPICS);
  const [notice, notify] = useState<{ text: string }>();
  const has = (role: string) => session.roles.includes(role);
  const oversees = has("MQWebAdmin") || has("MQWebAdminRO");
  // One who does not oversee may be refused, so nothing is asked unless the page needs it.
  const useShared = <T>(load: () => Promise<T[]>, pages: string[], key = "") => {
    const isShown = pages.includes(page);
    const isAsked = oversees || isShown;
    return usePoll(
      async () => (isAsked ? load() : []),
      `${isAsked} ${key}`,
      isShown ? OFTEN_MS : SELDOM_MS,
    );
  };
  const sample = async () => {
    const overview = await get<Overview>("overview");
    history.add(overview);
    return overview;
  };
  return {
    session,
    mqsc,
    history,
    mayChange: has("MQWebAdmin") || has("MQWebUser"),
    overview: usePoll(sample, "", OFTEN_MS),

    channels: useShared(() => mqsc.display("chstatus", "*"), ["channels", "map"]),
    refusals: useShared(() => get<Refusal[]>("refusals"), ["refusals"]),
    runners: useShared(() => get<Runner[]>("runners", { topic }), ["flows"], topic),
    topic,
    chooseTopic(chosen: string) {
      localStorage.setItem("topic", chosen);
      setTopic(chosen || STATUS_TOPICS);
    },
    notice,
    notify,
  };
}

export type Live = ReturnType<typeof useLiveState>;

export const LiveContext = createContext<Live | undefined>(undefined);

export function useLive(): Live {
  const live = useContext(LiveContext);
  if (!live) throw new Error("a page is outside the shell");
  return live;
}
