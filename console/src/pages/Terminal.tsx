// MQSC, with history, completion and help. What is typed is never stored in the browser.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { API, get, request } from "../api/http";
import { type Mqsc, quote } from "../api/mqsc";
import { count, text } from "../format";
import { useLive } from "../state/live";
import { reload } from "../state/poll";
import { Button, Page } from "../ui/parts";

const EXCHANGES_MAX = 100;
const ANSWERS_MAX = 1000;
const CHOICES_MAX = 80;

interface Exchange {
  number: number;
  command: string;
  answer: string;
  failed: boolean;
}

/** It stays mounted behind other pages, so that it keeps what it shows until the user logs out. */
export function Terminal({ isShown }: { isShown: boolean }) {
  const { mqsc, session, mayChange } = useLive();
  const [exchanges, setExchanges] = useState<Exchange[]>([]);
  const [line, setLine] = useState("");
  const [choices, setChoices] = useState<string[]>([]);
  const past = useRef({ lines: [] as string[], place: 0, turn: Promise.resolve() });
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (isShown && exchanges.length > 0) input.current?.scrollIntoView({ block: "nearest" });
  }, [isShown, exchanges]);
  if (!isShown) return null;

  const submit = (event: Event) => {
    event.preventDefault();
    const command = line.trim();
    if (!command) return;
    const number = past.current.lines.push(command);
    past.current.place = number;
    setLine("");
    setChoices([]);
    // Commands run in the order in which they were typed.
    past.current.turn = past.current.turn.then(async () => {
      const outcome = await run(mqsc, command).catch((error) => ({
        answer: error.message,
        failed: true,
      }));
      setExchanges((last) => [...last.slice(1 - EXCHANGES_MAX), { number, command, ...outcome }]);
      reload();
    });
  };
  const onKeyDown = async (event: KeyboardEvent) => {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (step) {
      event.preventDefault();
      const { lines, place } = past.current;
      past.current.place = Math.max(0, Math.min(lines.length, place + step));
      setLine(lines[past.current.place] ?? "");
    } else if (event.key === "Escape") {
      setLine("");
      setChoices([]);
    } else if (event.key === "Tab" && !event.shiftKey && line) {
      event.preventDefault();
      const found = await complete(mqsc, line).catch(() => ({ line, choices: [] }));
      setLine((now) => (now === line ? found.line : now));
      setChoices(found.choices);
    }
  };
  return (
    <Page
      title="MQSC"
      note={!mayChange && "Your role can only display."}
      actions={<Button onClick={() => setExchanges([])}>Clear</Button>}
    >
      <div class="panel terminal">
        <p class="note">
          Tab completes, the arrows recall, and Escape empties the line. Try HELP, or DISPLAY
          QLOCAL(*) CURDEPTH.
        </p>
        <div role="log">
          {exchanges.map(({ number, command, answer, failed }) => (
            <div key={number}>
              <pre class="command">{command}</pre>
              <pre class={failed ? "failed" : undefined}>{answer}</pre>
            </div>
          ))}
        </div>
        <form onSubmit={submit}>
          <span>{session.queueManager}&gt;</span>
          <input
            ref={input}
            data-first
            aria-label="Command"
            autocomplete="off"
            spellcheck={false}
            value={line}
            onInput={(event) => setLine(event.currentTarget.value)}
            onKeyDown={onKeyDown}
          />
        </form>
        <p class="note" aria-live="polite">
          {choices.slice(0, CHOICES_MAX).join("  ")}
          {choices.length > CHOICES_MAX && "  …"}
        </p>
      </div>
    </Page>
  );
}

async function run(mqsc: Mqsc, command: string): Promise<{ answer: string; failed: boolean }> {
  const topic = /^(?:help\b|\?)(.*)/i.exec(command)?.[1];
  if (topic !== undefined) {
    const response = await request(`${API}/help?${new URLSearchParams({ line: topic.trim() })}`);
    return { answer: await response.text(), failed: false };
  }
  const { failed, texts } = await mqsc.say(command);
  const more =
    texts.length > ANSWERS_MAX ? [`${count(texts.length - ANSWERS_MAX)} more are not shown.`] : [];
  return { answer: [...texts.slice(0, ANSWERS_MAX), ...more].join("\n"), failed };
}

/** The line with as much added as all the choices share. */
async function complete(mqsc: Mqsc, line: string): Promise<{ line: string; choices: string[] }> {
  const { before, words, type } = await get<{ before: string; words?: string[]; type?: string }>(
    "completions",
    { line },
  );
  const typed = line.slice(before.length);
  let choices = words ?? [];
  if (type) {
    const isQuoted = typed.startsWith("'");
    const rows = await mqsc.display(
      type,
      `${isQuoted ? typed.slice(1) : typed.toUpperCase()}*`,
      [],
    );
    const spell = (name: string) =>
      `${!isQuoted && /^[A-Z0-9._/%]+$/.test(name) ? name : quote(name)})`;
    choices = rows.map((row) => spell(text(row[type.toLowerCase()])));
  }
  let shared = choices[0] ?? "";
  for (const choice of choices) while (!choice.startsWith(shared)) shared = shared.slice(0, -1);
  return {
    line: shared.length >= typed.length ? before + shared : line,
    choices: choices.length > 1 ? choices : [],
  };
}
