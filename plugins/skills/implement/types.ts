import type { EvidenceRecord, ShipFlags } from "larch/internal";
import type { CheckReport, PanelSize, ReviewFinding, WriterReply } from "larch/plugin";

export interface Task {
  title: string;
  /** The user's words, or the plan. */
  text: string;
  branch: string;
  /** As it was set when the run began, since an issue's branch is named later. */
  branchPattern?: string;
  /** Under `--continue`: what the branch was made for. */
  earlier?: string;
  coder?: string;
  panel: PanelSize;
  rounds: number;
  prove: boolean;
  /** Where the task is an issue, its other fields are filled in once it is admitted. */
  issue?: IssueTask;
  /** The part of `text` that is the plan, where it is not all of it. */
  plan?: string;
  /** Whether the coder adds a diagram to its summary. */
  drawFlow?: boolean;
  /** Undefined where the run stops at the branch. */
  ship?: ShipFlags;
}

export interface IssueTask {
  /** Undefined under `--next`. */
  number?: number;
  force: boolean;
  design: boolean;
  skipApprove: boolean;
  /** Under `--local` too, they say where the issue is and what the branch starts from. */
  flags: ShipFlags;
}

export interface Built extends WorkReport {
  /** The evidence on the branch's last commit. */
  verdict: EvidenceRecord;
}

/** What the envelope says of the change. */
export interface WorkReport {
  summary: string;
  /** Mermaid, where the coder was asked for the code's flow and drew it. */
  diagram?: string;
  checks: CheckReport[];
  findings: ReviewFinding[];
  degraded: string[];
  dropped: number;
  rounds: number;
  /** What writers saw and left alone. */
  out_of_scope: WriterReply["out_of_scope"];
}
