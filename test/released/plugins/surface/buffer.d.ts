// A plugin's folder has no types for Node, and a name that tsc cannot find would hide the faults around it.
interface Buffer extends Uint8Array {}
