// A queue manager with a partner, a cluster and a runner, and with something wrong in each.

import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { closedPort, PASSWORD, QueueManager, silentServer } from "./server";

export const MARKUP = `<img src=x onerror=alert(1)><script>alert(2)</script>`;

export const orders = (count: number) =>
  Array.from({ length: count }, (_, index) =>
    JSON.stringify({ order: index + 1, item: "rope", metres: 20 + (index % 7) * 5 }),
  );

const member = ({ name, port }: QueueManager) => `
DEFINE CHANNEL(TO.${name}) CHLTYPE(CLUSRCVR) CONNAME('127.0.0.1(${port})') CLUSTER(SHOP)
SET CHLAUTH(TO.${name}) TYPE(ADDRESSMAP) ADDRESS('127.0.0.1') USERSRC(CHANNEL)`;

export async function buildEstate(): Promise<QueueManager> {
  const [quay, depot] = await Promise.all([
    new QueueManager("QUAY").start(),
    new QueueManager("DEPOT").start(),
  ]);
  await quay.mqsc(`${member(quay)}
ALTER QMGR REPOS(SHOP) DEADQ(DEV.DEAD.LETTER.QUEUE) SSLKEYR('${expiringKeyStore(quay.folder)}')
REFRESH SECURITY TYPE(SSL)
DEFINE QLOCAL(ORDERS.NEW) MAXDEPTH(140) DESCR('Orders from the shop')
DEFINE QLOCAL(ORDERS.PRICED)
DEFINE QLOCAL(INVOICES)
DEFINE QLOCAL(MARKUP) DESCR('${MARKUP}')
DEFINE QLOCAL(FLOWS.COMMANDS)
DEFINE QLOCAL(BANK) USAGE(XMITQ)
DEFINE CHANNEL(QUAY.BANK) CHLTYPE(SDR) XMITQ(BANK) CONNAME('127.0.0.1(${await closedPort()})')
START CHANNEL(QUAY.BANK)
DEFINE CHANNEL(DEPOT.QUAY) CHLTYPE(RCVR)
SET CHLAUTH(DEPOT.QUAY) TYPE(ADDRESSMAP) ADDRESS('127.0.0.1') USERSRC(CHANNEL)`);
  await depot.mqsc(`${member(depot)}
DEFINE CHANNEL(TO.QUAY) CHLTYPE(CLUSSDR) CONNAME('127.0.0.1(${quay.port})') CLUSTER(SHOP)
DEFINE QLOCAL(QUAY) USAGE(XMITQ)
DEFINE QREMOTE(RETURNS) RNAME(RETURNS) RQMNAME(QUAY) XMITQ(QUAY)
DEFINE CHANNEL(DEPOT.QUAY) CHLTYPE(SDR) XMITQ(QUAY) CONNAME('127.0.0.1(${quay.port})')
START CHANNEL(DEPOT.QUAY)`);
  await Promise.all([
    // QUAY has no such queue, so these become dead letters.
    depot.put("RETURNS", orders(3)),
    quay.put("ORDERS.NEW", orders(120)),
    quay.put("INVOICES", ["an invoice"]),
    quay.run(["put", "MARKUP", MARKUP, "--property", `note=${MARKUP}`]),
    quay.run(["user", "add", "reader", "--group", "MQWebAdminRO"], `${PASSWORD}\n`),
  ]);
  await startRunner(quay);
  return quay;
}

function expiringKeyStore(folder: string): string {
  const [key, store] = [join(folder, "key"), join(folder, "store.pem")];
  const request =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 9 -subj /CN=quay -keyout";
  const certificate = execFileSync("openssl", [...request.split(" "), key], { stdio: "pipe" });
  writeFileSync(store, `${readFileSync(key)}${certificate}`, { mode: 0o600 });
  return store;
}

/** The flow `invoice` waits for an answer that never comes, and so holds a transaction open. */
async function startRunner(quay: QueueManager) {
  const file = join(quay.folder, "flows.toml");
  mkdirSync(join(quay.folder, "outbox"));
  writeFileSync(
    file,
    `
[runner]
control = { endpoint = "here", queue = "FLOWS.COMMANDS", status_topic = "flows/status/node1", status_interval = 2 }
stop_timeout = 1
[endpoints.here]
local = "QUAY"
[flows.price]
summary = "Prices each order"
from = { endpoint = "here", queue = "DEV.QUEUE.2" }
steps = [{ put = "ORDERS.PRICED" }]
[flows.invoice]
summary = "Sends invoices to the ledger"
from = { endpoint = "here", queue = "INVOICES" }
steps = [{ http = "http://127.0.0.1:${await silentServer()}/", timeout = 600 }]
[transfers.manifests]
from = { directory = "outbox" }
to = { endpoint = "here", queue = "DEV.QUEUE.3" }
`,
  );
  quay.background("flows", "run", file);
}
