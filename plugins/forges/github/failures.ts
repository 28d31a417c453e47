import { faultOfStatus, printable } from "larch/internal";
import { excerpt, type ForgeContext, type LarchError, messageOf, redact } from "larch/plugin";

type Headers = Record<string, string | number | undefined>;

interface HttpFailure {
  status?: number;
  response?: { headers: Headers };
}

/** Turns what octokit threw into an error that names the cause. */
export function explain({ fail }: ForgeContext, thrown: unknown, request: string): LarchError {
  const { status, response } = thrown as HttpFailure;
  const headers = response?.headers ?? {};
  const said = excerpt(redact(printable(messageOf(thrown).replace(/ - https?:\S+$/, ""))), 400).replace(/\.?$/, ".");
  const fault = status !== 401 && /rate limit/i.test(said) ? "rate_limited" : faultOfStatus(status);
  const named = (cause: string, hint: string): LarchError => fail(fault, cause, hint, response ? status : undefined);
  switch (fault) {
    case "rate_limited": {
      const reset = new Date(Number(headers["x-ratelimit-reset"]) * 1000);
      const when =
        headers["x-ratelimit-remaining"] === "0" && reset.getTime() ? `after ${reset.toISOString()}` : "later";
      return named("GitHub's rate limit is used up.", `Try again ${when}.`);
    }
    case "auth":
      return named(`GitHub refused the token: ${said}`, "Set a valid GH_TOKEN, or run `gh auth login`.");
    case "forbidden":
      return named(`GitHub forbids ${request}: ${said}`, accessHint(headers));
    case "not_found":
      return named(
        `GitHub found nothing for ${request}: ${said}`,
        "Check the name and the number. GitHub says the same of a private repository that the token cannot see.",
      );
    case "rejected":
      return named(`GitHub rejected ${request}: ${said}`, "Mend that, then try again.");
    default:
      return named(
        `GitHub ${response ? `answered ${status} to` : "did not answer"} ${request}: ${said}`,
        "Check the network and GitHub's status page, then try again.",
      );
  }
}

function accessHint(headers: Headers): string {
  const permission = headers["x-accepted-github-permissions"];
  if (permission) return `Give the token this permission: ${permission}.`;
  const scopes = headers["x-accepted-oauth-scopes"];
  if (scopes) return `The token needs one of the scopes "${scopes}"; it has "${headers["x-oauth-scopes"] ?? ""}".`;
  return "Use a token with the repo scope, or with write access to contents, issues and pull requests.";
}
