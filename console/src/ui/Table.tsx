// A table that filters and sorts any number of rows, and draws one page of them.

import { ChevronLeft, ChevronRight } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Row } from "../api/mqsc";
import { count, text } from "../format";
import { Button, Empty } from "./parts";

const PAGE_ROWS = 50;
const ALPHABET = new Intl.Collator("en", { numeric: true });

export interface Column<T> {
  title: string;
  /** What it is sorted and filtered by. A column without one holds controls. */
  value?: (row: T) => string | number;
  show?: (row: T) => ComponentChildren;
  look?: "number" | "name" | "prose";
}

interface Props<T> {
  rows: T[];
  columns: Column<T>[];
  id: (row: T) => string;
  empty: ComponentChildren;
  /** What goes beside the filter. Without it there is no filter. */
  tools?: ComponentChildren;
  pageRows?: number;
}

/** A column for one keyword of a DISPLAY. */
export function keyword(title: string, key: string, look?: Column<Row>["look"]): Column<Row> {
  return {
    title,
    look,
    value: (row) => (typeof row[key] === "number" ? row[key] : text(row[key])),
  };
}

export function Table<T>({ rows, columns, id, empty, tools, pageRows = PAGE_ROWS }: Props<T>) {
  const [filter, setFilter] = useState("");
  const [order, setOrder] = useState<{ title: string; sign: number }>();
  const [wantedPage, setPage] = useState(0);
  const sought = filter.trim().toLowerCase();
  const worded = columns.filter((column) => column.look !== "number");
  const matches = (row: T) =>
    worded.some((it) => text(it.value?.(row)).toLowerCase().includes(sought));
  const found = sought ? rows.filter(matches) : [...rows];
  const value = columns.find((column) => column.title === order?.title)?.value;
  if (order && value) found.sort((one, other) => order.sign * compare(value(one), value(other)));
  const lastPage = Math.max(0, Math.ceil(found.length / pageRows) - 1);
  const page = Math.min(wantedPage, lastPage);
  const shown = found.slice(page * pageRows, (page + 1) * pageRows);
  const sortBy = ({ title, look }: Column<T>) => {
    setOrder({ title, sign: order?.title === title ? -order.sign : look === "number" ? -1 : 1 });
    setPage(0);
  };
  const direction = (title: string) =>
    order?.title === title ? (order.sign > 0 ? "ascending" : "descending") : undefined;
  return (
    <>
      {tools !== undefined && (
        <div class="tools">
          <input
            type="search"
            aria-label="Filter"
            placeholder="Filter"
            aria-keyshortcuts="/"
            value={filter}
            onInput={(event) => {
              setFilter(event.currentTarget.value);
              setPage(0);
            }}
          />
          {tools}
          <span class="note">{count(found.length)} shown</span>
        </div>
      )}
      {shown.length === 0 ? (
        <Empty>{rows.length > 0 ? "Nothing matches the filter." : empty}</Empty>
      ) : (
        <div class="scroll">
          <table>
            <thead>
              <tr>
                {columns.map((column) => (
                  <th key={column.title} class={column.look} aria-sort={direction(column.title)}>
                    {column.value ? (
                      <Button onClick={() => sortBy(column)}>{column.title}</Button>
                    ) : (
                      <span class="unseen">{column.title}</span>
                    )}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {shown.map((row) => (
                <tr key={id(row)}>
                  {columns.map((column) => (
                    <td key={column.title} class={column.value ? column.look : "controls"}>
                      {cell(column, row)}
                    </td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
      {lastPage > 0 && (
        <Pager
          place={`${count(page * pageRows + 1)}–${count(page * pageRows + shown.length)} of ${count(found.length)}`}
          back={page > 0 && (() => setPage(page - 1))}
          forward={page < lastPage && (() => setPage(page + 1))}
        />
      )}
    </>
  );
}

type Step = false | (() => void);

export function Pager({ place, back, forward }: { place: string; back: Step; forward: Step }) {
  return (
    <footer class="pager">
      <span class="note">{place}</span>
      <Button label="Previous page" disabled={!back} onClick={back || undefined}>
        <ChevronLeft />
      </Button>
      <Button label="Next page" disabled={!forward} onClick={forward || undefined}>
        <ChevronRight />
      </Button>
    </footer>
  );
}

function cell<T>(column: Column<T>, row: T): ComponentChildren {
  if (column.show) return column.show(row);
  const value = column.value?.(row);
  return typeof value === "number" && column.look === "number" ? count(value) : value;
}

function compare(one: string | number, other: string | number): number {
  if (typeof one === "number" && typeof other === "number") return one - other;
  return ALPHABET.compare(String(one), String(other));
}
