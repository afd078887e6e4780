/** What surrounds every page: the navigation for the visitor's role, the search box and the title. */
import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ICON, STYLESHEET } from '../../http/pages/assets.ts';
import { type Content, type Html, html } from '../../http/pages/html.ts';
import { pageHeaders } from '../../http/pages/layout.ts';
import { signOutButton } from '../../identity/pages/visitor.ts';
import { PACKAGE_ROOT } from '../../package.ts';
import type { Page } from './page.ts';
import { NAVIGATION_GROUPS, type Screen, type Section } from './section.ts';

function readAsset(name: string, type: string): typeof ICON {
  const content = readFileSync(join(PACKAGE_ROOT, 'src/http/pages/assets', name));
  return { path: `/assets/${hash('sha256', content).slice(0, 12)}/${name}`, type, content };
}

const STYLES = readAsset('console.css', 'text/css; charset=utf-8');
const SCRIPT = readAsset('live.js', 'text/javascript; charset=utf-8');
export const ASSETS: (typeof ICON)[] = [STYLES, SCRIPT];

/** In the order in which it is shown. */
export function navigationFor({ site, visitor }: Page): NonNullable<Section['navigation']> {
  const links = site.sections.flatMap(({ roles, navigation = [] }) => (roles.includes(visitor.role) ? navigation : []));
  return NAVIGATION_GROUPS.flatMap((name) => links.filter(({ group }) => group === name));
}

function menu(page: Page, { parent }: Screen): Html {
  const links = navigationFor(page);
  const current = (parent?.path ?? page.here()).split('?')[0];
  const items = links.map(
    ({ group, label, path }, index) =>
      html`${index > 0 && group !== links[index - 1]?.group && html`<span>${group}</span>`}
      <a href="${path}" ${path === current && html`aria-current="page"`}>${label}</a>`,
  );
  return html`<button class="secondary" popovertarget="menu">Menu</button>
    <div id="menu" popover>
      <nav aria-label="Sections">${items}</nav>
      <div class="visitor"><div><strong>${page.visitor.name}</strong><small>${page.visitor.role}</small></div>${signOutButton(page.visit)}</div>
    </div>`;
}

function searchBox({ visit }: Page): Html {
  return html`<form role="search" method="get" action="/console/search">
    <input type="search" name="q" value="${visit.query('q')}" maxlength="255" required autocapitalize="none"
      spellcheck="false" aria-label="Search" placeholder="Search by user, order or code">
  </form>`;
}

function frame(page: Page, screen: Screen, notices: Content): Html {
  const { title, badge, lead, parent, tools, body } = screen;
  return html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <meta name="color-scheme" content="light dark">
  <title>${title} · Leasehold</title>
  <link rel="icon" href="${ICON.path}">
  <link rel="stylesheet" href="${STYLESHEET.path}">
  <link rel="stylesheet" href="${STYLES.path}">
  <script type="module" src="${SCRIPT.path}"></script>
</head>
<body class="console">
  <a class="skip button" href="#main">Skip to content</a>
  <header>
    <a class="brand" href="/console"><img src="${ICON.path}" alt="" width="28" height="28">Leasehold</a>
    ${menu(page, screen)}
  </header>
  <div class="content">
    <div class="top">${page.visitor.role === 'admin' && searchBox(page)}<button id="live" class="secondary" hidden>Live</button></div>
    <main id="main" data-address="${page.here()}">
      <header>
        <hgroup>
          ${parent && html`<p><a href="${parent.path}">${parent.label}</a></p>`}
          <div><h1>${title}</h1>${badge}</div>
          ${lead && html`<p>${lead}</p>`}
        </hgroup>
        ${tools && html`<div class="tools">${tools}</div>`}
      </header>
      ${notices}${body}
    </main>
  </div>
</body>
</html>`;
}

export function sendScreen(page: Page, screen: Screen, notices?: Content): void {
  const headers = pageHeaders({});
  const policy = headers['content-security-policy']?.replace("script-src 'none'", "script-src 'self'; connect-src 'self'");
  page.visit.reply
    .headers({ ...headers, 'content-security-policy': policy })
    .type('text/html; charset=utf-8')
    .send(frame(page, screen, notices).toString());
}
