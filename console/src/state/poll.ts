// Data that is loaded once, or again and again.

import { useCallback, useEffect, useState } from "preact/hooks";
import { Refused } from "../api/http";

const CHANGED = "changed";
/** A slow answer is asked for less often, so that a console takes little of a large server. */
const REST_PER_WORK = 8;
const REST_MS_MAX = 30_000;

export interface Loaded<T> {
  data?: T;
  error?: Error;
}

/** Has everything on the page loaded again at once. */
export const reload = () => dispatchEvent(new Event(CHANGED));

/** Loads when `key` changes, after `reload`, and every `intervalMs` if that is given. */
export function usePoll<T>(load: () => Promise<T>, key: string, intervalMs?: number): Loaded<T> {
  const [state, setState] = useState<Loaded<T> & { key: string }>({ key });
  const loadForKey = useCallback(load, [key]);
  useEffect(() => {
    let [timer, turn] = [0, 0];
    const run = async () => {
      clearTimeout(timer);
      const [own, began] = [++turn, performance.now()];
      const next: Loaded<T> = await loadForKey().then(
        (data) => ({ data, error: undefined }),
        (error) => ({ error }),
      );
      if (own !== turn) return;
      setState((last) => ({ ...(last.key === key ? last : {}), ...next, key }));
      // Each refusal is logged, so asking again would fill the log.
      const isForbidden = next.error instanceof Refused && next.error.status === 403;
      if (!intervalMs || isForbidden) return;
      const rest = Math.min(REST_MS_MAX, REST_PER_WORK * (performance.now() - began));
      timer = window.setTimeout(run, Math.max(intervalMs, rest));
    };
    run();
    addEventListener(CHANGED, run);
    return () => {
      turn++;
      clearTimeout(timer);
      removeEventListener(CHANGED, run);
    };
  }, [loadForKey, key, intervalMs]);
  return state.key === key ? state : {};
}
