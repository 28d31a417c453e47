import type { JSX } from "preact";
import type { Inbox } from "../types.ts";
import { Answer, Pause } from "./controls.tsx";
import { Section } from "./parts.tsx";
import { Empty, FirstRun, More, RunRow } from "./run-rows.tsx";

export function InboxPage({ inbox, onMore }: { inbox: Inbox; onMore(): void }): JSX.Element {
  const { runs, total, working, hasRuns } = inbox;
  return (
    <>
      {!hasRuns && <FirstRun />}
      {hasRuns && total === 0 && (
        <Empty title="Nothing needs you">A run that has a question, or has stalled, will wait for you here.</Empty>
      )}
      {runs.map((run) => (
        <article key={run.id} class="card edge-warn" aria-label={run.title}>
          <RunRow run={run} line="" />
          <Answer key={run.need.asked} run={run.id} need={run.need} />
        </article>
      ))}
      <More shown={runs.length} total={total} onMore={onMore} />
      {working.length > 0 && (
        <Section id="working" title="At work">
          <ul class="card runs">
            {working.map((run) => (
              <li key={run.id}>
                <RunRow run={run}>
                  <Pause run={run.id} />
                </RunRow>
              </li>
            ))}
          </ul>
        </Section>
      )}
    </>
  );
}
