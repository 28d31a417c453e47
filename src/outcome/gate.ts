import { renderTable } from "../base/text.ts";

export interface Gate<Choice extends string = string> {
  question: string;
  choices: readonly Choice[];
  /** What each choice does, as a short sentence. It is shown beside the choice. */
  meanings?: { readonly [One in NoInfer<Choice>]?: string };
  /** What the user decides on, shown above the question. */
  detail?: string;
  /** The choices that ask for the user's words. */
  withNote?: readonly NoInfer<Choice>[];
}

/** As the envelope shows it. */
export interface OpenGate {
  name: string;
  question: string;
  choices: readonly string[];
  /** What each choice does. A plugin's gate, or one that an older larch stored, may lack it. */
  meanings?: Record<string, string>;
  detail?: string;
  /** The choices that need `--note`. */
  with_note: readonly string[];
}

export interface GateAnswer {
  choice: string;
  note?: string;
}

/** Only those of the choices that are on offer. */
export function meaningsOf({ choices, meanings = {} }: Pick<Gate, "choices" | "meanings">): Record<string, string> {
  const explained = choices.filter((choice) => Object.hasOwn(meanings, choice) && meanings[choice]);
  return Object.fromEntries(explained.map((choice) => [choice, `${meanings[choice]}`]));
}

/** A line for each choice, or nothing where none has a meaning. */
export function renderChoices(gate: OpenGate): string {
  const meanings = new Map(Object.entries(meaningsOf(gate)));
  if (meanings.size === 0) return "";
  const spelled = (choice: string): string => (gate.with_note.includes(choice) ? `${choice} --note TEXT` : choice);
  return renderTable(gate.choices.map((choice) => [`  ${spelled(choice)}`, meanings.get(choice) ?? ""]));
}
