// The buttons that create, edit and delete objects.

import { Plus } from "lucide-preact";
import { useState } from "preact/hooks";
import { useLive } from "../state/live";
import { FormDialog, Opener } from "../ui/Dialog";
import { Check } from "../ui/parts";
import { subject } from "./commands";
import { Editor } from "./Editor";

interface Named {
  type: string;
  kind: string;
  name: string;
}

type Props = Named & { look?: "quiet" };

export function Create({ type }: { type: string }) {
  if (!useLive().mayChange) return null;
  return (
    <Opener look="primary" opens={(close) => <Editor type={type} close={close} />}>
      <Plus /> Create
    </Opener>
  );
}

export function Edit({ look, ...object }: Props) {
  const verb = useLive().mayChange ? "Edit" : "View";
  return (
    <Opener
      look={look}
      label={`${verb} ${object.name}`}
      opens={(close) => <Editor {...object} close={close} />}
    >
      {verb}
    </Opener>
  );
}

export function Delete({ look, ...object }: Props) {
  if (!useLive().mayChange) return null;
  return (
    <Opener
      look={look}
      label={`Delete ${object.name}`}
      opens={(close) => <Deletion {...object} close={close} />}
    >
      Delete
    </Opener>
  );
}

function Deletion({ close, name, ...kind }: Named & { close: () => void }) {
  const { mqsc } = useLive();
  const [purges, setPurges] = useState(false);
  const table = kind.kind === "CLNTCONN" ? " CHLTABLE(CLNTTBL)" : "";
  const command = `DELETE ${subject(kind, name)}${table}${purges ? " PURGE" : ""}`;
  return (
    <FormDialog
      dangerous
      title={`Delete ${name}`}
      verb="Delete"
      close={close}
      mqsc={command}
      act={() => mqsc.run(command)}
    >
      <p>This cannot be undone.</p>
      {kind.kind === "QLOCAL" && (
        <Check label="Discard any messages that it holds" on={purges} set={setPurges} />
      )}
    </FormDialog>
  );
}
