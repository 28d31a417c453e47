import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { RunList } from "../types.ts";
import { Problem } from "./controls.tsx";
import { LIVE_MS, useData } from "./requests.ts";
import { Empty, FirstRun, More, RunRow } from "./run-rows.tsx";

const PAGE = 50;
const STATES = { going: "Going on", parked: "Needs a person", done: "Done", failed: "Failed or refused" };

export function RunsPage(): JSX.Element {
  const [filter, setFilter] = useState(() => new URLSearchParams(location.hash.split("?")[1]));
  const [limit, setLimit] = useState(PAGE);
  const { data, problem } = useData<RunList>(`api/runs?${filter}&limit=${limit}`, LIVE_MS);
  const set = (name: string, value: string): void => {
    const next = new URLSearchParams(filter);
    if (value) next.set(name, value);
    else next.delete(name);
    // The filters are in the address, so that they outlast a look at one run.
    history.replaceState(null, "", `#/runs${next.size > 0 ? `?${next}` : ""}`);
    setFilter(next);
    setLimit(PAGE);
  };
  const select = (name: string, all: string, options: string[][]): JSX.Element => (
    <select aria-label={name} value={filter.get(name) ?? ""} onChange={(event) => set(name, event.currentTarget.value)}>
      {[["", all], ...options].map(([value, label = value]) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
  return (
    <>
      <h1>Runs {data && <span class="muted">{data.total.toLocaleString("en-US")}</span>}</h1>
      <search class="filters">
        <input
          type="search"
          aria-label="Search"
          placeholder="Title, #issue or run"
          value={filter.get("text") ?? ""}
          onInput={(event) => set("text", event.currentTarget.value)}
        />
        {select("state", "Any state", Object.entries(STATES))}
        {select("repository", "Any repository", data?.repositories.map((name) => [name]) ?? [])}
        {select("command", "Any command", data?.commands.map((name) => [name]) ?? [])}
      </search>
      <Problem problem={problem} />
      {data?.total === 0 &&
        (data.commands.length > 0 ? <Empty title="No run matches">Try fewer filters.</Empty> : <FirstRun />)}
      {data && data.total > 0 && (
        <>
          <ul class="card runs">
            {data.runs.map((run) => (
              <li key={run.id}>
                <RunRow run={run} />
              </li>
            ))}
          </ul>
          <More shown={data.runs.length} total={data.total} onMore={() => setLimit(limit * 2)} />
        </>
      )}
    </>
  );
}
