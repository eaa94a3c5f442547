// Who is connected, and what they have not yet committed.

import { useState } from "preact/hooks";
import type { Row } from "../api/mqsc";
import { duration, text } from "../format";
import { OFTEN_MS, useLive } from "../state/live";
import { usePoll } from "../state/poll";
import { Command } from "../ui/Dialog";
import { Check, Page, Panel, State, When } from "../ui/parts";
import { type Column, keyword, Table } from "../ui/Table";

const WANTED = [
  "appltag",
  "appltype",
  "userid",
  "channel",
  "conname",
  "uowstate",
  "urtype",
  "uowage",
  "uowmsgs",
  "objname",
  "topicstr",
];

const id = (row: Row) => text(row.conn);
const opened = (row: Row) =>
  text([
    ...new Set(
      ((row.objects ?? []) as Row[]).map((it) => it.objname || it.topicstr).filter(Boolean),
    ),
  ]);

const WHO = [keyword("Application", "appltag"), keyword("User", "userid")];
const END: Column<Row> = {
  title: "Actions",
  show: (row) =>
    row.appltype !== "SYSTEM" && (
      <Command
        look="quiet"
        verb="Disconnect"
        subject={text(row.appltag)}
        mqsc={`STOP CONN(${id(row)})`}
        warning="Its uncommitted work is backed out, and it does not reconnect by itself."
      />
    ),
};
const CONNECTION: Column<Row>[] = [
  ...WHO,
  keyword("Channel", "channel", "name"),
  keyword("Address", "conname"),
  { title: "Has open", value: opened, look: "prose" },
  END,
];
const TRANSACTION: Column<Row>[] = [
  ...WHO,
  keyword("Coordinator", "urtype"),
  keyword("Messages", "uowmsgs", "number"),
  {
    ...keyword("Open for", "uowage", "number"),
    show: (row) => duration(Number(row.uowage ?? 0) * 1000),
  },
  { title: "Has open", value: opened, look: "prose" },
  END,
];

function resolutions(row: Row) {
  const command = (verb: string, action: string, warning: string) => (
    <Command
      look="quiet"
      verb={verb}
      subject={`transaction ${text(row.trannum)}`}
      warning={warning}
      mqsc={`RESOLVE INDOUBT(${text(row.trannum)}) ACTION(${action})`}
    />
  );
  const risk =
    "Its transaction manager may have decided otherwise. Do this only if that will never come back.";
  if (row.state !== "PREPARED")
    return command("Forget", "FORGET", "Its transaction manager will not be told how it ended.");
  return (
    <>
      {command("Commit", "COMMIT", risk)}
      {command("Back out", "BACKOUT", risk)}
    </>
  );
}

const IN_DOUBT: Column<Row>[] = [
  keyword("Number", "trannum"),
  { ...keyword("State", "state"), show: (row) => <State is={text(row.state)} /> },
  keyword("Messages", "messages", "number"),
  keyword("Global id", "gtrid", "prose"),
  { title: "Actions", show: resolutions },
];

export function Connections() {
  const { mqsc } = useLive();
  const [withSystem, setWithSystem] = useState(false);
  const connections = usePoll(
    () => mqsc.display("conn", "*", WANTED, { type: "all" }),
    "",
    OFTEN_MS,
  );
  const inDoubt = usePoll(() => mqsc.display("indoubt", undefined, []), "", OFTEN_MS);
  const open = (rows: Row[]) =>
    rows
      .filter((row) => row.uowstate !== "NONE")
      .sort((one, other) => Number(other.uowage) - Number(one.uowage));
  const isApplication = (row: Row) => row.appltype !== "SYSTEM" && row.appltag !== "quaymaster web";
  return (
    <Page title="Connections">
      <Panel title="Open transactions">
        <When of={connections}>
          {(rows) => (
            <Table
              rows={open(rows)}
              columns={TRANSACTION}
              id={id}
              pageRows={10}
              empty="No work is uncommitted."
            />
          )}
        </When>
      </Panel>
      <Panel title="In doubt" note="Prepared, and waiting for a transaction manager">
        <When of={inDoubt}>
          {(rows) => (
            <Table
              rows={rows}
              columns={IN_DOUBT}
              id={(row) => text(row.trannum)}
              pageRows={10}
              empty="Nothing is in doubt."
            />
          )}
        </When>
      </Panel>
      <Panel title="Connected">
        <When of={connections}>
          {(rows) => (
            <Table
              rows={withSystem ? rows : rows.filter(isApplication)}
              columns={CONNECTION}
              id={id}
              empty="No application is connected."
              tools={<Check label="The queue manager's own" on={withSystem} set={setWithSystem} />}
            />
          )}
        </When>
      </Panel>
    </Page>
  );
}
