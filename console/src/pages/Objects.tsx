// The definitions of every type of object.

import { useState } from "preact/hooks";
import { quote, type Row } from "../api/mqsc";
import { text } from "../format";
import { Put } from "../messages/Put";
import { Create, Delete, Edit } from "../objects/buttons";
import { KIND_KEYWORDS } from "../objects/commands";
import { kindLabel, TYPES } from "../objects/labels";
import { useLive } from "../state/live";
import { usePoll } from "../state/poll";
import { href } from "../state/route";
import { Command } from "../ui/Dialog";
import { Check, Page, When } from "../ui/parts";
import { type Column, keyword, Table } from "../ui/Table";

/** What each list shows beside the name and the description, by keyword. */
const SHOWN: Record<string, Record<string, string>> = {
  QUEUE: { target: "Target", rname: "Remote queue", rqmname: "At" },
  CHANNEL: { conname: "Address", xmitq: "Transmission queue" },
  TOPIC: { topicstr: "Topic string" },
  SUB: { topicstr: "Topic string", dest: "Destination" },
  LISTENER: { port: "Port", control: "Started by" },
  SERVICE: { startcmd: "Program", control: "Started by" },
  PROCESS: { applicid: "Program" },
  NAMELIST: { names: "Names" },
  QMGR: { deadq: "Dead-letter queue" },
};

export function Objects({ type }: { type: string }) {
  const { mqsc } = useLive();
  const [withSystem, setWithSystem] = useState(false);
  const shown = { ...SHOWN[type], ...(type === "SUB" ? {} : { descr: "Description" }) };
  const found = usePoll(() => mqsc.display(type, "*", Object.keys(shown)), type);
  const name = (row: Row) => text(row[type === "QMGR" ? "qmname" : type.toLowerCase()]);
  const kind = (row: Row) => text(row[KIND_KEYWORDS[type]?.toLowerCase() ?? ""] ?? type);
  const controls = (row: Row) => {
    const object = { type, kind: kind(row), name: name(row), look: "quiet" } as const;
    const command = (verb: string) => (
      <Command
        look="quiet"
        verb={verb}
        subject={object.name}
        mqsc={`${verb.toUpperCase()} ${type}(${quote(object.name)})`}
      />
    );
    return (
      <>
        {["QALIAS", "QREMOTE"].includes(object.kind) && <Put queue={object.name} look="quiet" />}
        {["LISTENER", "SERVICE"].includes(type) && (
          <>
            {command("Start")}
            {command("Stop")}
          </>
        )}
        <Edit {...object} />
        {type !== "QMGR" && <Delete {...object} />}
      </>
    );
  };
  const columns: Column<Row>[] = [
    {
      title: "Name",
      value: name,
      look: "name",
      show: (row) =>
        kind(row) === "QLOCAL" ? <a href={href("queues", name(row))}>{name(row)}</a> : name(row),
    },
    { title: "Kind", value: (row) => kindLabel(kind(row)) },
    ...Object.entries(shown).map(([key, title]) =>
      keyword(title, key, key === "descr" ? "prose" : undefined),
    ),
    { title: "Actions", show: controls },
  ];
  return (
    <Page title="Objects" actions={type !== "QMGR" && <Create type={type} />}>
      <nav class="tabs" aria-label="Types">
        {Object.entries(TYPES).map(([each, label]) => (
          <a
            key={each}
            href={href("objects", each)}
            aria-current={each === type ? "page" : undefined}
          >
            {label}
          </a>
        ))}
      </nav>
      <div class="panel">
        <When of={found}>
          {(rows) => (
            <Table
              key={type}
              rows={rows.filter((row) => withSystem || !name(row).startsWith("SYSTEM."))}
              columns={columns}
              id={(row) => kind(row) + name(row)}
              tools={<Check label="System objects" on={withSystem} set={setWithSystem} />}
              empty="None is defined, apart from any system objects."
            />
          )}
        </When>
      </div>
    </Page>
  );
}
