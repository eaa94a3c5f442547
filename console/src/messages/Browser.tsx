// A queue's messages, a page at a time. Browsing removes none.

import { RefreshCw } from "lucide-preact";
import { useState } from "preact/hooks";
import { get, queuePath } from "../api/http";
import type { Message } from "../api/types";
import { bytes, count, text } from "../format";
import { useLive } from "../state/live";
import { reload, usePoll } from "../state/poll";
import { Opener } from "../ui/Dialog";
import { Button, Check, Panel, When } from "../ui/parts";
import { type Column, Pager, Table } from "../ui/Table";
import { Details } from "./Details";
import { Settle } from "./Settle";

const PAGE_MESSAGES = 25;
const PREVIEW_CHARACTERS = 160;

const letter = (message: Message) => message.headers.find((header) => header.Type === "MQDLH");
const putTime = (message: Message) =>
  text(message.descriptor.PutDateTime).replace("T", " ").replace("Z", "");
const preview = ({ body }: Message) =>
  body.Text?.slice(0, PREVIEW_CHARACTERS) ?? body.Hex?.slice(0, 48).replace(/../g, "$& ") ?? "";

const ORDINARY: Column<Message>[] = [
  { title: "Put by", value: (it) => text(it.descriptor.PutApplName) },
  { title: "Format", value: (it) => it.body.Format },
  { title: "Persistent", value: (it) => (it.descriptor.Persistence ? "Yes" : "No") },
];
const DEAD: Column<Message>[] = [
  { title: "Reason", value: (it) => text(letter(it)?.ReasonName), look: "name" },
  { title: "Was for", value: (it) => text(letter(it)?.DestQName), look: "name" },
];

export function Browser({ queue }: { queue: string }) {
  const { mayChange } = useLive();
  // The tokens of each page before this one.
  const [trail, setTrail] = useState<string[]>([]);
  const [chosen, choose] = useState<string[]>([]);
  const after = trail.at(-1) ?? "";
  const page = usePoll(
    () =>
      get<{ messages: Message[]; more: boolean }>(`${queuePath(queue)}/messages`, {
        after,
        limit: `${PAGE_MESSAGES}`,
      }),
    after,
  );
  const messages = page.data?.messages ?? [];
  const tokens = messages.map((message) => message.token);
  const selected = tokens.filter((token) => chosen.includes(token));
  const hasLetters = messages.some(letter);
  const number = (message: Message) => trail.length * PAGE_MESSAGES + messages.indexOf(message) + 1;
  const selection: Column<Message> = {
    title: "Selected",
    show: (message) => (
      <input
        type="checkbox"
        aria-label={`Select message ${number(message)}`}
        checked={chosen.includes(message.token)}
        onChange={({ currentTarget }) =>
          choose((last) =>
            currentTarget.checked
              ? [...last, message.token]
              : last.filter((it) => it !== message.token),
          )
        }
      />
    ),
  };
  const columns: Column<Message>[] = [
    ...(mayChange ? [selection] : []),
    {
      title: "Put at (UTC)",
      value: putTime,
      show: (message) => (
        <Opener
          look="link"
          label={`Open message ${number(message)}`}
          opens={(close) => <Details queue={queue} message={message} close={close} />}
        >
          {putTime(message) || "Unknown"}
        </Opener>
      ),
    },
    ...(hasLetters ? DEAD : ORDINARY),
    { title: "Size", value: (it) => it.length, show: (it) => bytes(it.length), look: "number" },
    {
      title: "Body",
      value: preview,
      show: (it) => <span class="preview">{preview(it)}</span>,
      look: "prose",
    },
  ];
  const actions = (
    <>
      {mayChange && messages.length > 0 && (
        <>
          <Check
            label="Select the page"
            on={selected.length === tokens.length}
            set={(on) => choose(on ? tokens : [])}
          />
          {hasLetters && <Settle action="replay" queue={queue} tokens={selected} />}
          <Settle action="discard" queue={queue} tokens={selected} />
        </>
      )}
      <Button label="Browse again" onClick={reload}>
        <RefreshCw />
      </Button>
    </>
  );
  const empty =
    trail.length > 0 ? "There are no more messages." : "There are no messages to browse.";
  return (
    <Panel title="Messages" actions={actions}>
      <When of={page}>
        {() => <Table rows={messages} columns={columns} id={(it) => it.token} empty={empty} />}
      </When>
      {(trail.length > 0 || page.data?.more) && (
        <Pager
          place={`Page ${count(trail.length + 1)}`}
          back={trail.length > 0 && (() => setTrail(trail.slice(0, -1)))}
          forward={!!page.data?.more && (() => setTrail([...trail, tokens.join()]))}
        />
      )}
    </Panel>
  );
}
