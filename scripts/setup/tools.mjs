// The programs that the set-up gets. To add one, add a row:
//   program   what is looked for, on the PATH and in `folders` (one `*` allowed)
//   package   its package under every manager, unless `apt`, `dnf`, `zypper`, `pacman`, `apk` or `brew` names
//             another, or is false
//   conda     its package on conda-forge, used where no system package is named and micromamba is present
//   linux     only Linux needs it

/** larch cannot run an agent without these. */
export const SANDBOX_TOOLS = [
  { program: "bwrap", package: "bubblewrap", linux: true },
  { program: "socat", package: "socat", linux: true },
  { program: "rg", package: "ripgrep" },
];

/** Tests find these on their PATH, and skip with `test.skipIf(!Bun.which(program))`. */
export const TEST_TOOLS = [
  { program: "make", package: "make" },
  { program: "curl", package: "curl" },
  { program: "openssl", package: "openssl" },
  { program: "setpriv", package: "util-linux", apk: "setpriv", linux: true },
  { program: "git-lfs", package: "git-lfs" },
  { program: "pre-commit", package: "pre-commit", zypper: false },
  { program: "gpg", package: "gnupg", dnf: "gnupg2", zypper: "gpg2" },
  {
    program: "ssh-keygen",
    package: "openssh",
    apt: "openssh-client",
    dnf: "openssh-clients",
    apk: "openssh-keygen",
  },
  { program: "chromium", package: "chromium", brew: false },
  {
    program: "initdb",
    folders: ["/usr/lib/postgresql/*/bin", "/usr/libexec/*", "/opt/homebrew/opt/*/bin", "/usr/local/opt/*/bin"],
    package: "postgresql",
    dnf: "postgresql-server",
    zypper: "postgresql-server",
    brew: "postgresql@17",
  },
  { program: "zsh", package: "zsh" },
  { program: "fish", package: "fish" },
  { program: "qemu-x86_64", apt: "qemu-user", dnf: "qemu-user", pacman: "qemu-user", linux: true },
  { program: "gitea", conda: "gitea", pacman: "gitea", apk: "gitea", brew: "gitea" },
  { program: "actionlint", conda: "actionlint", pacman: "actionlint", brew: "actionlint" },
];
