// Who was turned away, why, and what would let them in.

import type { Refusal } from "../api/types";
import { age } from "../format";
import { useLive } from "../state/live";
import { Page, When } from "../ui/parts";
import { type Column, Table } from "../ui/Table";

export function Refusals() {
  const { refusals, overview } = useLive();
  const now = overview.data?.now ?? Date.now();
  const columns: Column<Refusal>[] = [
    {
      title: "Last",
      value: (it) => now - it.last,
      show: (it) => `${age(now, it.last)} ago`,
      look: "number",
    },
    { title: "Times", value: (it) => it.times, look: "number" },
    {
      title: "Caller, cause and remedy",
      look: "prose",
      value: (it) => `${it.who} ${it.id} ${it.cause} ${it.remedy}`,
      show: (it) => (
        <div class="refusal">
          <b>{it.who}</b>
          <span>
            <span class="note">{it.id}</span> {it.cause}
          </span>
          {it.remedy.length > 0 && <pre>{it.remedy.join("\n")}</pre>}
        </div>
      ),
    },
  ];
  return (
    <Page title="Refusals" note="Apply a remedy only if the caller should be let in.">
      <div class="panel">
        <When of={refusals}>
          {(rows) => (
            <Table
              rows={rows.toSorted((one, other) => other.last - one.last)}
              columns={columns}
              id={(it) => it.who + it.cause}
              tools={null}
              empty="Nobody has been refused since the queue manager started."
            />
          )}
        </When>
      </div>
    </Page>
  );
}
