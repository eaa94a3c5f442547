// Replaying dead letters, and discarding messages.

import { useState } from "preact/hooks";
import { API, post, queuePath } from "../api/http";
import { capital, count, plural } from "../format";
import { FormDialog, Opener } from "../ui/Dialog";

interface Props {
  action: "replay" | "discard";
  queue: string;
  tokens: string[];
}

interface Fate {
  fate: "done" | "gone" | "stays";
  why?: string;
}

export function Settle(props: Props) {
  return (
    <Opener
      disabled={props.tokens.length === 0}
      opens={(close) => <Settlement {...props} close={close} />}
    >
      {capital(props.action)}
    </Opener>
  );
}

function Settlement({ action, queue, tokens, close }: Props & { close: () => void }) {
  const [to, setTo] = useState("");
  const act = async () => {
    const order = { action, tokens, to: to.trim() || undefined };
    const fates: Fate[] = await (await post(`${API}/${queuePath(queue)}/letters`, order)).json();
    const having = (fate: Fate["fate"]) => fates.filter((it) => it.fate === fate);
    const [gone, stayed] = [having("gone").length, having("stays")];
    const done = `${plural(having("done").length, "message")} ${action}ed.${gone ? ` ${count(gone)} had already gone.` : ""}`;
    if (stayed.length === 0) return done;
    throw new Error(
      [`${done} ${count(stayed.length)} stayed:`, ...new Set(stayed.map((it) => it.why))].join(
        "\n",
      ),
    );
  };
  const verb = capital(action);
  return (
    <FormDialog
      title={`${verb} ${plural(tokens.length, "message")}`}
      verb={verb}
      act={act}
      close={close}
      dangerous={action === "discard"}
    >
      {action === "discard" ? (
        <p>They are removed from {queue} for good.</p>
      ) : (
        <>
          <p>
            Each loses its dead-letter header and moves in one unit of work. One that cannot be put
            stays here.
          </p>
          <label>
            <span>To the queue</span>
            <input
              data-first
              placeholder="The one that each was for"
              spellcheck={false}
              value={to}
              onInput={(event) => setTo(event.currentTarget.value)}
            />
          </label>
        </>
      )}
    </FormDialog>
  );
}
