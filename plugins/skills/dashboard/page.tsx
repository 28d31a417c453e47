import type { ComponentChildren } from "preact";
import { renderToString } from "preact-render-to-string";
import type { Diff, RunView } from "./types.ts";
import appStyle from "./views/app.css" with { type: "text" };
import baseStyle from "./views/base.css" with { type: "text" };
import runStyle from "./views/run.css" with { type: "text" };
import { RunPage } from "./views/run-page.tsx";

/** `views/app.tsx`, which the build bundles for the browser. */
export const SCRIPT = process.env.LARCH_BUILD_DASHBOARD ?? "";
export const STYLE = baseStyle + runStyle + appStyle;

const REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";
const ICON = `data:image/svg+xml,${encodeURIComponent(
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><path fill="#2f8f5b" d="M12 1l5 7h-3l5 6h-3l5 6h-8v3h-2v-3H3l5-6H5l5-6H7z"/></svg>',
)}`;

export function renderShell(): string {
  const head = (
    <>
      <link rel="icon" href={ICON} />
      <link rel="stylesheet" href="app.css" />
      <script type="module" src="app.js" />
    </>
  );
  return renderDocument("larch", head, <noscript>The dashboard needs JavaScript. `larch report` does not.</noscript>);
}

/** The dashboard's view of one run, as one file that runs no script and loads nothing. */
export function renderReport(view: RunView, diff: Diff): string {
  const head = (
    <>
      <meta http-equiv="Content-Security-Policy" content={REPORT_POLICY} />
      <style dangerouslySetInnerHTML={{ __html: baseStyle + runStyle }} />
    </>
  );
  const body = (
    <main>
      <RunPage run={view} diff={diff} />
    </main>
  );
  return renderDocument(`larch: ${view.title}`, head, body);
}

function renderDocument(title: string, head: ComponentChildren, body: ComponentChildren): string {
  const document = (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        {head}
        <title>{title}</title>
      </head>
      <body>{body}</body>
    </html>
  );
  return `<!doctype html>\n${renderToString(document)}\n`;
}
