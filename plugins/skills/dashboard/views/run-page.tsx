// One run. The dashboard draws it live, and `larch report` writes it to a file.
import type { ComponentChildren, JSX } from "preact";
import type { Diff, RunView } from "../types.ts";
import { DiffView, Finding, type FindingActions, Headline } from "./diff.tsx";
import { Badge, Bars, Figures, Output, PullLink, Section, Title } from "./parts.tsx";
import { Timeline } from "./timeline.tsx";

interface Props {
  run: RunView;
  /** Undefined while it loads. */
  diff?: Diff;
  /** What steers the run, in place of the words on how to go on. */
  controls?: ComponentChildren;
  actions?: FindingActions;
}

export function RunPage({ run, diff, controls, actions }: Props): JSX.Element {
  const { summary, evidence, timeline, checks, findings, refusals, plan } = run;
  const sections: [id: string, title: string, content: ComponentChildren][] = [
    ["summary", "The coder's summary", summary && <div class="card prose">{summary}</div>],
    ["evidence", "Evidence", evidence.length > 0 && <Evidence run={run} />],
    ["timeline", "Timeline", <Timeline key="timeline" rows={timeline} />],
    ["checks", "Checks", checks.length > 0 && <Checks run={run} />],
    ["findings", "Findings", <Findings key="findings" run={run} actions={actions} />],
    [
      "diff",
      "Diff",
      diff ? <DiffView diff={diff} findings={findings} actions={actions} /> : <p class="muted">Loading…</p>,
    ],
    ["cost", "Cost", <Spending key="cost" run={run} />],
    ["refusals", "Refused by the sandbox", refusals.length > 0 && <Refusals run={run} />],
    ["plan", "Task or plan", plan && <div class="card prose">{plan}</div>],
  ];
  const shown = sections.filter(([, , content]) => content);
  return (
    <>
      <p class="meta muted">
        <Badge tone={run.tone}>{run.outcome}</Badge>
        <span>{run.repository}</span>
        <span>{run.command}</span>
        <code>{run.id}</code>
        <span>{new Date(run.startedAt).toISOString().slice(0, 16).replace("T", " ")} UTC</span>
        <PullLink run={run} />
      </p>
      <h1>
        <Title run={run} />
      </h1>
      {run.isUnconfined && (
        <p class="card bad" role="alert">
          This run used --no-sandbox: its agents and checks were not confined.
        </p>
      )}
      {controls ?? <Ending run={run} />}
      <Figures figures={run.figures} />
      <nav class="sections" aria-label="Sections">
        {shown.map(([id, title]) => (
          <a key={id} href={`#${id}`}>
            {title}
          </a>
        ))}
      </nav>
      {shown.map(([id, title, content]) => (
        <Section key={id} id={id} title={title}>
          {content}
        </Section>
      ))}
    </>
  );
}

export function Ending({ run: { line, hint, tone, need } }: { run: RunView }): JSX.Element {
  return (
    <div class={`card ending edge-${tone}`} id="ending">
      <p class="prose">{need?.message ?? line}</p>
      {need?.detail && <Output label="What it is about">{need.detail}</Output>}
      {hint && <p class="prose muted">{hint}</p>}
    </div>
  );
}

function Evidence({ run }: { run: RunView }): JSX.Element {
  return (
    <div class="card">
      <table class="evidence">
        <tbody>
          {run.evidence.map(({ kind, subject, result, tone }, at) => (
            <tr key={at}>
              <th scope="row">{kind}</th>
              <td>
                <code>{subject}</code>
              </td>
              <td class={tone}>{result}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Checks({ run: { checks } }: { run: RunView }): JSX.Element {
  return (
    <div class="card checks">
      {checks.map(({ command, passed, about, output }, at) => (
        // New ones come first, and one that the reader has opened must stay open.
        <details key={checks.length - at}>
          <summary>
            <Badge tone={passed ? "good" : "bad"}>{passed ? "passed" : "failed"}</Badge> <code>{command}</code>{" "}
            <span class="muted">{about}</span>
          </summary>
          <Output label={`Output of ${command}`}>{output || "It printed nothing."}</Output>
        </details>
      ))}
    </div>
  );
}

function Findings({ run, actions }: { run: RunView; actions?: FindingActions }): JSX.Element {
  const { findings, losses, hasReview } = run;
  const placed = findings.filter(({ row }) => row !== undefined);
  return (
    <>
      {losses.map((loss, at) => (
        <p key={at} class="warn">
          {loss}
        </p>
      ))}
      {findings.length === 0 && (
        <p class="muted">{hasReview ? "The panel has no finding." : "No review has finished."}</p>
      )}
      {placed.length > 0 && (
        <ul class="card index">
          {placed.map((finding) => (
            <li key={finding.anchor}>
              <Headline finding={finding} />{" "}
              <a href={`#${finding.anchor}`}>
                {finding.file}:{finding.line}
              </a>
            </li>
          ))}
        </ul>
      )}
      {findings.map((one) => one.row === undefined && <Finding key={one.anchor} finding={one} actions={actions} />)}
    </>
  );
}

function Spending({ run: { spending } }: { run: RunView }): JSX.Element {
  if (spending.step.length === 0) return <p class="muted">No call has ended.</p>;
  return (
    <>
      {spending.cached && <p class="muted">From the vendors' caches: {spending.cached}.</p>}
      <div class="pair">
        <Bars name="Step" bars={spending.step} />
        <Bars name="Vendor" bars={spending.vendor} />
      </div>
    </>
  );
}

function Refusals({ run }: { run: RunView }): JSX.Element {
  return (
    <div class="card">
      <table class="refusals">
        <tbody>
          {run.refusals.map(({ kind, target, step, note }, at) => (
            <tr key={at}>
              <td class="bad">{kind}</td>
              <td>
                <code>{target}</code>
              </td>
              <td>{step}</td>
              <td class="muted">{note}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
