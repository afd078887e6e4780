import { ICON, STYLESHEET } from './assets.ts';
import { type Content, type Html, html } from './html.ts';

export interface View {
  /** The heading, and the name of the tab. */
  readonly title: string;
  /** A sentence below the heading. */
  readonly lead?: Content;
  readonly body?: Content;
  /** Below the card. */
  readonly footer?: Content;
  /** Browsers apply `form-action` to redirects too, so a form that ends at another site has to say so. */
  readonly formsLeaveSite?: boolean;
}

export const BRAND: Html = html`<img src="${ICON.path}" alt="" width="28" height="28">Leasehold`;

/** All of a document that comes before its `body`. */
export function preamble(title: string, more?: Content): Html {
  return html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <meta name="color-scheme" content="light dark">
  <title>${title} · Leasehold</title>
  <link rel="icon" href="${ICON.path}">
  <link rel="stylesheet" href="${STYLESHEET.path}">${more}
</head>`;
}

/** One small card. The console has a frame of its own. */
export function layout({ title, lead, body, footer }: View): Html {
  return html`${preamble(title)}
<body class="narrow">
  <header><span class="brand">${BRAND}</span></header>
  <main>
    <hgroup><h1>${title}</h1>${lead && html`<p>${lead}</p>`}</hgroup>
    ${body}
  </main>
  ${footer && html`<footer>${footer}</footer>`}
</body>
</html>`;
}

/** No script runs but ours on a `live` page, nothing loads from elsewhere, no other site frames a page, and no cache keeps one. */
export function pageHeaders({
  formsLeaveSite,
  live,
}: {
  formsLeaveSite?: boolean;
  live?: boolean;
}): Record<string, string> {
  return {
    'content-security-policy': [
      "default-src 'none'",
      live ? "script-src 'self'; connect-src 'self'" : "script-src 'none'",
      "style-src 'self'",
      "img-src 'self'",
      "base-uri 'none'",
      "frame-ancestors 'none'",
      ...(formsLeaveSite ? [] : ["form-action 'self'"]),
    ].join('; '),
    'x-content-type-options': 'nosniff',
    'referrer-policy': 'no-referrer',
    'cache-control': 'no-store',
  };
}
