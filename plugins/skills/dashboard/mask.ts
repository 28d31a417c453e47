import { findSecrets, printable } from "larch/internal";
import { redact } from "larch/plugin";

/** Reports get passed around. Text with no secret in it stays exact, since its paths are what the reader came for. */
export function mask(text: string): string {
  const plain = printable(text);
  return findSecrets(plain).length > 0 ? redact(plain) : plain;
}

/** Masks each text in it, so that no new field of a view can forget to. */
export function maskAll<View>(view: View): View {
  return JSON.parse(JSON.stringify(view), (_, value) => (typeof value === "string" ? mask(value) : value));
}
