import type { ComponentChildren, JSX } from "preact";
import type { Bar, RunSummary, Tone } from "../types.ts";

interface Children {
  children: ComponentChildren;
}

export function Badge({ tone, children }: Children & { tone: Tone }): JSX.Element {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Section({ id, title, children }: Children & { id: string; title: string }): JSX.Element {
  return (
    <section id={id} aria-labelledby={`${id}-title`}>
      <h2 id={`${id}-title`}>{title}</h2>
      {children}
    </section>
  );
}

export function Figures({ figures }: { figures: [string, string][] }): JSX.Element {
  return (
    <dl class="card figures">
      {figures.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Title({ run }: { run: RunSummary }): JSX.Element {
  const isNumbered = run.issue !== undefined && !run.title.includes(`#${run.issue}`);
  return (
    <>
      {isNumbered && <span class="muted">#{run.issue} </span>}
      {run.title}
    </>
  );
}

export function PullLink({ run: { pullRequest } }: { run: RunSummary }): JSX.Element | null {
  if (!pullRequest) return null;
  return (
    <a href={pullRequest} target="_blank" rel="noreferrer">
      Pull request {/\d+$/.exec(pullRequest)?.[0].replace(/^/, "#")}
    </a>
  );
}

/** Long text that scrolls, also by keyboard. */
export function Output({ label, children }: Children & { label: string }): JSX.Element {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: Safari gives a scrolling box no focus by itself
    <section class="output" aria-label={label} tabIndex={0}>
      <pre>{children}</pre>
    </section>
  );
}

export function Bars({ name, bars }: { name: string; bars: Bar[] }): JSX.Element {
  return (
    <div class="card">
      <table class="chart" aria-label={name}>
        <thead>
          <tr>
            <th>{name}</th>
            <td />
            <th>Calls</th>
            <th class="wide">Input</th>
            <th class="wide">Output</th>
            <th>Cost</th>
          </tr>
        </thead>
        <tbody>
          {bars.map((bar) => (
            <tr key={bar.name}>
              <th scope="row">{bar.name}</th>
              <td class="plot">
                <i style={{ width: percent(bar.share) }} />
              </td>
              <td>{bar.calls}</td>
              <td class="wide">{bar.input}</td>
              <td class="wide">{bar.output}</td>
              <td>{bar.cost}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function percent(share: number): string {
  return `${(100 * share).toFixed(2)}%`;
}

/** The class that gives the nth vendor its colour. */
export function colour(nth: number): string {
  return `vendor-${nth % 5}`;
}
