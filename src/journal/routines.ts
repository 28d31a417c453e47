/**
 * The revisions of the core's routines. Raise one when its steps change, so that what an earlier release stored would
 * mislead them: a run that is in the middle of that routine then does it again.
 */
export const ROUTINES = {
  change: 1,
  panel: 2,
  verify: 2,
  vote: 1,
} as const;

/** Raise it when a worker of an earlier release could not even start a run that this one has queued or begun. */
export const RUN_FORMAT = 2;
