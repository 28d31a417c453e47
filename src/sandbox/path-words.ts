const START = String.raw`(?:~|\$HOME|\$\{HOME\}|\$\(HOME\)|(?:\.\/)?\.\.)?\/`;
const BARE = new RegExp(
  String.raw`(?<=^|[\s'"‘\`=(\[,;<>|&@]|-[IL]|\w:(?!\/\/)|file:\/\/)${START}[^\s'"’\`:,;()<>[\]{}|&\\]+`,
  "g",
);
const QUOTED = new RegExp(String.raw`(?<=['"‘](?:file:|link:|portal:)?)${START}[^'"’\n\\]{1,1000}(?=['"’])`, "g");
const MAX_WORDS = 2000;
const MAX_PATH_LENGTH = 1000;

/** What looks like a path that leaves its folder: absolute, from the home folder, or from `../`. */
export function pathWords(text: string, home: string): string[] {
  const found = [BARE, QUOTED].flatMap((pattern) => [...text.matchAll(pattern).take(MAX_WORDS)]);
  const words = found.map(([word]) =>
    word.length > MAX_PATH_LENGTH || word.includes("\0") ? "" : word.replace(/(?<=\w)[.!?]$/, ""),
  );
  return [...new Set(words.filter(Boolean).map((word) => word.replace(/^(?:~|\$[{(]?HOME[})]?)/, () => home)))];
}
