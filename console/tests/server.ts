// Real queue managers and runners, in temporary folders and on loopback.

import assert from "node:assert/strict";
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

export const PASSWORD = "passw0rd";

const BINARY = resolve(process.env.TEST_QUAYMASTER ?? "../target/debug/quaymaster");
const ROOT = mkdtempSync(join(tmpdir(), "console-"));
const children: ChildProcess[] = [];

export async function endAll() {
  await Promise.all(children.map(end));
  rmSync(ROOT, { recursive: true, force: true, maxRetries: 10 });
}

async function end(child: ChildProcess) {
  if (child.exitCode !== null || child.signalCode !== null) return;
  child.kill();
  const timer = setTimeout(() => child.kill("SIGKILL"), 10_000);
  await once(child, "exit");
  clearTimeout(timer);
}

/** A port on which nothing listens. */
export async function closedPort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** The port of a server that accepts connections and says nothing. */
export async function silentServer() {
  const server = createServer((socket) => socket.on("error", () => {}).unref()).unref();
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

export class QueueManager {
  readonly name: string;
  readonly folder = mkdtempSync(join(ROOT, "qm-"));
  port = 0;
  url = "";
  private process?: ChildProcess;
  private readonly env = {
    PATH: process.env.PATH,
    QUAYMASTER_DATA: this.folder,
    MQ_ADMIN_PASSWORD: PASSWORD,
    MQ_APP_PASSWORD: PASSWORD,
    BINARY,
  };

  constructor(name: string) {
    this.name = name;
  }

  async start(options = ["--listen=127.0.0.1:0", "--web=127.0.0.1:0"]) {
    return this.awaitStart(
      this.spawn(BINARY, ["dev", "--metrics=off", "--name", this.name, ...options]),
    );
  }

  /** Its `url` is then the link that logs in. */
  async startAtTerminal() {
    const command = 'exec "$BINARY" dev --metrics=off --listen=127.0.0.1:0 --web=127.0.0.1:0';
    return this.awaitStart(this.spawn("script", ["--quiet", "--command", command, "/dev/null"]));
  }

  /** Starts a command that goes on until the tests end. */
  background(...words: string[]): ChildProcess {
    const child = this.spawn(BINARY, words);
    child.stdout?.resume();
    return child;
  }

  async run(words: string[], input = ""): Promise<string> {
    const running = promisify(execFile)(BINARY, words, { env: this.env, maxBuffer: 64 << 20 });
    running.child.stdin?.on("error", () => {}).end(input);
    return (await running.catch((error) => assert.fail(`${error.message}${error.stdout}`))).stdout;
  }

  mqsc = (script: string) => this.run(["runmqsc", this.name], script);
  put = (queue: string, lines: string[]) =>
    this.run(["put", "--non-persistent", queue], lines.join("\n"));

  async stop() {
    if (this.process) await end(this.process);
  }

  private spawn(program: string, words: string[]): ChildProcess {
    const child = spawn(program, words, { env: this.env, stdio: ["pipe", "pipe", "ignore"] });
    children.push(child);
    return child;
  }

  private async awaitStart(child: ChildProcess) {
    this.process = child;
    assert(child.stdout);
    for await (const line of createInterface(child.stdout)) {
      this.url = /Console on (\S+)/.exec(line)?.[1] ?? this.url;
      this.port = Number(/(?:^Listening on 127.0.0.1:|name list 127.0.0.1\()(\d+)/.exec(line)?.[1]);
      if (this.port) break;
    }
    child.stdout.resume();
    assert(this.port, `${this.name} ended before it listened`);
    return this;
  }
}
