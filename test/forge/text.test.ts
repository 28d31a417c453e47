import { expect, test } from "bun:test";
import fc from "fast-check";
import { findServer as findFor } from "../../plugins/forges/github/server.ts";
import {
  clarification,
  defuse,
  parseIssueReference,
  parseRemoteUrl,
  proseBlockers,
  readBlock,
  scanLines,
  splitTitle,
  withoutMarkers,
  writeBlock,
} from "../../src/forge/internal.ts";
import { MAX_BODY, outgoingBody, outgoingTitle } from "../../src/forge/outgoing.ts";

const findServer = (host = "github.com", env = {}) => findFor({ host, url: `https://${host}`, env });
const START = "<!-- larch:plan:start -->";
const END = "<!-- larch:plan:end -->";
const piece = fc.oneof(
  fc.string({ unit: "grapheme" }),
  fc.constantFrom(
    "\n",
    "\r\n",
    "\n```\n",
    "\n~~~~\n",
    "\n- ```\n",
    "\n  ```\n",
    "`",
    `\n${START}\n`,
    `\r\n${END}\r\n`,
    " @bob",
    "fixes #3",
    "<div>",
  ),
);
const markdown = fc.array(piece, { maxLength: 12 }).map((parts) => parts.join(""));
const options = { seed: 4, numRuns: 500 };

test("writing a plan leaves the rest of any body byte for byte, and the plan can be read back", () => {
  const property = fc.property(markdown, markdown, markdown, (body, plan, tail) => {
    const before = readBlock(body, "plan");
    if (before.status === "malformed") return void expect(() => writeBlock(body, "plan", "x")).toThrow(before.problem);
    const written = writeBlock(body, "plan", defuse(plan));
    const block = readBlock(written, "plan");
    expect(block.status).toBe("found");
    if (before.status === "missing") expect(written).toStartWith(body);
    else expect(writeBlock(written, "plan", null)).toBe(writeBlock(body, "plan", null));
    const edited = `${writeBlock(body, "plan", "\u0001")}\n${defuse(tail)}`;
    if (readBlock(edited, "plan").status === "found") {
      expect(writeBlock(edited, "plan", "new")).toBe(edited.replace("\u0001", "new"));
    }
  });
  fc.assert(property, options);
});

test.each([
  [`a\r\n${START}\r\nplan\r\nmore\r\n${END}\r\nb`, { status: "found", content: "plan\nmore", rest: "a\nb" }],
  [`\`\`\`\n${START}\n\`\`\`\n${START}\nplan\n${END}`, { status: "found", content: "plan" }],
  [`~~~\n${START}\nplan\n${END}\n~~~`, { status: "missing" }],
  [`Write ${START} first.`, { status: "missing" }],
  ["", { status: "missing", rest: "" }],
  [`${START}\na\n${END}\n${START}\nb\n${END}`, { problem: "more than one plan block" }],
  [`${START}\na`, { problem: "a plan block with no end marker" }],
  [`a\n${END}`, { problem: "a plan block with no start marker" }],
  [`${END}\n${START}`, { problem: "a plan block that ends before it starts" }],
])("reads the plan block of %j", (body, block) => expect(readBlock(body, "plan")).toMatchObject(block));

test.each([
  ["Ask @bob and @org/team, not a@b.example", "Ask @\u200Bbob and @\u200Borg/team, not a@b.example"],
  ["&#64;bob", "&#64;\u200Bbob"],
  ["`@scope/name`\n```py\n@cached\n```", "`@scope/name`\n```py\n@cached\n```"],
  ["<div>\n```\n@bob\n```", "<div>\n```\n@\u200Bbob\n```"],
  ["\\`@bob`", "\\`@\u200Bbob`"],
  ["Fixes #7, CLOSED: a/b#8, see #9, prefix #1", "Fixes issue #7, CLOSED: issue a/b#8, see #9, prefix #1"],
  ["resolves https://github.com/a/b/issues/7", "resolves issue https://github.com/a/b/issues/7"],
  ["<!-- larch:status v1 -->", "<!-- larch\u200B:status v1 -->"],
])("defuses %j", (text, safe) => expect(defuse(text)).toBe(safe));

