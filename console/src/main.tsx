// Logs in by a link, a cookie or the form, and then shows the console.

import { render } from "preact";
import { API, get, LOGGED_OUT, post, Refused } from "./api/http";
import type { Session } from "./api/types";
import { Login } from "./pages/Login";
import { Shell } from "./Shell";
import { applyTheme } from "./ui/theme";

const LINK = "#login=";

const showLogin = (cause?: Error) => render(<Login cause={cause} enter={enter} />, document.body);

async function enter() {
  render(<Shell session={await get<Session>("session")} />, document.body);
}

async function start() {
  let cause: Error | undefined;
  if (location.hash.startsWith(LINK)) {
    const link = location.hash.slice(LINK.length);
    history.replaceState(null, "", location.pathname);
    await post(`${API}/link`, { link }).catch((error) => {
      cause = error;
    });
  }
  await enter().catch((error) =>
    showLogin(error instanceof Refused && error.status === 401 ? cause : error),
  );
  addEventListener(LOGGED_OUT, () => showLogin());
}

// A link that is pasted into an open console changes only the fragment.
addEventListener("hashchange", () => location.hash.startsWith(LINK) && location.reload());
applyTheme();
start();
