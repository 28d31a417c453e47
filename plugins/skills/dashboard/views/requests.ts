import { useEffect, useState } from "preact/hooks";
import type { Action, Reply } from "../types.ts";

export interface Loaded<Data> {
  /** The last that came, which stays while the server is out of reach. */
  data?: Data;
  problem?: Reply;
}

export const LIVE_MS = 400;
/** A page in the background only keeps its count of waiting runs. */
const HIDDEN_MS = 5000;
const UNREACHABLE: Reply = {
  message: "The dashboard's server does not answer.",
  hint: "Start `larch ui` again, and open the address that it prints. Your runs go on without it.",
};

/** Asks once or, with `everyMs`, again and again. */
export function useData<Data>(path: string | undefined, everyMs?: number): Loaded<Data> {
  const [loaded, setLoaded] = useState<Loaded<Data>>({});
  useEffect(() => {
    if (path === undefined) return;
    let [isWanted, tag] = [true, ""];
    let timer: ReturnType<typeof setTimeout> | undefined;
    const ask = async (): Promise<void> => {
      timer = undefined;
      const { data, problem, etag } = await request<Data>(path, { headers: { "If-None-Match": tag } });
      if (!isWanted) return;
      tag = etag ?? "";
      if (data || problem) setLoaded((last) => ({ data: data ?? last.data, problem }));
      if (everyMs) timer = setTimeout(ask, document.hidden ? HIDDEN_MS : everyMs);
    };
    const wake = (): void => {
      if (timer === undefined) return;
      clearTimeout(timer);
      void ask();
    };
    document.addEventListener("visibilitychange", wake);
    void ask();
    return () => {
      isWanted = false;
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", wake);
    };
  }, [path, everyMs]);
  return loaded;
}

export function useAction(run: string): Loaded<Reply> & { isBusy: boolean; send(action: Action): Promise<void> } {
  const [state, setState] = useState<Loaded<Reply> & { isBusy: boolean }>({ isBusy: false });
  const send = async (action: Action): Promise<void> => {
    setState({ isBusy: true });
    const init = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(action) };
    setState({ ...(await request<Reply>(`api/runs/${run}`, init)), isBusy: false });
  };
  return { ...state, send };
}

async function request<Data>(path: string, init: RequestInit): Promise<Loaded<Data> & { etag?: string | null }> {
  try {
    const response = await fetch(path, init);
    const etag = response.headers.get("etag");
    if (response.status === 304) return { etag };
    // A server that was started again on this port has another token.
    if (response.status === 403) return { problem: { ...UNREACHABLE, message: "This address is no longer valid." } };
    const body = await response.json();
    return response.ok ? { data: body as Data, etag } : { problem: body as Reply };
  } catch {
    return { problem: UNREACHABLE };
  }
}