test("defusing twice changes nothing more, and every body fits", () => {
  fc.assert(
    fc.property(markdown, fc.integer({ min: 100, max: 200 }), (text, limit) => {
      expect(defuse(defuse(text))).toBe(defuse(text));
      expect(outgoingBody(text.repeat(9), limit).length).toBeLessThanOrEqual(limit);
    }),
    options,
  );
  expect(outgoingBody(`\`\`\`\n${"@a ".repeat(50_000)}`)).toMatch(/\n```\n\n… \(cut/);
  expect(outgoingBody("@a ".repeat(50_000)).length).toBeLessThan(MAX_BODY);
  expect(outgoingTitle(`a\nb${"c".repeat(300)}`)).toMatch(/^a bc{237}…$/);
});

test.each([
  [" 12 ", { number: 12 }],
  ["#12", { number: 12 }],
  ["a-b/c.d#12", { number: 12, slug: "a-b/c.d" }],
  ["https://GitHub.com/a/b/issues/12/#issuecomment-3", { number: 12, slug: "a/b", host: "github.com" }],
  ["https://ghe.example:8443/a/b/pull/12/files", { number: 12, slug: "a/b", host: "ghe.example:8443" }],
  ["12 monkeys", undefined],
])("reads the issue reference %j", (text, reference) => expect(parseIssueReference(text)).toEqual(reference));

test.each([
  ["git@github.com:a/b.git", "github.com"],
  ["ssh://git@ghe.example:2222/a/b.git", "ghe.example"],
  ["https://user:pw@github.com/a/b/", "github.com"],
  ["https://ghe.example:8443/a/b.git", "ghe.example:8443"],
])("reads the remote %s", (url, host) => expect(parseRemoteUrl(url)).toMatchObject({ host, slug: "a/b" }));

test("a folder is not a remote on GitHub", () => {
  expect(["/a/b.git", "../a/b", "file:///a/b"].map(parseRemoteUrl)).toEqual([undefined, undefined, undefined]);
});

test.each([
  ["Blocked by #7, #8 and a/b#9.", [7, 8, 9]],
  ["**Depends on:** [the parser](https://github.com/a/b/issues/7)", [7]],
  ["Blocked by:\r\n- #7\r\n- [ ] #8\r\n\r\nSee #9", [7, 8]],
  ["Not blocked by #7. No longer depends on #8. Blocks #9. Unblocked by #3.", []],
  ["`blocked by #7` ~~blocked by #8~~\n```\nblocked by #9\n```", []],
])("finds the blockers in %j", (text, numbers) =>
  expect(proseBlockers(text).map(({ number }) => number)).toEqual(numbers),
);

test("splits titles and strips markers", () => {
  expect(splitTitle(" [designed][STALLED] [Bug] x")).toEqual({ prefix: "STALLED", text: "[Bug] x" });
  expect(splitTitle("x [DONE]")).toEqual({ text: "x [DONE]" });
  expect(withoutMarkers("<!-- larch:status v1 -->\r\ntext <!-- other -->")).toBe("text <!-- other -->");
});

test.each([
  [["request id=0"], "none"],
  [["request id=1", "response id=1", "request id=2"], "open"],
  [["request id=1", "request id=1"], "ambiguous"],
  [["request id=1", "request id=2"], "ambiguous"],
  [["response id=1"], "ambiguous"],
])("the clarify markers %j are %s", (markers, status) => {
  expect(clarification(markers.map((marker) => ({ marker: `clarify-${marker}` }))).status).toBe(status);
});

test("GH_TOKEN is meant only for GitHub's own hosts and those that the user set", async () => {
  const env = { GH_TOKEN: "cloud" };
  expect(await findServer("ssh.github.com", env)).toEqual({
    api: "https://api.github.com",
    web: "https://github.com",
    token: "cloud",
  });
  await expect(findServer("git.example", env)).rejects.toMatchObject({ code: "NO_GITHUB_TOKEN" });
  const enterprise = { api: "https://git.example/api/v3", web: "https://git.example" };
  expect(await findServer("git.example", { ...env, GH_ENTERPRISE_TOKEN: "own" })).toEqual({
    ...enterprise,
    token: "own",
  });
  expect(await findServer(undefined, { ...env, GITHUB_API_URL: `${enterprise.api}/` })).toEqual({
    ...enterprise,
    token: "cloud",
  });
});

test.each([
  ["- ```js\n  code\n  ```\n## After", "FFF-", undefined],
  ["10. ~~~\n\n    # code\n    ~~~\ntext", "FFFF-", undefined],
  ["- ```\n  code\n## The item has ended", "FF-", undefined],
  ["1. - ```\n     code", "FF", "     ```"],
  ["- ```not a fence```\ntext", "--", undefined],
  ["```\n- ```\n```\ntext", "FFF-", undefined],
])("a fence on a list marker is code as far as its item goes: %j", (text, fenced, openFence) => {
  const scanned = scanLines(text);
  expect([scanned.lines.map((line) => (line.fenced ? "F" : "-")).join(""), scanned.openFence]).toEqual([
    fenced,
    openFence,
  ]);
});
