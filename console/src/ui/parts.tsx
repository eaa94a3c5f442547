// Small pieces that many pages use.

import type { ComponentChildren } from "preact";
import { capital, count, text } from "../format";
import type { Loaded } from "../state/poll";
import { FILLING, FULL } from "../state/problems";

const NO_ID = /^(0{48}|0{64})$/;

export type Tone = "good" | "warn" | "bad" | "plain";

interface Framed {
  title: string;
  note?: ComponentChildren;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

export function Page({ title, note, actions, children }: Framed) {
  return (
    <>
      <header class="page-head">
        <h1>{title}</h1>
        <span class="note">{note}</span>
        <div class="actions">{actions}</div>
      </header>
      {children}
    </>
  );
}

export function Panel({ title, note, actions, children }: Framed) {
  return (
    <section class="panel" aria-label={title}>
      <header>
        <h2>{title}</h2>
        <span class="note">{note}</span>
        <div class="actions">{actions}</div>
      </header>
      {children}
    </section>
  );
}

export const Empty = ({ children }: { children: ComponentChildren }) => (
  <p class="empty">{children}</p>
);

export function Failure({ error }: { error?: Error }) {
  return error ? (
    <p class="failure" role="alert">
      {error.message}
    </p>
  ) : null;
}

/** Shows data once it has come, and keeps it beside a later failure. */
export function When<T>({
  of,
  children,
}: {
  of: Loaded<T>;
  children: (data: T) => ComponentChildren;
}) {
  return (
    <>
      <Failure error={of.error} />
      {of.data === undefined ? !of.error && <Empty>Loading…</Empty> : children(of.data)}
    </>
  );
}

export function toneOf(state: string): Tone {
  const word = state.toLowerCase();
  if (["running", "up", "active", "in sync"].includes(word)) return "good";
  if (["retrying", "failed", "down", "out of touch"].includes(word)) return "bad";
  return ["inactive", "idle", "none"].includes(word) ? "plain" : "warn";
}

export const State = ({ is }: { is: string }) => (
  <span class={`badge ${toneOf(is)}`}>{capital(is)}</span>
);

export function Gauge({ share }: { share: number }) {
  const tone = share >= FULL ? "bad" : share >= FILLING ? "warn" : "";
  return (
    <span class={`gauge ${tone}`}>
      <span class="track">
        <span style={{ width: `${Math.min(100, share * 100)}%` }} />
      </span>
      <span>{count(Math.floor(share * 100))}%</span>
    </span>
  );
}

export function Figures({ of }: { of: Record<string, string | undefined> }) {
  const shown = Object.entries(of).filter(([, value]) => value !== undefined);
  return (
    <dl class="figures">
      {shown.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value || "–"}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Pairs({ title, of }: { title: string; of: Record<string, unknown> }) {
  return (
    <section aria-label={title}>
      <h3>{title}</h3>
      <dl class="pairs">
        {Object.entries(of).map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{NO_ID.test(text(value)) ? <span class="note">All zeros</span> : text(value)}</dd>
          </div>
        ))}
      </dl>
    </section>
  );
}

export function Check({
  label,
  on,
  set,
}: {
  label: string;
  on: boolean;
  set: (on: boolean) => void;
}) {
  return (
    <label class="check">
      <input type="checkbox" checked={on} onChange={(event) => set(event.currentTarget.checked)} />
      {label}
    </label>
  );
}

interface Pressable {
  onClick?: () => void;
  children: ComponentChildren;
  look?: "primary" | "danger" | "quiet" | "link";
  label?: string;
  disabled?: boolean;
}

export function Button({ look, label, ...rest }: Pressable) {
  return <button type="button" class={look} aria-label={label} {...rest} />;
}
