// Every test, in one process, so that they share one browser.

import { after } from "node:test";
import { closeBrowser } from "./browser";
import { endAll } from "./server";
import "./fresh";
import "./operating";
import "./large";

after(() => Promise.all([closeBrowser(), endAll()]));
