import { version } from "../package.json";
import type { Catalog } from "./plugin/registry.ts";

const catalog: Catalog = {
  commands: {
    build: {
      design: ["Turn an issue or an idea into a reviewed plan", () => import("../plugins/skills/design")],
      implement: ["Write, check, review and fix a change on a new branch", () => import("../plugins/skills/implement")],
      review: ["Have a panel review your change", () => import("../plugins/skills/review")],
      ship: ["Take a branch through its pull request and CI", () => import("../plugins/skills/ship")],
      eval: ["Measure the review panel on known faults", () => import("../plugins/skills/eval")],
    },
    runs: {
      status: ["Show where a run is", () => import("../plugins/skills/status")],
      runs: ["List runs", () => import("../plugins/skills/runs")],
      logs: ["Show what a run's agents do", () => import("../plugins/skills/logs")],
      resume: ["Go on with a parked run", () => import("../plugins/skills/resume")],
      pause: ["Park a run", () => import("../plugins/skills/pause")],
      report: ["Write a run's report as one HTML page", () => import("../plugins/skills/dashboard/report.ts")],
      ui: ["Open a dashboard of all runs", () => import("../plugins/skills/dashboard/ui.ts")],
      watch: ["Take labelled issues to a merge, and ask on the forge", () => import("../plugins/skills/watch")],
      queue: ["Hand issues to a fleet of workers", () => import("../plugins/skills/queue")],
      worker: ["Implement the issues in the queue", () => import("../plugins/skills/worker")],
    },
    know: {
      ask: ["Answer a question from your files, with evidence", () => import("../plugins/skills/ask")],
      research: ["Research a question, and write a checked report", () => import("../plugins/skills/research")],
      why: ["Show the decisions behind a file or a line", () => import("../plugins/skills/why")],
      recent: ["Show the latest decisions", () => import("../plugins/skills/recent")],
      decide: ["Record a decision for your next commit", () => import("../plugins/skills/decide")],
      consolidate: ["Store the recorded decisions on a commit", () => import("../plugins/skills/consolidate")],
      dismiss: ["Overrule a finding for good", () => import("../plugins/skills/dismiss")],
      dream: ["Fold old decisions into rollups", () => import("../plugins/skills/dream")],
      mcp: ["Serve decisions and reviews over MCP", () => import("../plugins/skills/mcp")],
    },
    backlog: {
      issue: ["File issues, without duplicates", () => import("../plugins/skills/issue")],
      deps: ["Tidy the open issues and their dependencies", () => import("../plugins/skills/deps")],
      "block-issue": ["Mark one issue as blocked by another", () => import("../plugins/skills/block-issue")],
      bug: ["Report a stalled run", () => import("../plugins/skills/bug")],
    },
    upkeep: {
      "report-tokens": ["Show tokens and cost across runs", () => import("../plugins/skills/report-tokens")],
      calibration: ["Show how reviewers and voters perform", () => import("../plugins/skills/calibration")],
      "gc-run-logs": ["Slim or delete old run logs", () => import("../plugins/skills/gc-run-logs")],
      cleanup: ["Remove the worktrees and scratch of idle runs", () => import("../plugins/skills/cleanup")],
      upgrade: ["Install the newest release, or roll back", () => import("../plugins/skills/upgrade")],
      fork: ["Set up a clone to contribute from a fork", () => import("../plugins/skills/fork")],
      redact: ["Mask the secrets in a text", () => import("../plugins/skills/redact")],
    },
    "set up": {
      init: ["Write a larch.toml, and install the hooks", () => import("../plugins/skills/init")],
      doctor: ["Check git, the config, the sandbox and each vendor", () => import("../plugins/skills/doctor")],
      demo: ["Try larch on a sample, with scripted agents", () => import("../plugins/skills/demo")],
      plugins: ["List your plugins, or start one", () => import("../plugins/skills/plugins")],
      trust: ["Let this repository's plugins load", () => import("../plugins/skills/trust")],
      completions: ["Print a shell's completions", () => import("../plugins/skills/completions")],
      hook: ["Answer a hook of git or Claude Code", () => import("../plugins/skills/hook")],
    },
    internal: {
      "run-log": ["", () => import("../plugins/skills/run-log")],
      "try-checks": ["", () => import("../plugins/skills/doctor/try-checks.ts")],
      "return-login": ["", () => import("./cli/return-login.ts")],
      "demo-agent": ["", () => import("../plugins/skills/demo/agent.ts")],
      "local-tool": ["", () => import("../plugins/vendors/local/tool-command.ts")],
    },
  },
  vendors: {
    claude: () => import("../plugins/vendors/claude"),
    codex: () => import("../plugins/vendors/codex"),
    cursor: () => import("../plugins/vendors/cursor"),
    local: () => import("../plugins/vendors/local"),
    command: () => import("../plugins/vendors/command"),
    acp: () => import("../plugins/vendors/acp"),
    gemini: () => import("../plugins/vendors/acp/agents/gemini.ts"),
    opencode: () => import("../plugins/vendors/acp/agents/opencode.ts"),
    qwen: () => import("../plugins/vendors/acp/agents/qwen.ts"),
    copilot: () => import("../plugins/vendors/acp/agents/copilot.ts"),
  },
  forges: {
    github: () => import("../plugins/forges/github"),
    gitea: () => import("../plugins/forges/gitea"),
    forgejo: () => import("../plugins/forges/gitea/forgejo.ts"),
  },
};

const argv = process.argv.slice(2);
if (argv.length === 1 && argv[0] === "--version") console.log(version);
else await (await import("./cli/cli.ts")).runCli(catalog, version, argv);
