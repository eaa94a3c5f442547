// Each page's main task, on a queue manager that is in use.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, afterEach, before, describe, it } from "node:test";
import { Tab } from "./browser";
import { buildEstate, MARKUP, orders } from "./estate";
import type { QueueManager } from "./server";

describe("a queue manager in use", () => {
  let quay: QueueManager;
  let tab: Tab;
  before(async () => {
    quay = await buildEstate();
    tab = await Tab.open(quay.url, "admin");
  });
  afterEach(async () => {
    await tab.page.keyboard.press("Escape");
    tab.verify();
    tab.tolerated = /^$/;
  });
  after(() => tab.close());

  it("draws partners and cluster members", async () => {
    await tab.go("map");
    for (const name of [
      "QUAY.BANK: Retrying",
      "DEPOT.QUAY: Running",
      "TO.QUAY: Running",
      "TO.DEPOT",
    ]) {
      await tab.field(name).waitFor();
    }
    await tab.see("Cluster SHOP");
    await tab.picture("map");
  });

  it("leads with what is wrong", async () => {
    await tab.go("");
    await tab.row("Channel retrying", "QUAY.BANK", "cannot be reached").waitFor();
    await tab.row("Queue filling", "ORDERS.NEW", "120 of 140").waitFor();
    await tab.row("No consumer", "MARKUP").waitFor();
    await tab.row("Dead letters", "3 messages").waitFor();
    await tab.row("Certificate expiry").waitFor();
    await tab.picture("overview");
  });

  it("charts a queue as it fills", async () => {
    await tab.go("queues/DEV.QUEUE.1");
    await tab.see("0 of 5,000");
    await quay.put("DEV.QUEUE.1", orders(40));
    await tab.see(/puts [1-9]|puts 0\.\d/, tab.panel("Messages a second"));
    await tab.see("depth 40", tab.panel("Messages waiting"));
    assert.equal(await tab.page.locator("canvas").count(), 2);
  });

  it("browses page by page, and decodes a message", async () => {
    await tab.go("queues/ORDERS.NEW");
    await tab.see('"order":25,');
    await tab.picture("queue");
    await tab.press("Next page");
    await tab.press("Open message 26");
    await tab.see('"order": 26,', tab.dialog());
    await tab.see("MQSTR", tab.panel("Descriptor"));
    const [download] = await Promise.all([
      tab.page.waitForEvent("download"),
      tab.page.getByText("Download").click(),
    ]);
    assert.equal(readFileSync(await download.path(), "utf8"), orders(26).at(-1));
    await tab.page.keyboard.press("Escape");
    await tab.page.locator("[aria-label='Open message 26']:focus").waitFor();
    await tab.press("Previous page");
    await tab.see('"order":1,');
  });

  it("shows markup as text", async () => {
    await tab.go("queues/MARKUP");
    await tab.see(MARKUP, tab.page.locator(".page-head"));
    await tab.press("Open message 1");
    await tab.see(MARKUP, tab.page.locator("pre.body"));
    await tab.see(MARKUP, tab.panel("Properties"));
    assert.equal(await tab.page.locator("main img, main script").count(), 0);
  });

  it("creates, edits and deletes a queue, and shows the MQSC", async () => {
    await tab.go("objects");
    await tab.press("Create");
    await tab.field("DESCR").fill("Ann's') PUT(DISABLED");
    await tab.page.getByLabel("Name", { exact: true }).fill("new/queue");
    await tab.field("MAXDEPTH").fill("many");
    await tab.dialog().locator("[type=submit]").click();
    await tab.see("MAXDEPTH", tab.page.getByRole("alert"));
    await tab.field("MAXDEPTH").fill("7");
    await tab.picture("create");
    await tab.confirm("DEFINE QLOCAL('new/queue') DESCR('Ann''s'') PUT(DISABLED') MAXDEPTH(7)");
    await tab.press("Edit new/queue");
    await tab.page.getByText("more attributes").click();
    await tab.page.locator("#attribute-SHARE").selectOption("NO");
    await tab.confirm("ALTER QLOCAL('new/queue') NOSHARE");
    assert.match(
      await quay.mqsc("DISPLAY QLOCAL('new/queue') ALL"),
      /MAXDEPTH\(7\).*PUT\(ENABLED\).*NOSHARE/s,
    );
    await tab.picture("objects");
    await tab.page.getByRole("link", { name: "new/queue" }).click();
    await tab.see("0 of 7");
    tab.tolerated = /status of 404/;
    await tab.press("Delete new/queue");
    await tab.confirm("DELETE QLOCAL('new/queue')");
    await tab.see("There is no such local queue");
  });

  it("lists every type of object, and edits those that are not queues", async () => {
    await quay.mqsc(
      "DEFINE NAMELIST(LIST)\nDEFINE SUB('a sub') TOPICSTR('news') DEST(DEV.QUEUE.3)",
    );
    for (const type of ["TOPIC", "LISTENER", "SERVICE", "PROCESS", "AUTHINFO", "COMMINFO"]) {
      await tab.go(`objects/${type}`);
      await tab.page.locator(`[aria-current][href$=${type}]`).waitFor();
      await tab.see(/^\d+ shown/);
    }
    const edits = [
      ["NAMELIST", "LIST", "NAMES", "A\nb", "ALTER NAMELIST('LIST') NAMES('A','b')"],
      [
        "CHANNEL",
        "DEPOT.QUAY",
        "DESCR",
        "In",
        "ALTER CHANNEL('DEPOT.QUAY') CHLTYPE(RCVR) DESCR('In')",
      ],
      ["SUB", "a sub", "DEST", "MARKUP", "ALTER SUB('a sub') DEST('MARKUP')"],
      ["QMGR", "QUAY", "DESCR", "Quay", "ALTER QMGR DESCR('Quay')"],
    ] as const;
    for (const [type, name, keyword, value, mqsc] of edits) {
      await tab.go(`objects/${type}`);
      await tab.press(`Edit ${name}`);
      await tab.page.locator(`#attribute-${keyword}`).fill(value);
      await tab.confirm(mqsc);
    }
  });

  it("puts a test message", async () => {
    await tab.go("queues/DEV.QUEUE.3");
    await tab.press("Put a message");
    await tab.field("Text").fill("Grüße ⚓");
    await tab.field("Priority").fill("7");
    await tab.field("Correlation id").fill("nº 1");
    await tab.picture("put");
    await tab.confirm();
    await tab.press("Open message 1");
    await tab.see("Priority7");
    await tab.see("nº 1");
    assert.equal(await quay.run(["get", "DEV.QUEUE.3"]), "Grüße ⚓\n");
  });

  it("replays dead letters once they have somewhere to go", async () => {
    await tab.go("dead-letters");
    await tab.row("MQRC_UNKNOWN_OBJECT_NAME", "RETURNS").waitFor();
    await tab.picture("dead-letters");
    await tab.press("Open message 1");
    await tab.see("RETURNS", tab.panel("MQDLH"));
    await tab.picture("message");
    await tab.press("Close");
    await tab.field("Select message 3").check();
    await tab.press("Discard");
    await tab.confirm();
    await tab.field("Select message 3").waitFor({ state: "detached" });
    await tab.field("Select the page").check();
    await tab.press("Replay");
    await tab.dialog().locator("[type=submit]").click();
    await tab.see("2 stayed");
    await quay.mqsc("DEFINE QLOCAL(RETURNS)");
    await tab.confirm();
    await tab.see("There are no messages to browse");
    assert.equal(await quay.run(["get", "RETURNS", "--all"]), `${orders(2).join("\n")}\n`);
  });

  it("stops and starts a channel", async () => {
    await tab.go("channels");
    await tab.row("QUAY.BANK", "Retrying").waitFor();
    await tab.picture("channels");
    await tab.press("Stop DEV.APP.SVRCONN");
    await tab.confirm("STOP CHANNEL('DEV.APP.SVRCONN')");
    await tab.row("DEV.APP.SVRCONN", "Stopped").waitFor();
    await tab.press("Start DEV.APP.SVRCONN");
    await tab.confirm();
    await tab.row("DEV.APP.SVRCONN", "Inactive").waitFor();
  });

  it("shows open transactions, and ends a connection", async () => {
    const getter = quay.background("get", "DEV.QUEUE.3", "--wait", "600");
    const ended = new Promise((resolve) => getter.on("exit", resolve));
    await tab.go("connections");
    await tab.see("INVOICES", tab.panel("Open transactions"));
    await tab.see("Nothing is in doubt");
    const row = tab.row("quaymaster get", "DEV.QUEUE.3");
    await row.waitFor();
    await tab.picture("connections");
    await row.getByRole("button").click();
    await tab.confirm();
    assert.notEqual(await ended, 0);
  });

  it("stops and starts a flow and a transfer", async () => {
    await tab.go("flows");
    await tab.row("price", "Running").waitFor();
    await tab.picture("flows");
    for (const [verb, state] of [
      ["Stop", "Stopped"],
      ["Start", "Running"],
    ] as const) {
      for (const name of ["price", "manifests"]) {
        await tab.press(`${verb} ${name}`);
        await tab.confirm();
      }
      for (const name of ["price", "manifests"]) await tab.row(name, state).waitFor();
    }
  });

  it("runs MQSC, with completion, history and help", async () => {
    await tab.go("mqsc");
    const { keyboard } = tab.page;
    await tab.field("Command").fill("DISPLAY QLOCAL(ORDERS.N");
    await keyboard.press("Tab");
    await tab.page.waitForFunction(() =>
      document.querySelector("input")?.value.endsWith("ORDERS.NEW)"),
    );
    await keyboard.type(" CURDEPTH\n");
    await tab.see("CURDEPTH(120)");
    await keyboard.press("ArrowUp");
    await keyboard.type(" NONSENSE\n");
    await tab.see("AMQ8405I");
    await keyboard.type("HELP CLEAR\n");
    await tab.see("CLEAR", tab.page.locator("[role=log] > :nth-child(3) > :last-child"));
    await tab.picture("terminal");
  });

  it("lets a reader see everything and change nothing", async () => {
    const reader = await Tab.open(quay.url, "reader");
    const pages = {
      "queues/ORDERS.NEW": '"order":1,',
      channels: "QUAY.BANK",
      flows: "manifests",
      connections: "INVOICES",
      objects: "MARKUP",
    };
    for (const [path, text] of Object.entries(pages)) {
      await reader.go(path);
      await reader.row(text).waitFor();
      const name = /^(Create|Edit|Delete|Clear|Put a |Start|Stop|Discard|Disconnect)/;
      assert.equal(await reader.page.getByRole("button", { name }).count(), 0, path);
    }
    reader.tolerated = /status of 403/;
    await reader.go("mqsc");
    await reader.field("Command").fill("CLEAR QLOCAL(ORDERS.NEW)");
    await reader.page.keyboard.press("Enter");
    await reader.see("lacks the role MQWebAdmin");
    const stop = (who: Tab, headers: Record<string, string>) =>
      who.page.request.post(`${quay.url}api/runners/FLOWS.COMMANDS`, {
        headers,
        data: { command: "stop", names: ["price"] },
      });
    assert.equal((await stop(reader, { "ibm-mq-rest-csrf-token": "1" })).status(), 403);
    assert.equal((await stop(tab, {})).status(), 403);
    await reader.close();
  });

  it("holds a user to its own authorities over runners", async () => {
    const user = await Tab.open(`${quay.url}#/flows`, "app");
    user.tolerated = /status of 403/;
    await user.see("2035", user.page.getByRole("alert"));
    const order = (who: Tab, data: object) =>
      who.page.request.post(`${quay.url}api/runners/FLOWS.COMMANDS`, {
        headers: { "ibm-mq-rest-csrf-token": "1" },
        data,
      });
    assert.equal((await order(user, { command: "stop", names: ["price"] })).status(), 403);
    assert.equal((await order(tab, { command: "apply", text: "" })).status(), 400);
    assert.equal((await order(tab, { command: "stop", names: [] })).status(), 400);
    await user.close();
  });

  it("gives each refusal with its remedy", async () => {
    await tab.go("refusals");
    await tab.row('"reader"', "Put the user in the group MQWebAdmin").waitFor();
    await tab.row("FLOWS.COMMANDS", "SET AUTHREC").waitFor();
    await tab.picture("refusals");
  });
});
