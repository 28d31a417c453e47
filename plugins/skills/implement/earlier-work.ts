import { excerpt, type Host, type RunRecord } from "larch/plugin";
import * as v from "valibot";

const Input = v.object({ text: v.optional(v.string(), ""), earlier: v.optional(v.string()) });
const Finding = v.object({
  title: v.string(),
  body: v.string(),
  file: v.string(),
  line: v.number(),
  severity: v.string(),
  focus: v.string(),
  state: v.string(),
  note: v.optional(v.string()),
});
const Result = v.object({ summary: v.optional(v.string(), ""), findings: v.optional(v.array(Finding), []) });
const Asked = v.object({ reply: v.object({ status: v.literal("needs_answers"), questions: v.array(v.string()) }) });
const Answered = v.object({ choice: v.string(), note: v.string() });

/** Of the runs before the last, in a long line of `--continue`. */
const MAX_OLDER_CHARACTERS = 50_000;
const MAX_FINDINGS = 100;

/** What a finished run was asked, and what came of it, for a run that adds to its branch. */
export async function describeEarlierWork(host: Host, { id, title, input, envelope }: RunRecord): Promise<string> {
  const store = await host.store();
  const [facts, steps] = await Promise.all([store.events(id, { types: ["fact"] }), store.steps(id)]);
  const { text, earlier } = v.parse(v.fallback(Input, { text: "" }), input);
  const { summary, findings } = v.parse(v.fallback(Result, { summary: "", findings: [] }), envelope);
  // For an issue, the input holds only its number.
  const plan = facts.filter((event) => event.type === "fact").findLast(({ name }) => name === "plan")?.value;

  const exchange = [...steps.values()].flatMap(({ value }) => {
    if (v.is(Asked, value)) return `Asked: ${value.reply.questions.join("\n")}`;
    return v.is(Answered, value) ? `The user answered: ${value.note}` : [];
  });
  const listed = findings
    .slice(0, MAX_FINDINGS)
    .map(({ state, severity, focus, title, file, line, body, note = "" }) => {
      const head = `- ${state} (${severity}, ${focus}): ${excerpt(title, 300)} (${file}:${line})`;
      return state === "open" || state === "deferred" ? `${head}\n  ${excerpt(`${body} ${note}`, 1000)}` : head;
    });
  const sections = [
    ["Before that task", earlier && cut(earlier)],
    ["The task", typeof plan === "string" ? plan : text || title],
    ["Questions and answers", exchange.join("\n")],
    ["Its coder's summary", summary],
    ["What its review found", listed.join("\n")],
  ];
  return sections.flatMap(([heading, body]) => (body?.trim() ? `# ${heading}\n\n${body.trim()}` : [])).join("\n\n");
}

function cut(text: string): string {
  return text.length > MAX_OLDER_CHARACTERS ? `…${text.slice(-MAX_OLDER_CHARACTERS).toWellFormed()}` : text;
}
