// Each channel with its state, and the means to start and stop it.

import { quote, type Row } from "../api/mqsc";
import { text } from "../format";
import { Create, Edit } from "../objects/buttons";
import { kindLabel } from "../objects/labels";
import { type Channel, useChannels } from "../state/channels";
import { Command } from "../ui/Dialog";
import { Page, State, When } from "../ui/parts";
import { type Column, Table } from "../ui/Table";

const sum = (rows: Row[], key: string) =>
  rows.reduce((total, row) => total + (Number(row[key]) || 0), 0);

function controls({ name, kind, state, isDefined }: Channel) {
  // The other kinds are started from their far end, unless they have been stopped.
  const canStart = /SDR|^SVR$|RQSTR/.test(kind) ? state !== "RUNNING" : state === "STOPPED";
  const subject = { look: "quiet", subject: name } as const;
  return (
    <>
      {canStart && <Command {...subject} verb="Start" mqsc={`START CHANNEL(${quote(name)})`} />}
      {state !== "STOPPED" && (
        <Command
          {...subject}
          verb="Stop"
          mqsc={`STOP CHANNEL(${quote(name)})`}
          warning="It carries nothing until it is started again."
        />
      )}
      {isDefined && <Edit look="quiet" type="CHANNEL" kind={kind} name={name} />}
    </>
  );
}

const COLUMNS: Column<Channel>[] = [
  { title: "Channel", value: (it) => it.name, look: "name" },
  { title: "Kind", value: (it) => kindLabel(it.kind) },
  {
    title: "State",
    value: (it) => it.state,
    show: (it) => (
      <>
        <State is={it.state} />{" "}
        {it.instances.some((row) => row.indoubt === "YES") && <State is="in doubt" />}
      </>
    ),
  },
  {
    title: "Partner",
    value: (it) => text([...new Set(it.instances.map((row) => row.rqmname).filter(Boolean))]),
  },
  { title: "Address", value: (it) => it.address },
  {
    title: "Running",
    value: (it) => it.instances.filter((row) => row.status === "RUNNING").length,
    look: "number",
  },
  { title: "Messages", value: (it) => sum(it.instances, "msgs"), look: "number" },
  { title: "Waiting", value: (it) => sum(it.instances, "xqmsgsa"), look: "number" },
  { title: "Actions", show: controls },
];

export function Channels() {
  return (
    <Page title="Channels" actions={<Create type="CHANNEL" />}>
      <div class="panel">
        <When of={useChannels()}>
          {(channels) => (
            <Table
              rows={channels}
              columns={COLUMNS}
              id={(it) => it.name}
              tools={null}
              empty="No channel is defined."
            />
          )}
        </When>
      </div>
    </Page>
  );
}
