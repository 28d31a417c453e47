import type { Transcript, VendorFailure } from "larch/plugin";

/** For a failure at which a program only prints a line, and waits. The call ends there, and not at its idle limit. */
export function endingAt(transcript: Transcript, failureIn: (line: string) => VendorFailure | undefined): Transcript {
  let failure: VendorFailure | undefined;
  const watch = (line: string): void => {
    // A message of the protocol may quote anything.
    if (!line.startsWith("{")) failure ??= failureIn(line);
  };
  return {
    add(line) {
      watch(line);
      transcript.add(line);
    },
    addNotice: watch,
    isComplete: () => failure !== undefined || transcript.isComplete(),
    async result(process) {
      const result = await transcript.result(process);
      return failure && "failure" in result ? { ...result, failure } : result;
    },
  };
}
