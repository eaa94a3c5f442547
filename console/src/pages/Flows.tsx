// The flows, transfers and endpoints of each runner that publishes its status here.

import { API, post } from "../api/http";
import type { Report, Runner } from "../api/types";
import { capital, text } from "../format";
import { useLive } from "../state/live";
import { FormDialog, Opener } from "../ui/Dialog";
import { Page, Panel, State, When } from "../ui/parts";
import { type Column, Table } from "../ui/Table";

const EXAMPLE = `[runner]
control = { endpoint = "NAME", queue = "FLOWS.COMMANDS", status_topic = "flows/status/node1" }`;

interface Item extends Report {
  name: string;
  kind: string;
}

export function Flows() {
  const { runners, topic, chooseTopic } = useLive();
  const chooser = (
    <label class="check">
      Status topics
      <input
        key={topic}
        defaultValue={topic}
        spellcheck={false}
        onChange={(event) => chooseTopic(event.currentTarget.value.trim())}
      />
    </label>
  );
  const none = (
    <div class="panel empty">
      <p>
        No runner publishes its status on {topic}. To see one here, add this to its file and restart
        it:
      </p>
      <pre>{EXAMPLE}</pre>
    </div>
  );
  return (
    <Page title="Flows and transfers" actions={chooser}>
      <When of={runners}>
        {(found) =>
          found.length === 0
            ? none
            : found.map((runner) => <RunnerPanel key={runner.topic} runner={runner} />)
        }
      </When>
    </Page>
  );
}

function RunnerPanel({ runner }: { runner: Runner }) {
  const { mayChange } = useLive();
  const items = (reports: Runner["jobs"]): Item[] =>
    Object.entries(reports).map(([name, it]) => ({
      ...it,
      name,
      kind: text(it?.kind ?? "endpoint"),
      state: text(it?.state),
    }));
  const counted = (title: string, ...keys: string[]): Column<Item> => ({
    title,
    look: "number",
    value: (item) =>
      keys.map((key) => item.counts?.[key]).find((it) => typeof it === "number") ?? "",
  });
  const queue = runner.command_queue;
  const columns: Column<Item>[] = [
    { title: "Name", value: (it) => it.name, look: "name" },
    { title: "Kind", value: (it) => capital(it.kind) },
    { title: "State", value: (it) => it.state, show: (it) => <State is={it.state} /> },
    counted("Done", "messages", "files"),
    counted("Failures", "failures"),
    { title: "Detail", value: (it) => text(it.reason || it.summary), look: "prose" },
    {
      title: "Actions",
      show: (it) => mayChange && queue && <Switches queue={text(queue)} item={it} />,
    },
  ];
  return (
    <Panel
      title={text(runner.topic)}
      note={`${text(runner.file)}${queue ? "" : " · it takes no commands by queue"}`}
    >
      <Table
        rows={[...items(runner.jobs), ...items(runner.endpoints)]}
        columns={columns}
        id={(it) => it.kind + it.name}
        empty="Its file defines nothing."
      />
    </Panel>
  );
}

function Switches({ queue, item }: { queue: string; item: Item }) {
  const name = item.kind === "endpoint" ? `endpoints.${item.name}` : item.name;
  const button = (command: "start" | "stop") => {
    const [verb, order] = [capital(command), { command, names: [name] }];
    const act = async () => {
      await post(`${API}/runners/${encodeURIComponent(queue)}`, order);
      return `The runner has been asked to ${command} ${item.name}.`;
    };
    const confirm = (close: () => void) => (
      <FormDialog title={`${verb} ${item.name}`} verb={verb} act={act} close={close}>
        <p>
          This command is put on {queue}.{command === "stop" && " Work in hand is finished first."}
        </p>
        <pre class="body">{JSON.stringify(order)}</pre>
      </FormDialog>
    );
    return (
      <Opener look="quiet" label={`${verb} ${item.name}`} opens={confirm}>
        {verb}
      </Opener>
    );
  };
  // The runner hears its commands through an endpoint, and with that stopped could hear no start.
  const mayStop = item.enabled && item.kind !== "endpoint";
  return (
    <>
      {(!item.enabled || ["failed", "down"].includes(item.state)) && button("start")}
      {mayStop && button("stop")}
    </>
  );
}
