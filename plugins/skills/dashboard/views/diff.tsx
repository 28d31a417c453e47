import { type ComponentChildren, Fragment, type JSX } from "preact";
import type { Diff, DiffFile, FindingView, Tone } from "../types.ts";
import { Badge } from "./parts.tsx";

/** What stands under a finding on a page that can act. */
export type FindingActions = (finding: FindingView) => ComponentChildren;

interface Shown {
  findings: FindingView[];
  actions?: FindingActions;
}

const VERDICTS: Record<FindingView["verdict"], Tone> = { accepted: "bad", neutral: "warn", rejected: "muted" };
const STATES: Record<string, Tone> = { fixed: "good", dismissed: "muted" };
const SIGNS: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };

export function DiffView({ diff, findings, actions }: Shown & { diff: Diff }): JSX.Element {
  if (diff.missing) return <p class="muted">{diff.missing}</p>;
  return (
    <>
      <p class="muted">
        {diff.files.length} {diff.files.length === 1 ? "file" : "files"} · <code>git diff {diff.range}</code>
      </p>
      {diff.files.map((file) => (
        <File
          key={file.path}
          file={file}
          findings={findings.filter((finding) => finding.file === file.path && finding.row !== undefined)}
          actions={actions}
        />
      ))}
    </>
  );
}

function File({ file, findings, actions }: Shown & { file: DiffFile }): JSX.Element {
  const byRow = Map.groupBy(findings, ({ row }) => row);
  return (
    <details class="card file" open={file.isOpen || findings.length > 0}>
      <summary>
        <code>
          {file.oldPath && `${file.oldPath} → `}
          {file.path}
        </code>{" "}
        <span class="good">+{file.added}</span> <span class="bad">−{file.removed}</span>{" "}
        <span class="muted">{file.about}</span>
      </summary>
      {file.rows.map(([text, before, after], row) => (
        <Fragment key={row}>
          <div class={`row ${SIGNS[text.charAt(0)] ?? ""}`} data-before={before} data-after={after}>
            <span>{text}</span>
          </div>
          {byRow.get(row)?.map((finding) => (
            <Finding key={finding.anchor} finding={finding} actions={actions} />
          ))}
        </Fragment>
      ))}
      {file.rest && <p class="muted">{file.rest}</p>}
    </details>
  );
}

export function Headline({ finding }: { finding: FindingView }): JSX.Element {
  const { id, title, verdict, state, votes, severity, about } = finding;
  const yes = votes.filter(({ vote }) => vote === "yes").length;
  return (
    <>
      <Badge tone={state && state in STATES ? "muted" : VERDICTS[verdict]}>
        {votes.length > 0 ? `${verdict} ${yes}/${votes.length}` : "no vote"}
      </Badge>{" "}
      {state && <Badge tone={STATES[state] ?? "warn"}>{state}</Badge>}{" "}
      <strong>
        {id} {title}
      </strong>{" "}
      <span class="muted">
        {severity} · {about}
      </span>
    </>
  );
}

export function Finding({ finding, actions }: { finding: FindingView; actions?: FindingActions }): JSX.Element {
  const { anchor, verdict, severity, file, line, authors, quote, body, answer, votes } = finding;
  return (
    <details class="card finding" id={anchor} open={verdict === "accepted" && severity !== "nit"}>
      <summary>
        <Headline finding={finding} />
      </summary>
      <p class="muted">
        <code>
          {file}:{line}
        </code>{" "}
        · raised by {authors}
      </p>
      <pre class="quote">{quote}</pre>
      <p class="prose">{body}</p>
      {finding.also.map((other) => (
        <p key={other} class="muted">
          Also at {other}
        </p>
      ))}
      {answer && <p class="prose">The fixer: {answer}</p>}
      <table class="votes" aria-label="Votes">
        <tbody>
          {votes.map((vote, at) => (
            <tr key={at}>
              <td>{vote.vote}</td>
              <td>
                {vote.voter} <span class="muted">{vote.vendor}</span>
              </td>
              <td>{vote.severity}</td>
              <td class="prose">{vote.reason}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {actions?.(finding)}
    </details>
  );
}
