export interface Gate<Choice extends string = string> {
  question: string;
  choices: readonly Choice[];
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
  detail?: string;
  /** The choices that need `--note`. */
  with_note: readonly string[];
}

export interface GateAnswer {
  choice: string;
  note?: string;
}
