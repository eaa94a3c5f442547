// MQSC through the REST API.

import { post, REST, Refused } from "./http";

/** What a DISPLAY found, by keywords in lower case. */
export type Row = Record<string, unknown>;

interface Answer {
  overallCompletionCode: number;
  commandResponse: { reasonCode: number; text?: string[]; message?: string[]; parameters?: Row }[];
}

const NOT_AUTHORIZED = 2035;
/** The reasons that mean only that there is nothing to show. */
const NOT_FOUND = [2085, 2428, 3065, 3174, 3200, 3250, 3251, 4032];

export const quote = (text: string) => `'${text.replaceAll("'", "''")}'`;

export class Mqsc {
  private readonly path: string;

  constructor(queueManager: string) {
    this.path = `${REST}/admin/action/qmgr/${encodeURIComponent(queueManager)}/mqsc`;
  }

  /** What runmqsc would print, whether or not the command fails. */
  async say(command: string): Promise<{ failed: boolean; texts: string[] }> {
    const answer = await this.send({ type: "runCommand", parameters: { command } });
    const texts = answer.commandResponse.flatMap((each) => each.text ?? []);
    return { failed: answer.overallCompletionCode !== 0, texts };
  }

  /** Runs a command that must succeed. */
  async run(command: string): Promise<string> {
    const { failed, texts } = await this.say(command);
    if (failed) throw new Refused(400, texts.join("\n"));
    return texts.join("\n");
  }

  async display(
    qualifier: string,
    name?: string,
    wanted = ["all"],
    parameters = {},
  ): Promise<Row[]> {
    const order = { command: "display", qualifier, name, parameters, responseParameters: wanted };
    const { commandResponse } = await this.send({ type: "runCommandJSON", ...order });
    const rows = commandResponse.flatMap((each) => (each.parameters ? [each.parameters] : []));
    const failure = commandResponse.find(
      (it) => it.reasonCode && !NOT_FOUND.includes(it.reasonCode),
    );
    if (!failure || rows.length > 0) return rows;
    const status = failure.reasonCode === NOT_AUTHORIZED ? 403 : 400;
    throw new Refused(status, failure.message?.join("\n") ?? `Reason ${failure.reasonCode}`);
  }

  private async send(order: object): Promise<Answer> {
    return (await post(this.path, order)).json();
  }
}
