// Channels' definitions, joined with their statuses.

import type { Row } from "../api/mqsc";
import { text } from "../format";
import { SELDOM_MS, useLive } from "./live";
import { type Loaded, usePoll } from "./poll";

export interface Channel {
  name: string;
  kind: string;
  address: string;
  /** That of an instance that is not running, if there is one. */
  state: string;
  instances: Row[];
  /** A cluster makes senders that have no definition. */
  isDefined: boolean;
}

/** System channels are left out unless they have a status. */
export function useChannels(): Loaded<Channel[]> {
  const { mqsc, channels: statuses } = useLive();
  const defined = usePoll(() => mqsc.display("channel", "*", ["conname"]), "", SELDOM_MS);
  const error = defined.error ?? statuses.error;
  if (!defined.data || !statuses.data) return { error };
  const channels = new Map<string, Channel>();
  const entry = (row: Row, isDefined: boolean) => {
    const name = text(row.channel);
    const channel = channels.get(name) ?? {
      name,
      kind: text(row.chltype),
      address: text(row.conname),
      state: "INACTIVE",
      instances: [],
      isDefined,
    };
    channels.set(name, channel);
    return channel;
  };
  for (const row of defined.data) if (row.chltype !== "CLNTCONN") entry(row, true);
  for (const row of statuses.data) {
    const channel = entry(row, false);
    if (channel.instances.length === 0 || row.status !== "RUNNING")
      channel.state = text(row.status);
    channel.instances.push(row);
  }
  const data = [...channels.values()].filter(
    (it) => it.instances.length > 0 || !it.name.startsWith("SYSTEM."),
  );
  return { data, error };
}
