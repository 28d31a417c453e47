import { findSecrets } from "larch/internal";
import { redact } from "larch/plugin";

/** Reports get passed around. Text with no secret in it stays exact, since its paths are what the reader came for. */
export function mask(text: string): string {
  return findSecrets(text).length > 0 ? redact(text) : text;
}
