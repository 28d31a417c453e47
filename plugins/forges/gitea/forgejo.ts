import { defineGitea } from "./index.ts";

export default defineGitea("forgejo", "Forgejo", ["FORGEJO_TOKEN", "GITEA_TOKEN"]);
