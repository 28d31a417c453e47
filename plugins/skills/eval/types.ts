/** Lines of the code under review, both ends included. */
export interface Place {
  file: string;
  from: number;
  to: number;
}

export interface Fault {
  places: Place[];
  /** With one, a judge decides whether a finding in one of the places is this fault. */
  description?: string;
  /** Whether the judge also gets the findings in other places, as blame tells only where a fault was mended. */
  anywhere?: boolean;
}

/** A change, and all that is known to be wrong with it. */
export interface Case {
  name: string;
  base: string;
  head: string;
  task?: string;
  faults: Fault[];
  /** The bug fix that the change undoes. */
  undo?: string;
  /** The later bug fix, where the change is the commit that brought its fault in. */
  fix?: string;
}
