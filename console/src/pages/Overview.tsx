// What is wrong, and then how busy the queue manager is.

import { CircleCheck } from "lucide-preact";
import { bytes, count, duration, plural } from "../format";
import { isInternal } from "../state/history";
import { useLive } from "../state/live";
import type { Problem } from "../state/problems";
import { Charts } from "../ui/Charts";
import { Figures, Page, Panel, When } from "../ui/parts";
import { type Column, Table } from "../ui/Table";
import { queueColumns } from "./Queues";

const ROWS = 8;

const PROBLEM: Column<Problem>[] = [
  {
    title: "Problem",
    value: (it) => it.title,
    show: (it) => <span class={`badge ${it.tone}`}>{it.title}</span>,
  },
  {
    title: "Where",
    value: (it) => it.subject,
    show: (it) => (it.link ? <a href={it.link}>{it.subject}</a> : it.subject),
    look: "name",
  },
  { title: "Detail", value: (it) => it.detail, look: "prose" },
];

export function Overview({ problems }: { problems: Problem[] }) {
  const { overview, history, channels, session } = useLive();
  const queues = [...history.queues.values()].filter((queue) => !isInternal(queue.name));
  const busiest = queues
    .filter((it) => it.depth + it.putRate + it.getRate > 0)
    .sort(
      (one, other) =>
        other.putRate + other.getRate - one.putRate - one.getRate || other.depth - one.depth,
    );
  const running = channels.data?.filter((row) => row.status === "RUNNING").length;
  const calm = (
    <span class="calm">
      <CircleCheck /> Nothing needs attention.
    </span>
  );
  return (
    <Page title="Overview" note={`${session.queueManager} · Quaymaster ${session.version}`}>
      <When of={{ data: overview.data }}>
        {({ now, queueManager: manager }) => (
          <>
            <Panel
              title="Needs attention"
              note={problems.length > 0 && plural(problems.length, "problem")}
            >
              <Table
                rows={problems}
                columns={PROBLEM}
                id={(it) => it.title + it.subject + problems.indexOf(it)}
                empty={calm}
                pageRows={ROWS}
              />
            </Panel>
            <Figures
              of={{
                Queues: count(queues.filter((it) => !it.name.startsWith("SYSTEM.")).length),
                Consumers: count(queues.reduce((sum, queue) => sum + queue.inputs, 0)),
                "Channels running": manager && count(running ?? 0),
                "Mean log sync":
                  manager &&
                  (manager.logWrites
                    ? `${(manager.logWriteMicroseconds / manager.logWrites / 1000).toFixed(1)} ms`
                    : ""),
                "Disk free": manager && bytes(manager.dataDisk.bytes - manager.dataDisk.used),
                "Up for": manager && duration(now - manager.started),
              }}
            />
            <Charts samples={history.total} />
            <Panel title="Busiest queues">
              <Table
                rows={busiest.slice(0, ROWS)}
                columns={queueColumns(now)}
                id={(it) => it.name}
                empty="Every queue is empty and idle."
              />
            </Panel>
          </>
        )}
      </When>
    </Page>
  );
}
