// A test message.

import { useState } from "preact/hooks";
import { API, request } from "../api/http";
import { useLive } from "../state/live";
import { FormDialog, Opener } from "../ui/Dialog";

export function Put({ queue, look }: { queue: string; look: "primary" | "quiet" }) {
  if (!useLive().mayChange) return null;
  return (
    <Opener look={look} opens={(close) => <Form queue={queue} close={close} />}>
      Put a message
    </Opener>
  );
}

function Form({ queue, close }: { queue: string; close: () => void }) {
  const { session } = useLive();
  const [body, setBody] = useState("");
  const [fields, setFields] = useState<Record<string, string>>({});
  const bound = (name: string) => ({
    value: fields[name] ?? "",
    onInput: ({ currentTarget: { value } }: { currentTarget: { value: string } }) =>
      setFields((last) => ({ ...last, [name]: value })),
  });
  const act = async () => {
    const headers: Record<string, string> = { "content-type": "text/plain;charset=utf-8" };
    for (const [name, value] of Object.entries(fields)) {
      // A browser sends each character of a header as one byte.
      if (value)
        headers[`ibm-mq-md-${name}`] = String.fromCharCode(...new TextEncoder().encode(value));
    }
    const path = [session.queueManager, "queue", queue, "message"]
      .map(encodeURIComponent)
      .join("/");
    await request(`${API}/messaging/${path}`, { method: "POST", headers, body });
    return `The message was put on ${queue}.`;
  };
  return (
    <FormDialog wide title={`Put a message on ${queue}`} verb="Put" act={act} close={close}>
      <label>
        <span>Text</span>
        <textarea
          data-first
          rows={8}
          spellcheck={false}
          value={body}
          onInput={(event) => setBody(event.currentTarget.value)}
        />
      </label>
      <div class="fields">
        <label>
          <span>Persistence</span>
          <select {...bound("persistence")}>
            <option value="">As the queue says</option>
            <option value="persistent">Persistent</option>
            <option value="nonPersistent">Not persistent</option>
          </select>
        </label>
        <label>
          <span>Priority</span>
          <input type="number" min={0} max={9} {...bound("priority")} />
        </label>
        <label>
          <span>Expiry, in milliseconds</span>
          <input type="number" min={1} {...bound("expiry")} />
        </label>
        <label>
          <span>Correlation id</span>
          <input maxLength={256} {...bound("correlationId")} />
        </label>
        <label>
          <span>Reply queue</span>
          <input maxLength={97} {...bound("replyTo")} />
        </label>
      </div>
    </FormDialog>
  );
}
