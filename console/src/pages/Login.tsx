// The form for a user and a password.

import { useEffect, useRef, useState } from "preact/hooks";
import { post, REST } from "../api/http";
import { Failure } from "../ui/parts";

export function Login({ cause, enter }: { cause?: Error; enter: () => Promise<void> }) {
  const [error, setError] = useState<Error>();
  const user = useRef<HTMLInputElement>(null);
  useEffect(() => {
    document.title = "Log in · Quaymaster";
    user.current?.focus();
  }, []);
  const submit = (event: Event & { currentTarget: HTMLFormElement }) => {
    event.preventDefault();
    post(`${REST}/login`, Object.fromEntries(new FormData(event.currentTarget)))
      .then(enter)
      .catch(setError);
  };
  return (
    <main class="login">
      <form class="panel" onSubmit={submit}>
        <h1>
          <img src="icon.svg" alt="" /> Quaymaster
        </h1>
        <label>
          <span>User</span>
          <input ref={user} name="username" autocomplete="username" required />
        </label>
        <label>
          <span>Password</span>
          <input name="password" type="password" autocomplete="current-password" required />
        </label>
        <Failure error={error ?? cause} />
        <button type="submit" class="primary">
          Log in
        </button>
        <p class="note">
          At a terminal, <code>quaymaster dev</code> prints a link that logs you in.
        </p>
      </form>
    </main>
  );
}
