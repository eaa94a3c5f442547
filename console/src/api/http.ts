// Requests to the server that served the page.

export const API = "/ibmmq/console/api";
export const REST = "/ibmmq/rest/v3";
export const LOGGED_OUT = "logged-out";

const PATIENCE_MS = 120_000;

export class Refused extends Error {
  /** The status of HTTP, or 0 if there was no answer. */
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

interface Options {
  method?: string;
  headers?: Record<string, string>;
  body?: string;
}

export async function request(path: string, options: Options = {}): Promise<Response> {
  const headers = { "ibm-mq-rest-csrf-token": "console", ...options.headers };
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const response = await fetch(path, { ...options, headers, signal }).catch(() => {
    throw new Refused(0, "The queue manager does not answer.");
  });
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event(LOGGED_OUT));
  const error = (await response.json().catch(() => undefined))?.error?.[0];
  const text = error
    ? `${error.message} ${error.action}`
    : `The server answered ${response.status}.`;
  throw new Refused(response.status, text);
}

export async function get<T>(path: string, query?: Record<string, string>): Promise<T> {
  return (await request(`${API}/${path}${query ? `?${new URLSearchParams(query)}` : ""}`)).json();
}

export function post(path: string, body: unknown): Promise<Response> {
  const headers = { "content-type": "application/json" };
  return request(path, { method: "POST", headers, body: JSON.stringify(body) });
}

export const queuePath = (name: string) => `queues/${encodeURIComponent(name)}`;
