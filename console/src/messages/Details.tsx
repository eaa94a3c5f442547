// One message, taken apart.

import { useState } from "preact/hooks";
import { API, queuePath } from "../api/http";
import type { Message } from "../api/types";
import { bytes, hexDump, text } from "../format";
import { Dialog } from "../ui/Dialog";
import { Check, Pairs } from "../ui/parts";

const INDENT_DEPTH_MAX = 32;

export function Details({
  queue,
  message,
  close,
}: {
  queue: string;
  message: Message;
  close: () => void;
}) {
  const { body, headers, properties, descriptor } = message;
  const [isIndented, setIndented] = useState(true);
  const json = indented(body.Text ?? "");
  const headerKey = (index: number) => `${message.token} ${index}`;
  return (
    <Dialog wide title={`Message on ${queue}`} close={close}>
      <div class="content">
        <div class="body-head">
          <h3>Body</h3>
          <span class="note">
            {body.Format || "No format"} · CCSID {body.CodedCharSetId} · {bytes(body.Length)}
            {message.truncated && ` shown, of a message of ${bytes(message.length)}`}
          </span>
          <div class="actions">
            {json && <Check label="Indent" on={isIndented} set={setIndented} />}
            <a href={`${API}/${queuePath(queue)}/messages/${message.token}`} download>
              Download
            </a>
          </div>
        </div>
        <pre class="body">{(isIndented && json) || (body.Text ?? hexDump(body.Hex ?? ""))}</pre>
        {Object.keys(properties).length > 0 && <Pairs title="Properties" of={properties} />}
        {headers.map(({ Type, ...fields }, index) => (
          <Pairs key={headerKey(index)} title={text(Type)} of={fields} />
        ))}
        <Pairs title="Descriptor" of={descriptor} />
      </div>
    </Dialog>
  );
}

/** JSON with only its spacing changed. To parse and print it would round long numbers. */
function indented(source: string): string | undefined {
  try {
    if (typeof JSON.parse(source) !== "object") return undefined;
  } catch {
    return undefined;
  }
  let depth = 0;
  const line = () => `\n${"  ".repeat(Math.min(depth, INDENT_DEPTH_MAX))}`;
  return source.replace(/"(?:[^"\\]|\\.)*"|\{\}|\[\]|[{}[\],:]|\s+/g, (token) => {
    if (token === "{" || token === "[") {
      depth++;
      return token + line();
    }
    if (token === "}" || token === "]") {
      depth--;
      return line() + token;
    }
    return token === "," ? token + line() : token === ":" ? ": " : token.trim();
  });
}
