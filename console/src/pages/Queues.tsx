// Every local queue, live.

import { useState } from "preact/hooks";
import { age, rate } from "../format";
import { Create } from "../objects/buttons";
import type { LiveQueue } from "../state/history";
import { useLive } from "../state/live";
import { fullness } from "../state/problems";
import { href } from "../state/route";
import { Check, Gauge, Page, When } from "../ui/parts";
import { type Column, Table } from "../ui/Table";

export const queueColumns = (now: number): Column<LiveQueue>[] => [
  {
    title: "Queue",
    value: (it) => it.name,
    show: (it) => <a href={href("queues", it.name)}>{it.name}</a>,
    look: "name",
  },
  { title: "Depth", value: (it) => it.depth, look: "number" },
  { title: "Full", value: fullness, show: (it) => <Gauge share={fullness(it)} />, look: "number" },
  {
    title: "Oldest",
    value: (it) => now - (it.oldest ?? now),
    show: (it) => age(now, it.oldest),
    look: "number",
  },
  { title: "Puts/s", value: (it) => it.putRate, show: (it) => rate(it.putRate), look: "number" },
  { title: "Gets/s", value: (it) => it.getRate, show: (it) => rate(it.getRate), look: "number" },
  { title: "Producers", value: (it) => it.outputs, look: "number" },
  { title: "Consumers", value: (it) => it.inputs, look: "number" },
  { title: "Uncommitted", value: (it) => it.uncommitted, look: "number" },
];

export function Queues() {
  const { overview, history } = useLive();
  const [withSystem, setWithSystem] = useState(false);
  const [withoutEmpty, setWithoutEmpty] = useState(false);
  const queues = [...history.queues.values()].filter(
    (queue) =>
      (withSystem || !queue.name.startsWith("SYSTEM.")) && (!withoutEmpty || queue.depth > 0),
  );
  const tools = (
    <>
      <Check label="Only with messages" on={withoutEmpty} set={setWithoutEmpty} />
      <Check label="System queues" on={withSystem} set={setWithSystem} />
    </>
  );
  const note = (
    <>
      Alias, remote and model queues are under <a href={href("objects")}>Objects</a>.
    </>
  );
  return (
    <Page title="Queues" note={note} actions={<Create type="QUEUE" />}>
      <div class="panel">
        <When of={{ data: overview.data }}>
          {({ now }) => (
            <Table
              rows={queues}
              columns={queueColumns(now)}
              id={(it) => it.name}
              tools={tools}
              empty="There are no such queues."
            />
          )}
        </When>
      </div>
    </Page>
  );
}
