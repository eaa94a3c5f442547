// Who is at the other end of each channel.

import type { Row } from "../api/mqsc";
import { plural, text } from "../format";
import type { Channel } from "../state/channels";
import { toneOf } from "../ui/parts";

export interface Link {
  channel: string;
  state: string;
  isOutbound: boolean;
}

export interface Neighbour {
  name: string;
  note: string;
  links: Link[];
}

export function applications(channels: Channel[]): Neighbour[] {
  const served = channels.filter((channel) => ["SVRCONN", "AMQP"].includes(channel.kind));
  const neighbours = served.map(({ name, state, instances }) => {
    const running = instances.filter((row) => row.status === "RUNNING");
    return {
      name: running.length > 0 ? plural(running.length, "client") : "No clients",
      note: text([...new Set(running.map((row) => row.rappltag).filter(Boolean))]),
      links: [{ channel: name, state, isOutbound: false }],
    };
  });
  return troubledFirst(neighbours);
}

/** Other queue managers. One whose name is not yet known goes by its address. */
export function partners(own: string, channels: Channel[], members: Row[]): Neighbour[] {
  const found = new Map<string, Neighbour>();
  const add = (name: string, note: string, link: Link) => {
    const partner = found.get(name) ?? { name, note, links: [] };
    found.set(name, partner);
    const isKnown = partner.links.some(
      (it) => it.channel === link.channel && it.isOutbound === link.isOutbound,
    );
    if (!isKnown) partner.links.push(link);
  };
  const others = members.filter((member) => member.clusqmgr !== own);
  for (const member of others) {
    const name = text(member.clusqmgr);
    const clusters = new Set(others.filter((it) => it.clusqmgr === name).map((it) => it.cluster));
    const note = `Cluster ${text([...clusters])}${member.qmtype === "REPOS" ? " · full repository" : ""}`;
    const link = {
      channel: text(member.channel),
      state: text(member.status) || "INACTIVE",
      isOutbound: true,
    };
    add(name.startsWith("SYSTEM.TEMPQMGR") ? text(member.conname) : name, note, link);
  }
  for (const { name: channel, kind, address, state, instances } of channels) {
    if (!["SDR", "SVR", "RCVR", "RQSTR", "CLUSRCVR"].includes(kind)) continue;
    const isOutbound = kind === "SDR" || kind === "SVR";
    for (const row of instances) {
      const place = text(row.conname);
      add(text(row.rqmname) || place || "No partner yet", row.rqmname ? place : "", {
        channel,
        state: text(row.status),
        isOutbound,
      });
    }
    if (instances.length === 0 && kind !== "CLUSRCVR")
      add(address || "No partner yet", "", { channel, state, isOutbound });
  }
  return troubledFirst([...found.values()]);
}

function troubledFirst(neighbours: Neighbour[]): Neighbour[] {
  const rank = ({ links }: Neighbour) =>
    Math.min(...links.map((link) => ["bad", "warn", "good", "plain"].indexOf(toneOf(link.state))));
  return neighbours.toSorted((one, other) => rank(one) - rank(other));
}
