// What is wrong, and where to go about it.

import type { Row } from "../api/mqsc";
import type { Overview, Queue, Refusal, Runner } from "../api/types";
import { age, count, plural, text } from "../format";
import { isInternal } from "./history";
import { href } from "./route";

export const FILLING = 0.8;
export const FULL = 0.95;
const DISK_FILLING = 0.9;
/** A consumer that connects for each message has the queue open only now and then. */
const CONSUMER_AWAY_MS = 60_000;
const CONSUMER_STUCK_MS = 300_000;
const REFUSAL_RECENT_MS = 600_000;

export interface Problem {
  tone: "bad" | "warn";
  title: string;
  subject: string;
  detail: string;
  link?: string;
}

export const fullness = (queue: Queue) => queue.depth / Math.max(1, queue.maxDepth);

/** The worst come first. */
export function findProblems(
  overview: Overview,
  channels: Row[],
  runners: Runner[],
  refusals: Refusal[],
): Problem[] {
  const all = [
    ...ofQueueManager(overview),
    ...channels.flatMap((row) => ofChannel(row, refusals)),
    ...runners.flatMap(ofRunner),
    ...overview.queues
      .filter((queue) => queue.depth > 0)
      .sort((one, other) => fullness(other) - fullness(one))
      .flatMap((queue) => ofQueue(queue, overview)),
    ...ofRefusals(
      refusals.filter(
        (it) => overview.now - it.last < REFUSAL_RECENT_MS && !it.who.startsWith("channel '"),
      ),
    ),
  ];
  return [...all.filter((it) => it.tone === "bad"), ...all.filter((it) => it.tone === "warn")];
}

function ofQueue(queue: Queue, { now, queueManager }: Overview): Problem[] {
  const found = (tone: Problem["tone"], title: string, detail: string) => [
    { tone, title, detail, subject: queue.name, link: href("queues", queue.name) },
  ];
  const waiting = `${plural(queue.depth, "message")}${queue.oldest ? `, the oldest for ${age(now, queue.oldest)}` : ""}`;
  const share = fullness(queue);
  if (queue.name === queueManager?.deadLetterQueue) {
    return found(share >= FILLING ? "bad" : "warn", "Dead letters", waiting);
  }
  if (share >= FILLING) {
    const detail = `${count(queue.depth)} of ${count(queue.maxDepth)} messages${queue.inputs ? "" : ", and no consumer"}`;
    return found(
      share >= FULL ? "bad" : "warn",
      share >= 1 ? "Queue full" : "Queue filling",
      detail,
    );
  }
  const sinceGet = now - (queue.lastGet ?? 0);
  if (isInternal(queue.name)) return [];
  if (queue.inputs === 0 && sinceGet > CONSUMER_AWAY_MS) {
    return found("warn", queue.transmission ? "Not being sent" : "No consumer", waiting);
  }
  const isStuck = Math.min(sinceGet, now - (queue.oldest ?? now)) > CONSUMER_STUCK_MS;
  return isStuck ? found("warn", "Not moving", waiting) : [];
}

function ofChannel(row: Row, refusals: Refusal[]): Problem[] {
  const place = { subject: text(row.channel), link: href("channels") };
  const cause = latestOf(refusals.filter((it) => it.who === `channel '${place.subject}'`))?.cause;
  const detail = cause ?? `Its partner is at ${text(row.conname)}`;
  if (row.status === "RETRYING")
    return [{ tone: "bad", title: "Channel retrying", detail, ...place }];
  if (row.status !== "STOPPED") return [];
  return row.indoubt === "YES"
    ? [
        {
          tone: "bad",
          title: "Channel in doubt",
          detail: "It stopped with a batch unsettled",
          ...place,
        },
      ]
    : [
        {
          tone: "warn",
          title: "Channel stopped",
          detail: "It stays so until it is started",
          ...place,
        },
      ];
}

function ofRunner(runner: Runner): Problem[] {
  const troubled = Object.entries(runner.jobs).filter(([, job]) =>
    ["failed", "waiting"].includes(job?.state),
  );
  return troubled.map(([subject, job]) => ({
    tone: job.state === "failed" ? "bad" : "warn",
    title: `${job.kind === "transfer" ? "Transfer" : "Flow"} ${job.state}`,
    subject,
    detail: text(job.reason),
    link: href("flows"),
  }));
}

function latestOf(refusals: Refusal[]): Refusal | undefined {
  return refusals.toSorted((one, other) => other.last - one.last)[0];
}

function ofRefusals(recent: Refusal[]): Problem[] {
  const latest = latestOf(recent);
  if (!latest) return [];
  const subject = plural(recent.length, "refusal");
  return [
    {
      tone: "warn",
      title: "Refused lately",
      subject,
      detail: latest.cause,
      link: href("refusals"),
    },
  ];
}

function* ofQueueManager({ queueManager: manager }: Overview): Generator<Problem> {
  if (!manager) return;
  if (manager.quiescing) {
    yield {
      tone: "bad",
      title: "Ending",
      subject: "Queue manager",
      detail: "It waits for applications to disconnect",
    };
  }
  for (const [subject, disk] of [
    ["Data", manager.dataDisk],
    ["Log", manager.logDisk],
  ] as const) {
    const share = disk.used / disk.bytes;
    if (share >= DISK_FILLING) {
      yield {
        tone: share >= FULL ? "bad" : "warn",
        title: "Disk filling",
        subject,
        detail: `${count(share * 100)}% is used`,
      };
    }
  }
  for (const { usedBy, text: detail } of manager.certificateWarnings) {
    yield { tone: "warn", title: "Certificate expiry", subject: `Key store for ${usedBy}`, detail };
  }
  for (const replica of manager.replicas.filter((it) => !it.inSync)) {
    const title = replica.connected ? "Replica behind" : "Replica out of touch";
    yield { tone: "bad", title, subject: replica.name, detail: replica.address, link: href("map") };
  }
}
