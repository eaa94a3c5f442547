// Queue managers with many queues, or with several instances.

import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, it } from "node:test";
import { Tab } from "./browser";
import { QueueManager } from "./server";

const QUEUES = Number(process.env.TEST_QUEUES ?? 1000);

describe("large queue managers", () => {
  it(`finds one queue among ${QUEUES}`, async () => {
    const manager = await new QueueManager("LARGE").start();
    await manager.mqsc(
      Array.from({ length: QUEUES }, (_, index) => `DEFINE QLOCAL(MANY.${index})`).join("\n"),
    );
    await manager.put("MANY.777", ["one"]);
    const tab = await Tab.open(`${manager.url}#/queues`, "admin");
    await tab.see(/1–50 of [\d,]{5}/);
    await tab.press("Depth");
    assert.match((await tab.row().textContent()) ?? "", /^MANY.777/);
    await tab.picture("queues");
    await tab.page.keyboard.type(`/many.${QUEUES - 1}`);
    await tab.see(/^1 shown/);
    await tab.go("objects");
    await tab.row("MANY.0", "Local queue").waitFor();
    await tab.go("");
    await tab.row("No consumer", "MANY.777").waitFor();
    await tab.close();
    await manager.stop();
  });

  it("draws replicas, and reports one that is lost", async () => {
    const manager = new QueueManager("HA");
    await manager.start(["--replicas=3", "--listen=127.0.0.1:0", "--web=127.0.0.1:0"]);
    const tab = await Tab.open(`${manager.url}#/map`, "admin");
    await tab.page.locator(".good > .replica").nth(2).waitFor();
    const replica = await tab.page
      .locator(".replica", { hasText: "In sync" })
      .first()
      .textContent();
    const number = /instance(\d)/.exec(replica ?? "")?.[1];
    await manager.run(["--data", join(manager.folder, `replicas/${number}`), "endmqm", "-x", "HA"]);
    await tab.page.locator(".bad > .replica").waitFor();
    await tab.picture("replicas");
    await tab.go("");
    await tab.row("Replica out of touch").waitFor();
    await tab.close();
  });
});
