// Rates and their recent past, worked out from successive overviews.

import type { Overview, Queue } from "../api/types";

const KEPT_MS = 15 * 60_000;
const WATCHED_MAX = 20;

export interface Sample {
  time: number;
  depth: number;
  /** For each second. The first sample has none. */
  puts: number | null;
  gets: number | null;
}

export interface LiveQueue extends Queue {
  putRate: number;
  getRate: number;
}

/** Whether a queue is the queue manager's own, and holds no application's messages. */
export const isInternal = (name: string) =>
  /^SYSTEM\.(?!CLUSTER\.TRANSMIT\.|MANAGED\.DURABLE\.|DEAD\.LETTER\.)/.test(name);

export class History {
  total: Sample[] = [];
  queues = new Map<string, LiveQueue>();
  private watched = new Map<string, Sample[]>();
  private last?: Overview;

  add(overview: Overview) {
    const { last, queues: before } = this;
    const { now: time, queueManager: manager } = overview;
    if (last && time === last.now) return;
    // A counter that has fallen was reset.
    const pace = (now: number, then = now) =>
      last ? Math.max(0, ((now - then) * 1000) / (time - last.now)) : 0;
    const total = { time, depth: 0, puts: 0, gets: 0 };
    this.queues = new Map();
    for (const queue of overview.queues) {
      const earlier = before.get(queue.name);
      const [putRate, getRate] = [pace(queue.puts, earlier?.puts), pace(queue.gets, earlier?.gets)];
      this.queues.set(queue.name, { ...queue, putRate, getRate });
      if (isInternal(queue.name)) continue;
      total.depth += queue.depth;
      total.puts += putRate;
      total.gets += getRate;
    }
    if (manager) {
      total.puts = pace(manager.puts, last?.queueManager?.puts);
      total.gets = pace(manager.gets, last?.queueManager?.gets);
    }
    this.total = append(this.total, last ? total : { ...total, puts: null, gets: null });
    this.last = overview;
    for (const [name, samples] of this.watched) this.watched.set(name, this.sampled(name, samples));
  }

  /** A queue's past, which is kept from the first time that it is asked for. */
  of(name: string): Sample[] {
    const samples = this.watched.get(name) ?? this.sampled(name, []);
    this.watched.delete(name);
    this.watched.set(name, samples);
    const [oldest] = this.watched.keys();
    if (oldest && this.watched.size > WATCHED_MAX) this.watched.delete(oldest);
    return samples;
  }

  private sampled(name: string, samples: Sample[]): Sample[] {
    const queue = this.queues.get(name);
    if (!queue || !this.last) return samples;
    const { depth, putRate: puts, getRate: gets } = queue;
    return append(samples, { time: this.last.now, depth, puts, gets });
  }
}

function append(samples: Sample[], sample: Sample): Sample[] {
  const isKept = ({ time }: Sample) => time > sample.time - KEPT_MS && time < sample.time;
  return [...samples.filter(isKept), sample];
}
