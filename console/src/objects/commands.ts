// The MQSC for a change to an object. No value can become a keyword or a second parameter.

import { quote } from "../api/mqsc";
import type { Attribute, Kind } from "../api/types";

/** The keyword that says which kind an object of a type is. */
export const KIND_KEYWORDS: Record<string, string> = {
  QUEUE: "TYPE",
  CHANNEL: "CHLTYPE",
  AUTHINFO: "AUTHTYPE",
};

/** As in `QLOCAL('ORDERS')`. */
export function subject({ type, kind }: Pick<Kind, "type" | "kind">, name: string): string {
  return type === "QMGR" ? type : `${type === "QUEUE" ? kind : type}(${quote(name)})`;
}

export function definition(
  verb: "DEFINE" | "ALTER",
  kind: Kind,
  name: string,
  changes: [Attribute, string][],
): string {
  const which = kind.type !== "QUEUE" && KIND_KEYWORDS[kind.type];
  const parameters = changes.map(([attribute, value]) => parameter(attribute, value));
  return [
    verb,
    subject(kind, name),
    ...(which ? [`${which}(${kind.kind})`] : []),
    ...parameters,
  ].join(" ");
}

function parameter({ keyword, shape }: Attribute, value: string): string {
  const word = (item: string) => (/^[\w-]+$/.test(item.trim()) ? item.trim() : quote(item));
  switch (shape) {
    case "Flag":
      return value === "YES" ? keyword : `NO${keyword}`;
    case "Text":
      return `${keyword}(${quote(value)})`;
    case "TextList":
      return `${keyword}(${value.split("\n").filter(Boolean).map(quote).join(",") || "''"})`;
    case "EnumList":
      return `${keyword}(${value.split(",").map(word).join(",")})`;
    default:
      return `${keyword}(${word(value)})`;
  }
}
