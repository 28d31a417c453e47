import * as v from "valibot";
import { listOf, Text } from "../values.ts";

export const DOUBT_CODES = [
  "OPEN_FINDING",
  "PANEL_INCOMPLETE",
  "UNREVIEWED",
  "TESTS_WEAKENED",
  "CHECK_UNCLEAR",
  "CHECK_NOT_RUN",
  "NO_CHECKS",
  "NO_CI",
  "UNTESTED",
  "UNREAD_FILES",
] as const;

export type DoubtCode = (typeof DOUBT_CODES)[number];

const Code = v.pipe(
  Text,
  v.transform((written) => written.toUpperCase().replace(/[ -]/g, "_")),
  v.picklist(DOUBT_CODES, `must be one of ${DOUBT_CODES.join(", ")}`),
);

export const MergeSection = v.strictObject({ stop_on: v.optional(listOf(Code)) });
