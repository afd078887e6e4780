/** What surrounds every page: the navigation for the visitor's role, the search box and the title. */

import { CONSOLE_STYLESHEET, LIVE_SCRIPT } from '../../http/pages/assets.ts';
import { type Content, type Html, html } from '../../http/pages/html.ts';
import { logoAndName, pageHeaders, preamble, supportLine } from '../../http/pages/layout.ts';
import { findBrandOfUser } from '../../identity/brand.ts';
import { signOutButton } from '../../identity/pages/visitor.ts';
import { STAFF_ROLES } from '../../identity/roles.ts';
import type { Page } from './page.ts';
import { NAVIGATION_GROUPS, type Screen, type Section } from './section.ts';
import { isUnused, type PartsInUse, readPartsInUse } from './use.ts';

const ASSETS = html`<link rel="stylesheet" href="${CONSOLE_STYLESHEET.path}">
  <script type="module" src="${LIVE_SCRIPT.path}"></script>`;

/** In the order in which it is shown. */
export function navigationFor({ site, visitor }: Page): NonNullable<Section['navigation']> {
  const links = site.sections.flatMap(({ roles, navigation = [] }) => (roles.includes(visitor.role) ? navigation : []));
  return NAVIGATION_GROUPS.flatMap((name) => links.filter(({ group }) => group === name));
}

function menu(page: Page, { parent }: Screen, inUse: PartsInUse): Html {
  const all = navigationFor(page);
  const current = (parent?.path ?? page.here()).split('?')[0];
  const items = (links: typeof all): Html[] =>
    links.map(
      ({ group, label, path }, index) =>
        html`${group !== 'Home' && group !== links[index - 1]?.group && html`<span>${group}</span>`}
      <a href="${path}" ${path === current && html`aria-current="page"`}>${label}</a>`,
    );
  const unused = all.filter(({ path }) => isUnused(path, inUse));
  const isOpen = unused.some(({ path }) => path === current);
  const folded =
    unused.length > 0 && html`<details ${isOpen && 'open'}><summary>Not in use</summary>${items(unused)}</details>`;
  return html`<button class="secondary" popovertarget="menu">Menu</button>
    <div id="menu" popover>
      <nav aria-label="Sections">${items(all.filter((link) => !unused.includes(link)))}${folded}</nav>
      <div class="visitor"><div><strong>${page.visitor.name}</strong><small>${page.visitor.role}</small></div>${signOutButton(page.visit)}</div>
    </div>`;
}

function searchBox({ visit }: Page): Html {
  return html`<form role="search" method="get" action="/console/search">
    <input type="search" name="q" value="${visit.query('q')}" maxlength="255" required autocapitalize="none"
      spellcheck="false" aria-label="Search" placeholder="Search by user, order, code or pool">
  </form>`;
}

function frame(page: Page, screen: Screen, notices: Content, inUse: PartsInUse): Html {
  const { brand } = page.visit;
  const support = supportLine(brand);
  const { title, badge, lead, parent, tools, body } = screen;
  return html`${preamble(title, brand, ASSETS)}
<body class="console ${navigationFor(page).length > 1 ? 'sidebar' : 'single'}">
  <a class="skip button" href="#main">Skip to content</a>
  <header>
    <a class="brand" href="/console">${logoAndName(brand)}</a>
    ${menu(page, screen, inUse)}
  </header>
  <div class="content">
    <div class="top">${STAFF_ROLES.includes(page.visitor.role) && searchBox(page)}<button id="live" class="secondary" hidden>Live</button></div>
    <main id="main" data-address="${page.here()}">
      <header>
        <hgroup>
          ${parent && html`<p><a href="${parent.path}">${parent.label}</a></p>`}
          <div><h1>${title}</h1>${badge}</div>
          ${lead && html`<p>${lead}</p>`}
        </hgroup>
        ${tools && html`<div class="tools">${tools}</div>`}
      </header>
      <div id="notices">${notices}</div>
      ${body}
    </main>
    ${support && html`<footer>${support}</footer>`}
  </div>
</body>
</html>`;
}

export async function sendScreen(page: Page, screen: Screen, notices?: Content): Promise<void> {
  const { visit, visitor, site } = page;
  const { db } = site.services;
  if (visitor.role === 'customer') visit.brand = await findBrandOfUser(db, visitor.userId);
  visit.showDocument(frame(page, screen, notices, await readPartsInUse(db)), pageHeaders({ live: true }));
}
