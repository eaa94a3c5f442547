// The page that is shown is in the fragment of the address, as `#/page/name`.

import { useEffect, useState } from "preact/hooks";

export const href = (...parts: string[]) => `#/${parts.map(encodeURIComponent).join("/")}`;

function read(): string[] {
  try {
    return location.hash.slice(2).split("/").map(decodeURIComponent);
  } catch {
    return [];
  }
}

export function useRoute(): string[] {
  const [route, setRoute] = useState(read);
  useEffect(() => {
    const follow = () => setRoute(read());
    follow();
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}
