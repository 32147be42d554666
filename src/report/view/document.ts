import { type Content, Html, html } from "./html.ts";
import { STYLE } from "./style.ts";

/** The frame that the dashboard and the report share. `head` and `header` are added to those elements. */
export function document(parts: {
  title: string;
  head?: Content;
  header?: Content;
  body: Content;
  nonce?: string;
}): string {
  const { title, head, header, body, nonce } = parts;
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
${head}
<title>crawlvet: ${title}</title>
<link rel="icon" href="data:,">
<style${nonce && html` nonce="${nonce}"`}>${new Html(STYLE)}</style>
</head>
<body>
<header><h1>crawl<span>vet</span></h1><p>${title}</p>${header}</header>
${body}
</body>
</html>
`.markup;
}
