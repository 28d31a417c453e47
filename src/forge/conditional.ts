const MAX_KEPT = 512;
const MAX_KEPT_BYTES = 16 * 1024 * 1024;
const TIMEOUT_MS = 120_000;

export type Fetch = (url: string, init?: RequestInit) => Promise<Response>;

/** A fetch that repeats each GET with its last ETag. GitHub's 304 costs no rate limit, so polling is free. */
export function conditionalFetch(signal: AbortSignal, beforeWrite?: () => Promise<void>): Fetch {
  const kept = new Map<string, { etag: string; body: ArrayBuffer; headers: Headers }>();
  let keptBytes = 0;
  const forget = (url: string): void => {
    keptBytes -= kept.get(url)?.body.byteLength ?? 0;
    kept.delete(url);
  };
  /** The reply that has gone unused the longest is forgotten first. */
  const keep = (url: string, reply: { etag: string; body: ArrayBuffer; headers: Headers }): void => {
    forget(url);
    kept.set(url, reply);
    keptBytes += reply.body.byteLength;
    for (const oldest of kept.keys()) {
      if (kept.size <= MAX_KEPT && keptBytes <= MAX_KEPT_BYTES) return;
      forget(oldest);
    }
  };

  return async (url, init = {}) => {
    const isRead = (init.method ?? "GET") === "GET";
    // Here, since a request may have waited long for its turn, or be a repeat.
    if (!isRead) await beforeWrite?.();
    const last = isRead ? kept.get(url) : undefined;
    const headers = new Headers(init.headers);
    if (last) headers.set("if-none-match", last.etag);
    using deadline = startDeadline();
    const response = await fetch(url, { ...init, headers, signal: AbortSignal.any([signal, deadline.signal]) });
    if (last && response.status === 304) {
      keep(url, last);
      return replay(url, last.body, { headers: last.headers });
    }
    if (response.status === 204) return response;
    // Read here, a reply that breaks off is a failed request; octokit would take it for an empty one.
    const body = await response.arrayBuffer();
    const etag = response.headers.get("etag");
    if (isRead && response.status === 200 && etag && !response.redirected) {
      keep(url, { etag, body, headers: response.headers });
    }
    return replay(url, body, { status: response.status, headers: response.headers });
  };
}

/** `AbortSignal.timeout` cannot be called off, and would hold each finished request in memory until it fires. */
function startDeadline(): Disposable & { signal: AbortSignal } {
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(new DOMException("The operation timed out.", "TimeoutError")), TIMEOUT_MS);
  return { signal: late.signal, [Symbol.dispose]: () => clearTimeout(timer) };
}

function replay(url: string, body: ArrayBuffer, init: ResponseInit): Response {
  return Object.defineProperty(new Response(body, init), "url", { value: url });
}
