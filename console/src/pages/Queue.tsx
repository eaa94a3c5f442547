// One local queue: its numbers, its charts and its messages.

import { quote } from "../api/mqsc";
import { age, count, text } from "../format";
import { Browser } from "../messages/Browser";
import { Put } from "../messages/Put";
import { Delete, Edit } from "../objects/buttons";
import { useLive } from "../state/live";
import { usePoll } from "../state/poll";
import { href } from "../state/route";
import { Charts } from "../ui/Charts";
import { Command } from "../ui/Dialog";
import { Empty, Figures, Page, When } from "../ui/parts";

export function Queue({ name }: { name: string }) {
  const { overview, history, mqsc } = useLive();
  const definition = usePoll(() => mqsc.display("qlocal", name, ["descr"]), name);
  const queue = history.queues.get(name);
  if (!queue || !overview.data) {
    return (
      <Page title={name}>
        <div class="panel">
          <When of={overview}>
            {() => (
              <Empty>
                There is no such local queue. <a href={href("queues")}>See all queues.</a>
              </Empty>
            )}
          </When>
        </div>
      </Page>
    );
  }
  const { now } = overview.data;
  const object = { type: "QUEUE", kind: "QLOCAL", name };
  const actions = (
    <>
      <Edit {...object} />
      <Command
        verb="Clear"
        subject={name}
        mqsc={`CLEAR QLOCAL(${quote(name)})`}
        warning="Every message on it is discarded for good."
      />
      <Delete {...object} />
      <Put queue={name} look="primary" />
    </>
  );
  return (
    <Page title={name} note={text(definition.data?.[0]?.descr)} actions={actions}>
      <Figures
        of={{
          Depth: `${count(queue.depth)} of ${count(queue.maxDepth)}`,
          Oldest: age(now, queue.oldest),
          Producers: count(queue.outputs),
          Consumers: count(queue.inputs),
          Uncommitted: count(queue.uncommitted),
          "Since a put": age(now, queue.lastPut),
          "Since a get": age(now, queue.lastGet),
        }}
      />
      <Charts samples={history.of(name)} />
      <Browser queue={name} />
    </Page>
  );
}

export function DeadLetters() {
  const { overview, history } = useLive();
  const manager = overview.data?.queueManager;
  const name = manager?.deadLetterQueue ?? "";
  const queue = history.queues.get(name);
  const lack = manager ? (
    <>
      The queue manager has no dead-letter queue. Name a local queue in{" "}
      <a href={href("objects", "QMGR")}>its DEADQ</a>.
    </>
  ) : (
    <>
      Open the dead-letter queue from <a href={href("queues")}>Queues</a>.
    </>
  );
  return (
    <Page
      title="Dead letters"
      note={
        queue && (
          <>
            {count(queue.depth)} on <a href={href("queues", name)}>{name}</a>
          </>
        )
      }
    >
      {queue ? (
        <Browser key={name} queue={name} />
      ) : (
        <div class="panel">
          <When of={overview}>{() => <Empty>{lack}</Empty>}</When>
        </div>
      )}
    </Page>
  );
}
