// Which files are tests, by the conventions of the common runners.

const SOURCE =
  /\.(?:[cm]?[jt]sx?|vue|svelte|py|go|rs|java|kt|scala|groovy|cs|fs|c|cc|cpp|cxx|h|hpp|m|swift|rb|php|exs?|erl|dart|lua|pl|t|sh|bash|bats|zig|hs|ml|clj|sql|feature)$/;
const NAMED = /(?:^|[/._-])(?:tests?|specs?)(?:[._-][^/]*)?\.\w+$|(?:Tests?|Spec|IT)\.\w+$|\.(?:bats|t|feature)$/;
const IN_FOLDER = /(?:^|\/)(?:tests?|specs?|__tests__|e2e|testing|\w+\.Tests?)\//i;
const BESIDE = /(?:^|\/)(?:testdata|__snapshots__|__fixtures__|__mocks__|fixtures)\/|(?:^|\/)conftest\.py$|\.snap$/;
/** Their runners take a file by its name alone. */
const BY_NAME: Record<string, RegExp> = {
  py: /(?:^|\/)(?:test[^/]*|[^/]*_test)\.py$/,
  go: /_test\.go$/,
};

export function isSource(path: string): boolean {
  return SOURCE.test(path);
}

/** Whether a runner would look for tests in it. */
export function isTestFile(path: string): boolean {
  const byName = BY_NAME[path.slice(path.lastIndexOf(".") + 1)];
  return byName ? byName.test(path) : isSource(path) && (NAMED.test(path) || IN_FOLDER.test(path));
}

/** Whether it is a test even where no test can be made out in it, unlike a helper in the same folder. */
export function isNamedAsTest(path: string): boolean {
  const isHelper = /help|util|support|setup|fixture|common|mock|config/i.test(path.slice(path.lastIndexOf("/") + 1));
  return isTestFile(path) && !isHelper && (NAMED.test(path) || /\.(?:sh|bash)$/.test(path));
}

/** Tests, and their helpers and data. */
export function belongsToTests(path: string): boolean {
  return isTestFile(path) || IN_FOLDER.test(path) || BESIDE.test(path);
}
