// A new queue manager, which has nothing to show.

import assert from "node:assert/strict";
import { after, afterEach, before, describe, it } from "node:test";
import { Tab } from "./browser";
import { PASSWORD, QueueManager } from "./server";

describe("a new queue manager", () => {
  const manager = new QueueManager("QM1");
  let tab: Tab;
  before(async () => {
    tab = await Tab.open((await manager.startAtTerminal()).url);
  });
  afterEach(() => tab.verify());
  after(() => tab.close());

  it("logs in by the link that dev prints, and takes it out of the address", async () => {
    assert.match(manager.url, /#login=./);
    await tab.see("Busiest queues");
    assert.doesNotMatch(tab.page.url(), /login/);
  });

  it("reaches every page by keyboard, and says that each is empty", async () => {
    const pages = {
      q: "DEV.QUEUE.1",
      d: /no messages to browse|no dead-letter queue/,
      c: "DEV.APP.SVRCONN",
      m: "No clients",
      n: "No application is connected",
      r: "Nobody has been refused",
      f: "No runner publishes",
      b: "Local queue",
      o: "Every queue is empty and idle",
      t: "Tab completes",
    };
    for (const [key, text] of Object.entries(pages)) {
      await tab.page.keyboard.type(`g${key}`);
      await tab.see(text);
      await tab.picture(`empty-${key}`);
    }
  });

  it("keeps the chosen theme", async () => {
    const ground = () =>
      tab.page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
    const light = await ground();
    await tab.press("Switch between light and dark");
    await tab.page.reload();
    await tab.button("Log out").waitFor();
    assert.notEqual(await ground(), light);
    await tab.press("Switch between light and dark");
  });

  it("refuses the link a second time, and then takes a password", async () => {
    await tab.press("Log out");
    await tab.button("Log in").waitFor();
    await tab.page.goto(manager.url);
    await tab.see("The link has been used");
    await tab.picture("login");
    await tab.field("User").fill("admin");
    await tab.field("Password").fill("wrong");
    await tab.press("Log in");
    await tab.see("The login failed");
    await tab.field("Password").fill(PASSWORD);
    await tab.page.keyboard.press("Enter");
    await tab.see("Busiest queues");
  });

  it("says so when the queue manager stops answering", async () => {
    tab.tolerated = /Failed to load resource/;
    await manager.run(["endmqm", "-i", "QM1"]);
    await tab.see("What is shown may be out of date");
  });
});
