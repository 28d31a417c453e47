import type { ComponentChildren, JSX } from "preact";
import type { RunSummary } from "../types.ts";
import { Badge, PullLink, Title } from "./parts.tsx";

const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

export function RunRow({
  run,
  line = run.line,
  children,
}: {
  run: RunSummary;
  line?: string;
  children?: ComponentChildren;
}): JSX.Element {
  return (
    <div class="run">
      <Badge tone={run.tone}>{run.outcome}</Badge>
      <div class="about">
        <a class="title" href={`#/runs/${run.id}`}>
          <Title run={run} />
        </a>
        {line && <p class="line muted">{line}</p>}
        <p class="meta muted">
          <span>{run.repository}</span>
          <span>{run.command}</span>
          <time dateTime={new Date(run.updatedAt).toISOString()} title={new Date(run.updatedAt).toLocaleString()}>
            {ago(run.updatedAt)}
          </time>
          <PullLink run={run} />
        </p>
      </div>
      {children}
      <span class="number">{run.cost}</span>
    </div>
  );
}

export function Empty({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <div class="card empty">
      <h2>{title}</h2>
      <p class="muted">{children}</p>
    </div>
  );
}

export function FirstRun(): JSX.Element {
  return (
    <Empty title="No runs yet">
      In a repository, try <code>larch review</code> or <code>larch implement "your task"</code>. It will show up here.
    </Empty>
  );
}

export function More({ shown, total, onMore }: { shown: number; total: number; onMore(): void }): JSX.Element | null {
  if (shown >= total) return null;
  return (
    <button type="button" class="more" onClick={onMore}>
      Show more ({(total - shown).toLocaleString("en-US")} left)
    </button>
  );
}

function ago(time: number): string {
  const passed = Date.now() - time;
  const [unit, ms] = UNITS.find(([, length]) => passed >= length) ?? [];
  return unit && ms ? new Intl.RelativeTimeFormat("en").format(-Math.floor(passed / ms), unit) : "just now";
}
