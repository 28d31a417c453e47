import type { Commands, Project } from "./project.ts";

export function go({ has }: Project): Commands[] {
  return has("go.mod") ? [{ setup: "go mod download", checks: ["go vet ./...", "go test ./..."] }] : [];
}
