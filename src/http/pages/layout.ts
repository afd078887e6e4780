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

export interface Brand {
  readonly name: string;
  readonly logo_path: string | null;
  readonly support_contact: string | null;
}

const LEASEHOLD: Brand = { name: 'Leasehold', logo_path: ICON.path, support_contact: null };

export function logoAndName({ name, logo_path }: Brand = LEASEHOLD): Html {
  return html`${logo_path && html`<img src="${logo_path}" alt="" height="28">`}<span>${name}</span>`;
}

/** An email address or a web address is a link, and anything else is text. */
function contactLink(contact: string): Content {
  if (/^https?:\/\/\S+$/.test(contact)) return html`<a href="${contact}">${contact}</a>`;
  return /^[^\s@:?]+@[^\s@:?]+$/.test(contact) ? html`<a href="mailto:${contact}">${contact}</a>` : contact;
}

export function supportLine(brand: Brand | undefined): Content {
  return brand?.support_contact && html`<p>Need help? ${contactLink(brand.support_contact)}</p>`;
}

/** All of a document that comes before its `body`. */
export function preamble(title: string, brand: Brand = LEASEHOLD, more?: Content): Html {
  return html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <meta name="color-scheme" content="light dark">
  <title>${title} · ${brand.name}</title>
  <link rel="icon" href="${brand.logo_path ?? ICON.path}">
  <link rel="stylesheet" href="${STYLESHEET.path}">${more}
</head>`;
}

/** One small card. The console has a frame of its own. */
export function layout({ title, lead, body, footer }: View, brand?: Brand): Html {
  const support = supportLine(brand);
  return html`${preamble(title, brand)}
<body class="narrow">
  <header><span class="brand">${logoAndName(brand)}</span></header>
  <main>
    <hgroup><h1>${title}</h1>${lead && html`<p>${lead}</p>`}</hgroup>
    ${body}
  </main>
  ${(footer || support) && html`<footer>${footer}${support}</footer>`}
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
