import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Choice, FindingView, Need, Reply } from "../types.ts";
import { Output } from "./parts.tsx";
import { type Loaded, useAction } from "./requests.ts";

const RESUME: Choice = { name: "resume", needsNote: false, needsTerminal: false };

/** What a parked run asks, and all the ways to answer. */
export function Answer({ run, need }: { run: string; need: Need }): JSX.Element {
  const { asked, message, detail, hint, choices, budget, suggested = "" } = need;
  const { send, isBusy, ...told } = useAction(run);
  const [note, setNote] = useState("");
  const [raised, setRaised] = useState(suggested);
  const [lacking, setLacking] = useState<Reply>();
  const answer = (form: HTMLFormElement | null, { name, needsNote }: Choice): void => {
    if (!form?.reportValidity()) return;
    const isBare = needsNote && note.trim() === "";
    setLacking(isBare ? { message: `“${name}” needs your words.` } : undefined);
    if (isBare) form.querySelector("textarea")?.focus();
    else {
      const given = { answer: choices.length > 0 ? name : undefined, budget: raised ? Number(raised) : undefined };
      void send({ action: "resume", asked, note, ...given });
    }
  };
  return (
    <form class="answer" onSubmit={(event) => event.preventDefault()}>
      <p class="prose question">{message}</p>
      {detail && <Output label="What it is about">{detail}</Output>}
      {hint && <p class="prose muted">{hint}</p>}
      <div class="fields">
        <label class="note">
          Your note for the next agent
          <textarea rows={2} value={note} onInput={({ currentTarget }) => setNote(currentTarget.value)} />
        </label>
        {(budget !== undefined || suggested) && (
          <label>
            New budget, in dollars
            <input
              type="number"
              min="0.01"
              step="any"
              placeholder={budget === undefined ? "" : `now ${budget}`}
              value={raised}
              onInput={({ currentTarget }) => setRaised(currentTarget.value)}
            />
          </label>
        )}
      </div>
      <div class="choices">
        {(choices.length > 0 ? choices : [RESUME]).map((choice) => (
          <button
            key={choice.name}
            type="button"
            class="choice"
            disabled={isBusy || choice.needsTerminal || told.data !== undefined}
            onClick={({ currentTarget }) => answer(currentTarget.form, choice)}
          >
            <strong>{choice.name}</strong>
            <span>{choice.needsTerminal ? "Only on a terminal." : choice.meaning}</span>
          </button>
        ))}
      </div>
      <Told {...told} problem={lacking ?? told.problem} />
    </form>
  );
}

export function Pause({ run }: { run: string }): JSX.Element {
  const { send, isBusy, ...told } = useAction(run);
  return (
    <div class="inline">
      <button type="button" disabled={isBusy || told.data !== undefined} onClick={() => send({ action: "pause" })}>
        Pause
      </button>
      <Told {...told} />
    </div>
  );
}

export function Dismiss({ run, finding }: { run: string; finding: FindingView }): JSX.Element {
  const { send, isBusy, ...told } = useAction(run);
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    const reason = String(new FormData(event.currentTarget as HTMLFormElement).get("reason"));
    void send({ action: "dismiss", finding: finding.id, reason });
  };
  return (
    <form class="inline" onSubmit={submit}>
      {finding.mayDismiss && (
        <>
          <input
            name="reason"
            required
            aria-label={`Why ${finding.id} is no fault`}
            placeholder="Why the code is right as it is"
          />
          <button type="submit" disabled={isBusy}>
            Dismiss
          </button>
        </>
      )}
      <Told {...told} />
    </form>
  );
}

export function Problem({ problem }: { problem?: Reply }): JSX.Element | null {
  if (!problem) return null;
  return (
    <p class="card edge-bad" role="alert">
      <strong>{problem.message}</strong> {problem.hint}
    </p>
  );
}

function Told({ data, problem }: Loaded<Reply>): JSX.Element {
  return (
    <output class={problem ? "bad" : "good"}>
      {problem ? `${problem.message} ${problem.hint ?? ""}` : data?.message}
    </output>
  );
}
