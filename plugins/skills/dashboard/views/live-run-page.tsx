import type { JSX } from "preact";
import type { Diff, RunView } from "../types.ts";
import { Answer, Dismiss, Pause, Problem } from "./controls.tsx";
import { LIVE_MS, useData } from "./requests.ts";
import { Ending, RunPage } from "./run-page.tsx";

export function LiveRunPage({ id }: { id: string }): JSX.Element {
  const { data: run, problem } = useData<RunView>(`api/runs/${id}`, LIVE_MS);
  const { data: diff } = useData<Diff>(run && `api/runs/${id}/diff?${encodeURIComponent(run.diffKey)}`);
  return (
    <>
      <Problem problem={problem} />
      {run && (
        <RunPage
          run={run}
          diff={diff}
          controls={<Controls run={run} />}
          actions={(finding) => <Dismiss run={id} finding={finding} />}
        />
      )}
    </>
  );
}

function Controls({ run }: { run: RunView }): JSX.Element {
  if (run.need) {
    return (
      <div class="card edge-warn">
        <Answer key={run.need.asked} run={run.id} need={run.need} />
      </div>
    );
  }
  if (run.state !== "running" && run.state !== "queued") return <Ending run={run} />;
  return (
    <div class="card edge-live now">
      <p>{run.line}</p>
      <Pause run={run.id} />
    </div>
  );
}
