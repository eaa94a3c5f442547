// The form that creates, shows and alters an object of any kind.

import { useState } from "preact/hooks";
import { get } from "../api/http";
import type { Row } from "../api/mqsc";
import type { Attribute, Kind } from "../api/types";
import { text } from "../format";
import { useLive } from "../state/live";
import { usePoll } from "../state/poll";
import { Dialog, FormDialog } from "../ui/Dialog";
import { Failure } from "../ui/parts";
import { definition, KIND_KEYWORDS } from "./commands";
import { kindLabel, LEADING } from "./labels";

interface Props {
  type: string;
  /** Without these two, it creates an object. */
  kind?: string;
  name?: string;
  close: () => void;
}

export function Editor({ type, kind: givenKind, name: givenName, close }: Props) {
  const { mqsc, mayChange } = useLive();
  const schema = usePoll(() => get<Kind[]>("schema"), "");
  const [chosenKind, chooseKind] = useState(givenKind);
  const [name, setName] = useState(givenName ?? "");
  const [edits, setEdits] = useState<Record<string, string>>({});
  const kinds = schema.data?.filter((it) => it.type === type) ?? [];
  const kind = kinds.find((it) => it.kind === chosenKind) ?? kinds[0];
  const isNew = givenName === undefined;
  const current = usePoll(async (): Promise<Row | undefined> => {
    if (!kind) return undefined;
    // A new object begins as a copy of the default one, which not everyone may display.
    if (isNew) return (await mqsc.display(type, kind.defaultObject ?? "").catch(() => []))[0] ?? {};
    const rows = await mqsc.display(type, givenName);
    const row = rows.find(
      (it) =>
        it[kind.nameKeyword.toLowerCase()] === givenName && (it.chltype ?? kind.kind) === kind.kind,
    );
    if (!row) throw new Error(`${givenName} no longer exists.`);
    return row;
  }, kind?.kind ?? "");

  const settable =
    kind?.attributes.filter((it) => it.settable && it.keyword !== KIND_KEYWORDS[type]) ?? [];
  const original = (attribute: Attribute) => {
    const value = current.data?.[attribute.keyword.toLowerCase()] ?? attribute.default;
    return attribute.shape === "TextList" && Array.isArray(value) ? value.join("\n") : text(value);
  };
  const shown = (attribute: Attribute) => edits[attribute.keyword] ?? original(attribute);
  const changed = settable.filter((attribute) => shown(attribute) !== original(attribute));
  const command = (spell: (attribute: Attribute) => string) =>
    kind
      ? definition(
          isNew ? "DEFINE" : "ALTER",
          kind,
          name.trim(),
          changed.map((it) => [it, spell(it)]),
        )
      : "";
  const field = (attribute: Attribute) => (
    <Field
      key={attribute.keyword}
      attribute={attribute}
      value={shown(attribute)}
      isChanged={changed.includes(attribute)}
      disabled={!mayChange}
      set={(value) => setEdits((last) => ({ ...last, [attribute.keyword]: value }))}
    />
  );
  const leading = Object.keys(LEADING).flatMap((keyword) =>
    settable.filter((it) => it.keyword === keyword),
  );
  const others = settable.filter((attribute) => !leading.includes(attribute));
  const fields = (
    <>
      <Failure error={schema.error ?? current.error} />
      <div class="fields">
        {isNew && (
          <label>
            <span>Name</span>
            <input
              data-first
              required
              spellcheck={false}
              maxLength={kind?.nameLengthMax}
              value={name}
              onInput={(event) => setName(event.currentTarget.value)}
            />
          </label>
        )}
        {isNew && kinds.length > 1 && (
          <label>
            <span>Kind</span>
            <select value={kind?.kind} onChange={(event) => chooseKind(event.currentTarget.value)}>
              {kinds.map((it) => (
                <option key={it.kind} value={it.kind}>
                  {kindLabel(it.kind)}
                </option>
              ))}
            </select>
          </label>
        )}
        {current.data && leading.map(field)}
      </div>
      {current.data && others.length > 0 && (
        <details>
          <summary>{others.length} more attributes</summary>
          <div class="fields">{others.map(field)}</div>
        </details>
      )}
    </>
  );
  if (!mayChange) {
    return (
      <Dialog wide title={name} close={close}>
        <div class="content">{fields}</div>
      </Dialog>
    );
  }
  return (
    <FormDialog
      wide
      close={close}
      title={isNew ? "Create an object" : `Edit ${name}`}
      verb={isNew ? "Create" : "Save"}
      mqsc={command((it) => (it.content === "Password" ? "********" : shown(it)))}
      disabled={!current.data || (!isNew && changed.length === 0)}
      act={() => mqsc.run(command(shown))}
    >
      {fields}
    </FormDialog>
  );
}

interface FieldProps {
  attribute: Attribute;
  value: string;
  set: (value: string) => void;
  isChanged: boolean;
  disabled: boolean;
}

function Field({ attribute, value, set, isChanged, disabled }: FieldProps) {
  const { keyword, shape, words, range, content, lengthMax } = attribute;
  const onInput = (event: { currentTarget: { value: string } }) => set(event.currentTarget.value);
  const common = { id: `attribute-${keyword}`, value, disabled, onInput };
  const choices = shape === "Flag" ? ["YES", "NO"] : shape === "Enum" && new Set([...words, value]);
  const hint = [range?.join(" to "), ...words].filter(Boolean).join(", ");
  const limits = {
    title: hint,
    placeholder: hint,
    maxLength: (shape === "Text" && lengthMax) || undefined,
  };
  return (
    <label for={common.id} class={isChanged ? "changed" : undefined}>
      <span>
        {LEADING[keyword]} <code>{keyword}</code>
      </span>
      {choices ? (
        <select {...common}>
          {[...choices].map((word) => (
            <option key={word}>{word}</option>
          ))}
        </select>
      ) : shape === "TextList" ? (
        <textarea {...common} rows={2} spellcheck={false} />
      ) : content === "Password" ? (
        <input {...common} {...limits} type="password" autocomplete="new-password" />
      ) : (
        <input {...common} {...limits} spellcheck={false} />
      )}
    </label>
  );
}
