import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Costs } from "../types.ts";
import { Problem } from "./controls.tsx";
import { Bars, colour, Figures, percent, Section } from "./parts.tsx";
import { useData } from "./requests.ts";
import { Empty } from "./run-rows.tsx";

const RANGES = { 7: "7 days", 30: "30 days", 90: "90 days", 364: "A year" };
const VERDICTS = ["accepted", "neutral", "rejected"] as const;
const RENEW_MS = 30_000;

export function CostsPage(): JSX.Element {
  const [days, setDays] = useState("30");
  const { data, problem } = useData<Costs>(`api/costs?days=${days}`, RENEW_MS);
  return (
    <>
      <h1>Costs</h1>
      <div class="filters">
        {Object.entries(RANGES).map(([value, label]) => (
          <button key={value} type="button" aria-pressed={value === days} onClick={() => setDays(value)}>
            {label}
          </button>
        ))}
      </div>
      <Problem problem={problem} />
      {!data && !problem && <p class="muted">Adding up…</p>}
      {data?.vendors.length === 0 && <Empty title="Nothing spent">No agent was called in this time.</Empty>}
      {data && data.vendors.length > 0 && (
        <>
          <Figures figures={data.figures} />
          <Section id="periods" title={`Each ${data.period}`}>
            <Columns costs={data} />
          </Section>
          <Section id="where" title="Where it went">
            <div class="pair">
              <Bars name="Step" bars={data.by.step} />
              <div>
                <Bars name="Vendor" bars={data.by.vendor} />
                <Bars name="Command" bars={data.by.skill} />
              </div>
            </div>
          </Section>
          <Section id="reviewers" title="What the panel made of each reviewer's findings">
            <Reviewers costs={data} />
          </Section>
        </>
      )}
    </>
  );
}

function Columns({ costs: { periods, vendors } }: { costs: Costs }): JSX.Element {
  const most = Math.max(...periods.map(({ usd }) => usd.reduce((sum, one) => sum + one, 0)));
  if (most === 0) return <p class="muted">No call had a known price above zero. [prices] in config.toml sets them.</p>;
  return (
    <figure class="card">
      <p class="axis muted">${most.toFixed(2)}</p>
      <ol class="columns">
        {periods.map(({ name, usd, cost }) => (
          <li key={name} title={`${name}: ${cost}`} aria-label={`${name}: ${cost}`}>
            {usd.map((one, at) => (
              <i key={vendors[at]} class={colour(at)} style={{ height: percent(one / most) }} />
            ))}
          </li>
        ))}
      </ol>
      <p class="axis muted">
        <span>{periods[0]?.name}</span>
        <span>{periods.at(-1)?.name}</span>
      </p>
      <Legend keys={vendors.map((name, at) => [name, colour(at)])} />
    </figure>
  );
}

function Reviewers({ costs: { reviewers } }: { costs: Costs }): JSX.Element {
  if (reviewers.length === 0) return <p class="muted">No finding was voted on in this time.</p>;
  return (
    <figure class="card">
      <table class="chart" aria-label="Reviewers">
        <thead>
          <tr>
            <th>Reviewer</th>
            <td />
            <th>Accepted</th>
            <th class="wide">Findings</th>
            <th class="wide">Cost for each accepted</th>
          </tr>
        </thead>
        <tbody>
          {reviewers.map((row) => {
            const all = row.accepted + row.neutral + row.rejected;
            return (
              <tr key={`${row.name} ${row.vendor}`}>
                <th scope="row">
                  {row.name} <span class="muted">{row.vendor}</span>
                </th>
                <td class="plot stacked">
                  {VERDICTS.map((verdict) => (
                    <i
                      key={verdict}
                      class={verdict}
                      style={{ width: percent(row[verdict] / all) }}
                      title={`${row[verdict]} ${verdict}`}
                    />
                  ))}
                </td>
                <td>{Math.round((100 * row.accepted) / all)}%</td>
                <td class="wide">{all}</td>
                <td class="wide">{row.each}</td>
              </tr>
            );
          })}
        </tbody>
      </table>
      <Legend keys={VERDICTS.map((verdict) => [verdict, verdict])} />
    </figure>
  );
}

function Legend({ keys }: { keys: [name: string, look: string][] }): JSX.Element {
  return (
    <figcaption class="legend muted">
      {keys.map(([name, look]) => (
        <span key={name}>
          <i class={look} /> {name}
        </span>
      ))}
    </figcaption>
  );
}
