// Chromium, watched for errors, violations of the content security policy and outside requests.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Browser, chromium, type Locator, type Page } from "playwright-core";
import { PASSWORD } from "./server";

const PATIENCE_MS = 30_000;
/** A folder for pictures of each page. */
const SCREENSHOTS = process.env.TEST_SCREENSHOTS;
/** Serves the files that were last built in place of the program's own, to spare a Cargo build. */
const FRESH = process.env.TEST_FRESH_ASSETS;

let browser: Promise<Browser> | undefined;

export const closeBrowser = async () => (await browser)?.close();

export class Tab {
  readonly page: Page;
  /** The browser reports each failed request as an error. A test names those that it causes. */
  tolerated = /^$/;
  private faults: string[] = [];

  private constructor(page: Page) {
    this.page = page;
  }

  static async open(url: string, user?: string): Promise<Tab> {
    browser ??= chromium.launch({
      executablePath: process.env.TEST_CHROMIUM ?? "/usr/bin/chromium",
    });
    const viewport = { width: 1280, height: 800 };
    const context = await (await browser).newContext({ ignoreHTTPSErrors: true, viewport });
    context.setDefaultTimeout(PATIENCE_MS);
    const tab = new Tab(await context.newPage());
    const { origin } = new URL(url);
    await tab.watch(origin);
    if (user) {
      const data = { username: user, password: PASSWORD };
      assert((await context.request.post(`${origin}/ibmmq/rest/v3/login`, { data })).ok());
    } else {
      tab.tolerated = /status of 401/;
    }
    await tab.page.goto(url);
    return tab;
  }

  /** Fails if anything has gone wrong since it was last called. */
  verify() {
    assert.deepEqual(this.faults.splice(0), []);
  }

  async close() {
    await this.page.context().close();
    this.verify();
  }

  async go(path: string) {
    await this.page.evaluate((hash) => {
      location.hash = hash;
    }, `#/${path}`);
  }

  see = (text: string | RegExp, within?: Locator) =>
    (within ?? this.page).getByText(text).filter({ visible: true }).first().waitFor();
  field = (label: string) => this.page.getByLabel(label);
  button = (name: string) => this.page.getByRole("button", { name, exact: true });
  press = (name: string) => this.button(name).click();
  panel = (name: string) => this.page.locator(`section[aria-label="${name}"]`);
  dialog = () => this.page.locator("dialog");

  /** The row of a table that has all of these texts. */
  row(...texts: (string | RegExp)[]): Locator {
    return texts
      .reduce((rows, hasText) => rows.filter({ hasText }), this.page.locator("tbody tr"))
      .first();
  }

  /** Submits the dialogue, after checking the MQSC that it shows. */
  async confirm(mqsc?: string) {
    if (mqsc) assert.equal(await this.dialog().locator("figure pre").textContent(), mqsc);
    await this.dialog().locator("[type=submit]").click();
    await this.dialog().waitFor({ state: "detached" });
  }

  async picture(name: string) {
    if (!SCREENSHOTS) return;
    for (const colorScheme of ["dark", "light"] as const) {
      await this.page.emulateMedia({ colorScheme });
      await this.page.screenshot({ path: join(SCREENSHOTS, `${name}-${colorScheme}.png`) });
    }
  }

  private async watch(origin: string) {
    const { page } = this;
    page.on("pageerror", (error) => this.faults.push(String(error.stack)));
    page.on("dialog", (dialog) => this.faults.push(`a script opened ${dialog.message()}`));
    page.on("console", (message) => {
      const isFault = ["error", "warning"].includes(message.type());
      if (isFault && !this.tolerated.test(message.text()))
        this.faults.push(`${message.text()} at ${message.location().url}`);
    });
    await page.addInitScript(() => {
      addEventListener("securitypolicyviolation", (it) =>
        console.error(`violated ${it.violatedDirective}`),
      );
    });
    await page.route(
      (url) => url.origin !== origin,
      (route) => {
        this.faults.push(`an outside request to ${route.request().url()}`);
        return route.abort();
      },
    );
    if (!FRESH) return;
    await page.route(/\/console\/[\w.]*$/, async (route) => {
      const path = join(
        "../crates/web/assets",
        route.request().url().split("/").at(-1) || "index.html",
      );
      const policy = (await route.fetch()).headers()["content-security-policy"] ?? "";
      await (existsSync(path)
        ? route.fulfill({ path, headers: { "content-security-policy": policy } })
        : route.abort());
    });
  }
}
