import { expect, test } from "bun:test";
import fc from "fast-check";
import { afterOpeningFence, readMarkdown, splitAtFences } from "../../src/base/markdown.ts";
import { readBlock, writeBlock } from "../../src/forge/blocks.ts";
import { closeFence, scanLines } from "../../src/forge/markdown.ts";

/** F in a fence, Q otherwise in a quote or code. */
const places = (text) =>
  readMarkdown(text)
    .lines.map(({ fenced, quotedOrCode }) => (fenced ? "F" : quotedOrCode ? "Q" : "-"))
    .join("");

const parts = ["```", "````js", "~~~", "- ", "2. ", "> ", " ", "  ", "\t", "a", "# a", "<div>", "\n", "\n", "\r\n"];
const markdown = fc.array(fc.constantFrom(...parts), { maxLength: 30, size: "max" }).map((all) => all.join(""));
const options = { seed: 1, numRuns: 1000 };

test.each([
  ["a\n```\n> b\n```\nc", "-FFF-"],
  ["\uFEFF~~~\r\na\r~~~\r\nb", "FFF-"],
  ["````\n```\n````\na", "FFF-"],
  ["> a\nstill the quote\n\nb", "QQ--"],
  ["> # a\nb", "Q-"],
  ["> ```\n> a\nb", "FF-"],
  ["a\n    still prose\n\n    code\nb", "---Q-"],
  ["1. a\n   - b\n\n     ```\n     # c\n     ```\n\n     d", "---FFF--"],
  ["<details>\n```\n# a\n\n```\nb", "-FFFF-"],
  ["> a\n<!-- marker -->\nb", "Q--"],
])("places the lines of %j", (text, expected) => expect(places(text)).toBe(expected));

test("a fence has its language, content and place", () => {
  const text = "See:\r\n  ```Mermaid title\r\n  a\r\n   b\r\n  ```\r\nBye\n~~~\nopen";
  expect(splitAtFences(text, () => true)).toMatchObject([
    "See:\r\n",
    { language: "mermaid", content: "a\n b", lead: "  ", closed: true, nested: false },
    "Bye\n",
    { language: "", content: "open", closed: false, end: text.length },
    "",
  ]);
  expect(["\n```js\na\n```", "a\n```\nb", "```a```\nb"].map(afterOpeningFence)).toEqual([
    "a\n```",
    "a\n```\nb",
    "```a```\nb",
  ]);
});

test("lines and pieces give the text back, and a closed text leaves no fence open", () => {
  const holds = fc.property(markdown, (text) => {
    const pieces = splitAtFences(text, () => true);
    expect(pieces.map((one) => (typeof one === "string" ? one : text.slice(one.start, one.end))).join("")).toBe(text);
    expect(
      scanLines(text)
        .lines.map((line) => line.text)
        .join(""),
    ).toBe(text);
    expect(scanLines(closeFence(text)).openFence).toBeUndefined();
  });
  fc.assert(holds, options);
});

test("no body and no content hides a block's markers", () => {
  const holds = fc.property(markdown, markdown, (body, content) => {
    expect(readBlock(writeBlock(body, "plan", content), "plan").status).toBe("found");
  });
  fc.assert(holds, options);
});

test("past a limit every line counts as quoted, and later fences are still found", () => {
  const after = "\n\na\n```\nb\n```";
  expect(places(`${"- ".repeat(20)}~~~${after}`)).toBe("FF-FFF");
  expect(places(`${"- ".repeat(21)}~~~${after}`)).toBe("QQQFFF");
  expect(places(`${">".repeat(100_000)}${after}`)).toBe("QQQFFF");
  expect(places(`> a${"\nb".repeat(10_000)}${after}`)).toEndWith("Q--FFF");
  expect(places(`${"> # a\nb\n".repeat(20_000)}${after}`)).toEndWith("QQQFFF");
});
